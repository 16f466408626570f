"""circdem-eb: empirical-Bayes evidence for a change, calibrated by permuting the labels."""

from circdem_eb.method import run_method

__all__ = ["run_method"]
