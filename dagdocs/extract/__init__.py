"""The step from what any reader found to the model. It knows no framework, and is the last to see raw values."""
