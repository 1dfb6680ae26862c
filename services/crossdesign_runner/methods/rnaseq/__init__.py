"""Differential expression in RNA-seq counts."""
