"""Code that the teams share."""
