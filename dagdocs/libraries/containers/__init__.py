"""Containers, and the tools that walk through them."""
