"""Simulators that keep a pilot's design: its blocks, covariates, depths and detection threshold."""
