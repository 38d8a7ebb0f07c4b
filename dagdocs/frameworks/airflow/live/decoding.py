"""From the probe's JSON to `extract.values`."""

import ast
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from dagdocs.extract.code import FunctionNode, summarise
from dagdocs.extract.digests import CodeDigests, Constant, Meaning, Members, Source
from dagdocs.extract.values import Attributes, Code, Opaque, Timetable, parts
from dagdocs.frameworks.airflow.live.places import Places
from dagdocs.model import Asset, AssetCondition, Place
from dagdocs.sources import Sources

Definition = dict[str, Any] | None  # as `probe.definitions` writes it


class Functions:
    """The functions of the checkout's files."""

    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self._files: dict[str, dict[int, list[FunctionNode]]] = {}

    def at(self, file: str, line: int) -> FunctionNode | None:
        """A code object knows only its first line, so two lambdas on one line cannot be told apart."""
        if file not in self._files:
            self._files[file] = self._by_line(file)
        found = self._files[file].get(line, [])
        named = [node for node in found if not isinstance(node, ast.Lambda)]
        if named:
            return named[0]
        return found[0] if len(found) == 1 else None

    def _by_line(self, file: str) -> dict[int, list[FunctionNode]]:
        try:
            tree = ast.parse(self.sources.read(file) or b"")
        except (SyntaxError, ValueError):  # the other side may run a newer Python
            return {}
        by_line: dict[int, list[FunctionNode]] = {}
        for node in ast.walk(tree):
            if isinstance(node, FunctionNode):
                first = min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])
                by_line.setdefault(first, []).append(node)
        return by_line


class Decoder:
    """Decodes the values of one file's report."""

    def __init__(self, places: Places, functions: Functions, definitions: dict[int, Definition]) -> None:
        self.places = places
        self.functions = functions
        self.definitions = definitions
        self._digests = CodeDigests(self._meaning)

    def digest(self, reference: int) -> str:
        return self._digests.of(self.definitions.get(reference))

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
            case {"type": "object", "name": name, "attributes": attributes}:
                return Attributes(name, self.decode(attributes))
            case {"type": "class", "name": name, "definition": reference}:
                return Code(name, digest=self.digest(reference))
            case {"type": "function"}:
                return self._code(value)
        return value

    def _code(self, function: dict[str, Any]) -> Code:
        source = self.definitions.get(function["source"]) or {}
        found = self._syntax(source)
        if found is None:
            return Code(function["name"], function["doc"], self.digest(function["definition"]))
        file, node = found
        constants = source["constants"]
        code = summarise(node, lambda name: constants.get(ast.unparse(name)))
        digest = self.digest(function["definition"])
        return replace(code, name=function["name"], doc=function["doc"], digest=digest, place=Place(file, node.lineno))

    def _syntax(self, definition: dict[str, Any]) -> tuple[str, FunctionNode] | None:
        file = self.places.file(definition["file"]) if "file" in definition else None
        node = self.functions.at(file, definition["line"]) if file else None
        return (file, node) if file and node else None

    def _meaning(self, definition: Definition) -> Meaning:
        if definition is None:
            return None
        match definition:
            case {"members": members}:
                return Members([(name, self.definitions[reference]) for name, reference in members])
            case {"constant": constant}:
                value = self.decode(constant)
                return None if any(map(_is_clock_reading, parts(value))) else Constant(value)
            case {"reached": reached, "defaults": defaults} if found := self._syntax(definition):

                def look_up(name: str, member: str | None) -> Definition:
                    return self.definitions.get(reached.get(name if member is None else f"{name}.{member}"))

                return Source(found[1], look_up, {name: self.definitions[each] for name, each in defaults.items()})
        return None


def _is_clock_reading(value: Any) -> bool:
    """It would make the digest differ from run to run."""
    return isinstance(value, datetime) and value.microsecond != 0
