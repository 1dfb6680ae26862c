"""Scores the outputs of methods against the truth."""
