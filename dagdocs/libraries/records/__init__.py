"""Classes that are made from a list of fields."""
