"""What a source looks like, and how closely each simulator imitates it."""
