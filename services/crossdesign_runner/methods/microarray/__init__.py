"""Differential expression in log-scale arrays."""
