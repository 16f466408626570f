"""Describing a count matrix and its samples."""
