"""The classes and functions that DAG files use, as the evaluator runs them."""
