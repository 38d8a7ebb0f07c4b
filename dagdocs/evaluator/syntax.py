"""Parsing, shared between the files that import the same source."""

import ast
import warnings
from contextlib import suppress
from functools import lru_cache
from importlib.util import decode_source
from typing import NamedTuple
from weakref import WeakValueDictionary

from dagdocs.evaluator.syntax_repairs import problem, repaired


class Parsed(NamedTuple):
    tree: ast.Module  # of as much as can be read
    error: SyntaxError | None = None
    newer: SyntaxError | None = None  # what this Python says of syntax that a later one accepts


# By source, the trees without repairs that are still in use. They spare other steps a second parsing.
sound_trees: WeakValueDictionary[bytes, ast.Module] = WeakValueDictionary()


@lru_cache(1024)
def parse(source: bytes) -> Parsed:
    return parse_once(source)


@lru_cache(1)
def parse_scanned(source: bytes) -> Parsed:
    """A scanned file's tree is kept only for its trials. After those it would burden the garbage collector."""
    return parse_once(source)


def parse_once(source: bytes) -> Parsed:
    with warnings.catch_warnings(action="ignore"):
        with suppress(SyntaxError, ValueError, RecursionError):  # quicker than `problem`, which parses once more
            compile(tree := ast.parse(source), "", "exec", dont_inherit=True)
            sound_trees[source] = tree
            return Parsed(tree)
        if (error := problem(source)) is None:
            return Parsed(ast.parse(source))
        try:
            text = decode_source(source)
        except (SyntaxError, ValueError, LookupError):
            return Parsed(repaired(source.decode("utf-8-sig", "replace")), error)
        from dagdocs.evaluator.newer_syntax import as_older  # its parser is slow to import

        older = as_older(text)
        if (remaining := problem(older.text)) is None:
            return Parsed(older.restore(ast.parse(older.text)), newer=error)
        return Parsed(older.restore(repaired(older.text)), remaining)
