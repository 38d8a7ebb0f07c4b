"""A partial evaluator of Python: it runs what it can know, and carries the rest as unknowns with their origin.

It knows no framework. Models of code plug in through `machine.Library`, and a deployment's layout through
`conventions.Conventions`.
"""
