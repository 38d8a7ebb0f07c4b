"""From the probe's JSON to a record's values."""

import ast
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from dagdocs.evaluator.fingerprint import Function, fingerprint
from dagdocs.frameworks.airflow.code import summarise
from dagdocs.frameworks.airflow.records import Timetable
from dagdocs.frameworks.airflow.report.places import Places
from dagdocs.frameworks.values import Code, Opaque
from dagdocs.model import Asset, AssetCondition
from dagdocs.sources import Sources, digest


class Decoder:
    def __init__(self, places: Places, sources: Sources) -> None:
        self.places = places
        self.sources = sources
        self._modules: dict[str, _Module] = {}

    def decode(self, value: Any) -> Any:
        match value:
            case str():
                return self.places.in_value(value.encode(errors="backslashreplace").decode())
            case list():
                return [self.decode(item) for item in value]
            case {"type": "dict", "items": items}:
                return {key if isinstance(key, str | int) else str(key): self.decode(item) for key, item in items}
            case {"type": "datetime", "text": text}:
                return datetime.fromisoformat(text)
            case {"type": "timedelta", "seconds": seconds}:
                return timedelta(seconds=min(seconds, timedelta.max.days * 86400))
            case {"type": "opaque", "text": text}:
                return Opaque(self.decode(text))
            case {"type": "asset", "name": name, "uri": uri, "alias": alias, "watched": watched}:
                return Asset(name, uri, alias, watched=watched)
            case {"type": "condition", "needs": needs, "items": items}:
                parts = self.decode(items)
                assets = tuple(part for part in parts if isinstance(part, Asset))
                return AssetCondition(needs, assets, tuple(part for part in parts if isinstance(part, AssetCondition)))
            case {"type": "timetable", "name": name, "arguments": arguments}:
                return Timetable(name, self.decode(arguments))
            case {"type": "function"}:
                return self._code(value)
        return value

    def _code(self, function: dict[str, Any]) -> Code:
        name, doc, constants = function["name"], function["doc"], function["constants"]
        if file := self.places.file(function["file"]):
            if file not in self._modules:
                self._modules[file] = _Module(self.sources.read(file) or b"")
            module = self._modules[file]
            if node := module.function_at(function["line"]):
                code = summarise(node, lambda expression: constants.get(ast.unparse(expression)))
                used = self.places.in_value(ascii([module.digests(node), sorted(constants.items())]))
                return replace(code, name=name, doc=doc, digest=digest(used.encode()))
        return Code(name, doc, digest(name.encode()))


class _Module:
    """The functions of one of the checkout's files."""

    def __init__(self, source: bytes) -> None:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):  # the other side may run a newer Python
            tree = ast.Module([], [])
        self.named = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef)}
        self.by_line: dict[int, list[Function]] = {}
        for node in ast.walk(tree):
            if isinstance(node, Function):
                first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
                self.by_line.setdefault(first, []).append(node)

    def function_at(self, line: int) -> Function | None:
        """A code object knows only its first line, so two lambdas on one line cannot be told apart."""
        found = self.by_line.get(line, [])
        named = [node for node in found if not isinstance(node, ast.Lambda)]
        return named[0] if named else found[0] if len(found) == 1 else None

    def digests(self, function: Function) -> list[str]:
        """Its own, and those of the helpers in this file that it reaches."""
        reached = [function]
        for node in reached:
            helpers = [self.named[name] for name in fingerprint(node).names if name in self.named]
            reached += [helper for helper in helpers if helper not in reached]
        return [fingerprint(node).digest for node in reached]
