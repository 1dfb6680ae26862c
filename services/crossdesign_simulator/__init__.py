"""Simulators, real data sources, preprocessing and resampling."""
