"""Building images and running them."""
