"""Dates and times. The clock is unknown, and local time is UTC."""
