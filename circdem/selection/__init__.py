"""Choosing a method from its scores on simulations."""
