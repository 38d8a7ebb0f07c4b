"""File formats, each read by its real library."""
