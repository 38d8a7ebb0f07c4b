"""Prefect 1 (and 0.x), which builds a flow's graph while its file is imported."""
