"""What the models of Prefect 1, and of Prefect 2 and 3, have in common."""
