"""Empirical-Bayes tests for circRNA counts, calibrated by permutation."""
