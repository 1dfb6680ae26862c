"""Runs methods."""
