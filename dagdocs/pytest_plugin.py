"""Runs the lint rules under pytest."""
