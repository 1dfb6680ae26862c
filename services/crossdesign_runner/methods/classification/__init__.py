"""Classifiers. Each selects its genes and tunes itself on the samples that it is given, and on no others."""
