"""A partial evaluator of Python: it runs what it can know, and carries the rest as unknowns with their origin.

It knows nothing of DAGs. Libraries and frameworks plug in through `machine.Library`.
"""
