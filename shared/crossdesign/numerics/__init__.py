"""Numerical code that more than one service needs."""
