"""One module for each kind of page: it gathers a `View`, which the template of the same name shows."""
