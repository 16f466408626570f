"""Numerical routines that several packages share."""

from circdem.stats.threshold import threshold_of

__all__ = ["threshold_of"]
