"""Parsing, shared between the files that import the same source."""

import ast
import warnings
from functools import lru_cache
from typing import NamedTuple


class Parsed(NamedTuple):
    tree: ast.Module  # of as much as can be read
    error: SyntaxError | None = None
    newer: SyntaxError | None = None  # what this Python says of syntax that a later one accepts


@lru_cache(256)
def parse(source: bytes) -> Parsed:
    with warnings.catch_warnings(action="ignore"):
        try:
            return Parsed(ast.parse(source))
        except SyntaxError as error:
            return Parsed(ast.Module([], []), error)
