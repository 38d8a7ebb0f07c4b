"""What each DAG uses on one side of a comparison: definitions, other files and Variables."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from dagdocs.diff.edits import plugins
from dagdocs.diff.edits.definitions import Definition, Module, Path, possible_imports
from dagdocs.diff.edits.reach import Program
from dagdocs.evaluator.files import Files
from dagdocs.evaluator.search import Search
from dagdocs.extract.data.selections import POSSIBLE
from dagdocs.frameworks.conventions import AIRFLOW, PREFECT
from dagdocs.model import DBT, Dag, Task
from dagdocs.readers import Reading
from dagdocs.settings import Settings
from dagdocs.sources import Sources, read_bytes
from dagdocs.sources.archives import Archives
from dagdocs.sources.recording import Answers, opened

_FAMILIES = ("apache", "atlassian", "cncf", "common", "dbt", "microsoft")  # of providers


class Parser:
    """Both sides share one, so that a file that was not edited is parsed once."""

    def __init__(self) -> None:
        self.module = cache(Module)
        self.imports = cache(possible_imports)


@dataclass(eq=False)
class Code:
    """What is reached from some roots. The DAGs of a factory share one."""

    definitions: set[Definition]
    modules: set[Module]  # all that are imported for them

    @cached_property
    def by_file(self) -> dict[str, list[Definition]]:
        found = defaultdict(list)
        for each in self.definitions:
            found[each.file].append(each)
        return dict(found)

    @cached_property
    def files(self) -> set[str]:
        return {module.file for module in self.modules}

    @cached_property
    def keys(self) -> set[tuple[str, str]]:
        return {each.key for each in self.definitions}

    @cached_property
    def text(self) -> str:
        """Its strings, in which it may name files."""
        return "\n".join(text for each in self.definitions if each.kind != "import" for text in each.syntax.strings)


class Plugins(NamedTuple):
    macro_names: set[str]
    macros: Code
    for_every_task: Code


class Side:
    def __init__(self, reading: Reading, sources: Sources, settings: Settings, parser: Parser) -> None:
        self.reading, self.sources, self.settings = reading, Archives(sources), settings
        self._parser = parser
        self._folders = [settings.relative(folder) for folder in settings.dags]
        self._imports = cache(self._imported_files)
        self._packages = cache(self._top_imports)
        self.module = cache(self._module)
        self.opened = cache(lambda file: opened(self.answers(file), "read"))
        self._programs = cache(self._program)
        self._plugins = cache(self._plugins_of)
        self._code = cache(self._reached)
        self._lines: dict[str, set[int]] = defaultdict(set)  # where each file's DAGs are made
        for dag in reading.catalog.dags:
            self._lines[dag.file].add(dag.line)

    def answers(self, file: str) -> Answers:
        return self.reading.answers.get(file, {})

    def program(self, dag: Dag) -> Program:
        return self._programs(self._folder_of(dag), dag.framework == "airflow")

    def plugins(self, dag: Dag) -> Plugins:
        return self._plugins(self._folder_of(dag))

    def _folder_of(self, dag: Dag) -> str:
        around = [folder for folder in self._folders if not folder or dag.file.startswith(f"{folder}/")]
        return max(around, key=len, default=posixpath.dirname(dag.file))

    def _plugins_of(self, folder: str) -> Plugins:
        roots = plugins.roots(list(filter(None, map(self.module, plugins.files(self.sources, folder)))))
        names = {path[-1] for each in roots.macros for path in each.syntax.reads}
        return Plugins(names, *(self._code(self._programs(folder, True), each, None, None) for each in roots))

    def possible_modules(self, dag: Dag) -> set[str]:
        """The files that `code` may come from. This parses none, and so costs far less."""
        program = self.program(dag)
        run = (work.place.file for task in dag.tasks for work in task.runs if work.kind == "function" and work.place)
        pending = [*{dag.file, *run, *(file for task in dag.steps for file in python_scripts(task))}]
        found = set(pending)
        for file in pending:
            fresh = self._imports(program, file) - found
            found |= fresh
            pending += fresh
        return found

    def imported_packages(self, dag: Dag) -> set[str]:
        """The top-level names that its files may import, and the distributions of Airflow's providers."""
        return set().union(*map(self._packages, self.possible_modules(dag)))

    def code(self, dag: Dag) -> Code:
        """All that its file runs, but not the statements that make the file's other DAGs."""
        module = self.module(dag.file)
        if module is None:
            return Code(set(), set())
        others = self._lines[dag.file] - {dag.line}
        own = {each for each in module.top if each.holds(dag.line)}
        blocked = {each for each in module.top if each not in own and any(map(each.holds, others))}
        roots = own | {each for each in module.top if each.is_action and each not in blocked}
        roots |= {function for task in dag.tasks for function in self.functions(task)}
        # Another flow may be one of its subflows.
        return self._code(self.program(dag), frozenset(roots), frozenset(() if dag.inferred else blocked), module)

    def code_of(self, dag: Dag, functions: frozenset[Definition]) -> Code:
        """What these functions reach when they run."""
        return self._code(self.program(dag), functions, None, None)

    def code_of_scripts(self, dag: Dag, task: Task) -> Code:
        """What the Python scripts that it starts reach."""
        modules = filter(None, map(self.module, python_scripts(task)))
        roots = frozenset(each for module in modules for each in (*module.top, *module.main) if each.kind != "import")
        return self._code(self.program(dag), roots, frozenset(), None)

    def functions(self, task: Task) -> frozenset[Definition]:
        """A lambda is not among them: it is part of the code around it."""
        named = ((work.name, work.place) for work in task.runs if work.kind == "function")
        found = ((name, self.function_at(place.file, place.line)) for name, place in named if place)
        return frozenset(function for name, function in found if function and function.node.name == name)

    def function_at(self, file: str, line: int) -> Definition | None:
        module = self.module(file)
        return module.function_at(line) if module else None

    def _module(self, file: str) -> Module | None:
        source = self.sources.read(file) if file.endswith(".py") else None
        return None if source is None else self._parser.module(file, source)

    def _imported_files(self, program: Program, file: str) -> set[str]:
        folder, targets = posixpath.dirname(file), self._parser.imports(read_bytes(self.sources, file))
        return {each for target in targets for each in program.files_of_import(folder, target)}

    def _top_imports(self, file: str) -> set[str]:
        targets = self._parser.imports(read_bytes(self.sources, file))
        paths = [path for level, path, _ in targets if path and not level]
        return {path[0] for path in paths} | {each for path in paths for each in _distributions(path)}

    def _program(self, folder: str, is_airflow: bool) -> Program:
        files = Files(self.sources, self.settings, folder, AIRFLOW if is_airflow else PREFECT)
        return Program(self.module, Search(files, self.settings, f"{folder}/"), self._opened_modules)

    @cached_property
    def _opened_modules(self) -> list[str]:
        return sorted({path for file in self.reading.answers for path in self.opened(file) if path.endswith(".py")})

    def _reached(
        self, program: Program, roots: frozenset[Definition], blocked: frozenset[Definition] | None, main: Module | None
    ) -> Code:
        if main is None or blocked is None:
            return Code(program.reach(roots, lambda each: blocked is None and each.is_block), set())
        effects = [effect for module in program.imported_with([main]) - {main} for effect in module.effects]
        found = program.reach([*roots, *effects], blocked.__contains__)
        inside = (inner for each in found for namesakes in each.inner.values() for inner in namesakes)
        late = {module for each in inside if each.kind == "import" for module in program.modules_of(each)}
        return Code(found, program.imported_with({main, *late, *(each.module for each in found)}))


