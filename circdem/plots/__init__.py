"""Figures. Each function takes a table and Matplotlib axes, and returns the axes."""
