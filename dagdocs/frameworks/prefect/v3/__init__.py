"""Prefect 2 and 3. They have no graph until a flow runs, so one is inferred from the flow's body."""
