"""The catalogue of methods, and what goes into their images."""