def _distributions(path: Path) -> Iterator[str]:
    """A provider's name has one part, or two."""
    for package, start in AIRFLOW.extras.items():
        if path[:2] == tuple(package.split(".")) and path[2:]:
            yield "-".join((start, *path[2 : 4 if path[2] in _FAMILIES else 3]))


def files_of(task: Task) -> set[str]:
    """Those that the reading saw it name, open or run."""
    templates = (argument.template for argument in task.arguments if argument.template)
    scripts = (work.place.file for work in task.runs if work.kind in ("sql", "script") and work.place)
    return {*task.files, *templates, *scripts, *dbt_files(task)}


def python_scripts(task: Task) -> list[str]:
    started = (work.place.file for work in task.runs if work.kind == "script" and work.place)
    return [file for file in started if file.endswith(".py")]


def dbt_files(task: Task) -> dict[str, str]:
    """The files of its dbt nodes, each with a digest of its configuration and macros."""
    return {file: value for file, value in _digests(task, DBT).items() if not file.startswith(POSSIBLE)}


def possible_dbt_files(task: Task) -> dict[str, str]:
    """The same of the nodes that it may run, since its selection is unknown."""
    return _digests(task, DBT + POSSIBLE)


def _digests(task: Task, prefix: str) -> dict[str, str]:
    return {key.removeprefix(prefix): value for key, value in (task.digests or {}).items() if key.startswith(prefix)}
