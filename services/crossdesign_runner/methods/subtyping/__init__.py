"""Clustering patients by several omics layers."""
