from dagdocs.evaluator.values import MISSING


def member(vm, name):
    return MISSING
