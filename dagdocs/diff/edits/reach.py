"""The definitions that some code may use, by their names alone. It errs on the side of too many.

Unlike the evaluator, this takes every branch and enters every function, so it is the same for both readers.
"""

from __future__ import annotations

import ast
import posixpath
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from types import SimpleNamespace
from typing import cast

from dagdocs.diff.edits.definitions import Definition, Module, Path, Target, path_of
from dagdocs.evaluator.files import ancestors
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.search import Search, Spec

# A subclass of any other library's class may have each of its methods called by that library.
_PLAIN_BASES = """
    ABC BaseHook BaseModel BaseOperator BaseSensorOperator Enum Exception Generic IntEnum NamedTuple Protocol StrEnum
    TypedDict object str
"""
_CALLED_BY_BASES = """
    defer execute execute_complete get_conn get_connection get_openlineage_facets_on_complete
    get_openlineage_facets_on_start model_post_init on_kill poke post_execute pre_execute prepare_template
    render_template render_template_fields template_ext template_fields
"""
_PLAIN_DECORATORS = """
    abstractmethod cache cached_property classmethod contextmanager lru_cache property setter staticmethod
"""
_NO_MACHINE = cast(Machine, SimpleNamespace(assume=lambda _: None))  # the reading has listed the assumptions


