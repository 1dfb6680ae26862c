"""Summaries, ranks, crossing and the report."""