class Program:
    """The modules of one side, as the DAG files of one folder import them."""

    def __init__(self, module: Callable[[str], Module | None], search: Search, opened: Collection[str]) -> None:
        self.module = module
        self._search = search
        self._opened = opened
        self.uses = cache(self._uses)
        self.files_of_import = cache(self._files_of_import)
        self._specs = cache(self._specs_of_import)
        self._imports = cache(self._imported_by)
        self._find = cache(self._find_absolute)

    def reach(self, roots: Iterable[Definition], is_blocked: Callable[[Definition], bool]) -> set[Definition]:
        """The roots and all that they use. A method counts once its class is used and its name occurs."""
        found: set[Definition] = set()
        words = set(_CALLED_BY_BASES.split())
        waiting: dict[str, list[Definition]] = defaultdict(list)
        is_dynamic = False
        pending = list(roots)
        while pending:
            each = pending.pop()
            if each in found or is_blocked(each):
                continue
            found.add(each)
            pending += self.uses(each)
            if each.kind == "import":
                continue
            is_dynamic |= each.syntax.is_dynamic
            said = {*each.syntax.words, *each.syntax.strings, *(path[0] for path in each.syntax.reads)}
            words |= said
            if each.kind == "class":
                said |= words.intersection(each.inner)
                for name, members in each.inner.items():
                    waiting[name] += members
            for name in list(waiting) if is_dynamic else said & waiting.keys():
                pending += waiting.pop(name)
        return found

    def imported_with(self, modules: Collection[Module]) -> set[Module]:
        """These modules, and all that importing them runs."""
        found, pending = set(modules), list(modules)
        for importer in pending:
            fresh = self._imports(importer) - found
            found |= fresh
            pending += fresh
        return found

    def sequence(self, module: Module, twin: Module) -> list[frozenset[tuple[str, str]]]:
        """Of what both versions have, the parts that must run in this order. Within one of the sets, it is free."""
        stages: list[set[tuple[str, str]]] = [set()]
        for each in (each for each in module.top if each.key in twin.keys):
            is_call = each in module.effects and isinstance(each.node, ast.Expr | ast.Assign)
            has_rival = bool(each.target[2]) and len({other.key for other in module.names[each.name]}) > 1
            if is_call or has_rival or (each.decorators and self.has_own_decorator(each)):
                stages += [{each.key}, set()]
            elif each.kind == "import" and any(self.modules_of(each)):
                stages[-1].add(each.key)
        return [frozenset(stage) for stage in stages if stage]

    def has_own_decorator(self, decorated: Definition) -> bool:
        paths = (path_of(getattr(each, "func", each)) for each in decorated.decorators)
        return any(each.kind != "import" for path in paths for each in self._look_up(decorated, path))

    def _imported_by(self, importer: Module) -> set[Module]:
        guarded = (inner for each in importer.top if each.is_block for same in each.inner.values() for inner in same)
        imports = (each for each in (*importer.top, *guarded) if each.kind == "import")
        return {module for each in imports for module in self.modules_of(each)}

    def modules_of(self, imported: Definition) -> Iterator[Module]:
        return filter(None, map(self.module, self.files_of_import(posixpath.dirname(imported.file), imported.target)))

    def _files_of_import(self, folder: str, target: Target) -> list[str]:
        specs, member = self._specs(folder, target), target[2]
        submodule = self._search.spec(specs[-1].folders, member) if specs and member else None
        return [spec.file for spec in (*specs, submodule) if spec and spec.file]

    def meanings(self, imported: Definition, rest: Path = ()) -> list[Definition]:
        """What an imported name, with these attributes, stands for in the repository."""
        return [each for each in self._follow(imported, rest, set()) if each.kind != "import"]

    def _uses(self, user: Definition) -> list[Definition]:
        if user.kind == "import":
            return []
        used = [each for path in user.syntax.reads for each in self._look_up(user, path)]
        for members in user.inner.values():
            for each in members:
                if each.kind == "import":
                    used += [effect for module in self.modules_of(each) for effect in module.effects]
                elif self._is_used_unnamed(each, user):
                    used.append(each)
        if "__subclasses__" in user.syntax.words:
            homes = {user.module, *(each.module for each in used)}
            used += [each for module in homes for each in module.top if each.kind == "class" and each.node.bases]
        if user.parent and user.parent.kind == "class":
            used.append(user.parent)
        return used

    def _is_used_unnamed(self, member: Definition, owner: Definition) -> bool:
        if owner.kind != "class":
            return False
        if member.kind == "assignment" and owner.decorators:
            return True
        decorators = {path_of(getattr(each, "func", each))[-1:] for each in member.decorators}
        if member.kind == "class" or ".__" in member.name or decorators - _paths(_PLAIN_DECORATORS):
            return True
        bases = (path_of(base.value if isinstance(base, ast.Subscript) else base) for base in owner.node.bases)
        return any(self._is_library_class(owner, base) for base in bases)

    def _is_library_class(self, heir: Definition, base: Path, depth: int = 0) -> bool:
        """Or a subclass of one."""
        classes = [each for each in self._look_up(heir, base) if each.kind == "class" and each is not heir]
        if not classes or depth > 10:
            return base[-1:] not in _paths(_PLAIN_BASES)
        bases = ((each, path_of(node)) for each in classes for node in each.node.bases)
        return any(self._is_library_class(each, path, depth + 1) for each, path in bases)

    def _look_up(self, user: Definition, path: Path) -> Iterator[Definition]:
        if not path:
            return
        scope: Definition | None = user
        while scope:
            if path[0] in scope.inner and (scope.kind != "class" or scope is user):
                for each in scope.inner[path[0]]:
                    yield from self._follow(each, path[1:], set())
                if scope.kind != "class":
                    return
            if scope.kind == "function" and _is_local(path[0], scope):
                return
            for star in scope.inner.get("*", ()):
                yield from self._in_star(star, path, set())
            scope = scope.parent
        if path[0] in ("globals", "eval", "exec") and _reads_globals(user):
            yield from self._all_globals(user.module, set())
        yield from self._in_module(user.module, path, set())

    def _all_globals(self, module: Module, seen: set[object]) -> Iterator[Definition]:
        seen.add(module)
        for name in module.names.keys() - {"*"}:
            yield from self._in_module(module, (name,), seen)
        for spec in (spec for star in module.names.get("*", ()) for spec in self._imported(star)[-1:]):
            if (other := self.module(spec.file)) and other not in seen:
                yield from self._all_globals(other, seen)

    def _in_module(self, module: Module, path: Path, seen: set[object]) -> Iterator[Definition]:
        if (module, path) in seen:
            return
        seen.add((module, path))
        for each in module.names.get(path[0], ()):
            yield from self._follow(each, path[1:], seen)
            for inner in each.inner.get(path[0], ()) if each.kind == "statement" else ():
                yield from self._follow(inner, path[1:], seen)
        for star in module.names.get("*", ()):
            yield from self._in_star(star, path, seen)

    def _in_star(self, star: Definition, path: Path, seen: set[object]) -> Iterator[Definition]:
        for spec in self._imported(star)[-1:]:
            if module := self.module(spec.file):
                yield from self._in_module(module, path, seen)

    def _follow(self, definition: Definition, rest: Path, seen: set[object]) -> Iterator[Definition]:
        is_keyed = bool(rest) and rest[0].startswith("[")
        yield definition.entries.get(rest[0], definition) if is_keyed else definition
        if definition.kind == "class" and (is_keyed or not rest):  # its attributes may be gone through, as an enum's
            yield from (each for same in definition.inner.values() for each in same if each.kind == "assignment")
        if definition.kind == "import" and (specs := self._imported(definition)):
            _, parts, member = definition.target
            if member:
                yield from self._in_package(specs[-1], (member, *rest), seen)
            else:  # `import a.b` binds `a`, and `import a.b as c` binds `a.b`
                yield from self._in_package(specs[0 if definition.name == parts[0] else -1], rest, seen)

    def _in_package(self, spec: Spec, path: Path, seen: set[object]) -> Iterator[Definition]:
        module = self.module(spec.file)
        if path and path[0].startswith("["):  # a module has no keys, so this is its function `get`
            path = path[1:]
        if not path:  # the module is handed on as a value
            yield from module.top if module else ()
            return
        if module:
            yield from self._in_module(module, path, seen)
        if submodule := self._search.spec(spec.folders, path[0]):
            yield from self._in_package(submodule, path[1:], seen)

    def _imported(self, definition: Definition) -> list[Spec]:
        return self._specs(posixpath.dirname(definition.file), definition.target)

    def _specs_of_import(self, folder: str, target: Target) -> list[Spec]:
        """One for each part of the module's name. Empty for a library."""
        dots, parts, member = target
        if dots:
            return self._below("/".join(f"{folder}/".split("/")[:-dots]), parts)
        specs, is_on_the_path = self._find(parts, member)
        if is_on_the_path:
            return specs
        nearby = (self._below(each, parts)[1:] for each in ancestors(folder))
        return next(filter(None, nearby), specs)

    def _below(self, folder: str, parts: Path) -> list[Spec]:
        specs = [Spec(posixpath.join(folder, "__init__.py"), [folder])]
        for part in parts:
            if not (spec := self._search.spec(specs[-1].folders, part)):
                return []
            specs.append(spec)
        return specs

    def _find_absolute(self, parts: Path, member: str | None) -> tuple[list[Spec], bool]:
        specs, is_on_the_path = self._search.find(_NO_MACHINE, list(parts), [member] if member else [])
        if len(specs) == len(parts):
            return specs, is_on_the_path
        # The code may have added a folder to `sys.path`. Then the reading has opened the module.
        path = f"/{'/'.join(parts)}"
        file = next((file for file in self._opened if file.endswith((f"{path}.py", f"{path}/__init__.py"))), None)
        return self._below(file[: file.rindex(path)], parts)[1:] if file else [], False


@cache
def _paths(names: str) -> set[Path]:
    return {(name,) for name in names.split()}


def _is_local(name: str, function: Definition) -> bool:
    """A default or a decorator may read the global of the same name, as in `def load(limit=limit)`."""
    if name not in function.syntax.binds or not function.syntax.kinds.isdisjoint((ast.Global, ast.comprehension)):
        return False
    outside = (*function.node.args.defaults, *filter(None, function.node.args.kw_defaults), *function.decorators)
    return ast.Lambda not in function.syntax.kinds and not any(
        path_of(node) == (name,) for each in outside for node in ast.walk(each)
    )


def _reads_globals(user: Definition) -> bool:
    """Whether it may look up a global by its name. `globals()[name] = dag` and `.update(dags)` only store."""
    stores = {
        id(node.value)
        for node in ast.walk(user.node)
        if (isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.Attribute) and node.attr == "update")
    }
    calls = (node for node in ast.walk(user.node) if isinstance(node, ast.Call) and id(node) not in stores)
    return any(path_of(call.func) in _paths("globals eval exec") for call in calls)
