"""Which edits touch a DAG, and which of its tasks."""

import ast
import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, cached_property
from itertools import groupby
from pathlib import Path
from typing import Literal, NamedTuple

from dagdocs.diff.edits import essence
from dagdocs.diff.edits.definitions import Definition, Module, settings_in
from dagdocs.diff.edits.usage import Code, Side, dbt_files, files_of, possible_dbt_files, python_scripts
from dagdocs.errors import UserError
from dagdocs.evaluator.files import ancestors
from dagdocs.evaluator.search import REQUIREMENTS, lists
from dagdocs.extract.dbt import PROJECT_FILE
from dagdocs.frameworks.conventions import AIRFLOW, PREFECT
from dagdocs.model import Dag, Task, Unknown
from dagdocs.settings.loading import exported_variables
from dagdocs.sources import read_text

# How a DAG uses what was edited:
# - definition: its code reaches it by name
# - decorated: its code does not, but a decorator of the repository may have stored it
# - file: its reading opened the file
# - named: its code seems to name the file, or a stored routine, a Variable or a library's pin that it holds
# - variable: it reads the Variable
# - date: its start or end is computed by it, from something unknown
# - plugin: Airflow runs it with the DAG's tasks, or for a template of theirs
Use = Literal["definition", "decorated", "file", "named", "variable", "date", "plugin"]
# An edit of nothing but literals: they were replaced or, outside functions, some came or went, as with an argument.
Literals = Literal["replaced", "extended"] | None

_PINS = re.compile(rf"{REQUIREMENTS.pattern}|constraints.*\.txt", re.IGNORECASE)
# Pins and docs. Whatever a reading takes from them is compared.
_SHOWN_IN_FULL = re.compile(rf"{_PINS.pattern}|.*\.lock|.*\.(md|rst)", re.IGNORECASE)
_DBT_SETTINGS = {PROJECT_FILE, "dependencies.yml", "packages.yml", "profiles.yml"}
_EXPORT = re.compile(r"(variables|\bvars\b).*\.json$", re.IGNORECASE)  # such as another deployment's Variables
_ROUTINE = re.compile(r'\bcreate\s+(?:or\s+\w+\s+)?(?:function|procedure)\s+(?:[\w"`]+\.)*["`]?(\w+)', re.IGNORECASE)
_PLUGINS_MACRO = re.compile(r"\bmacros\.\w+\.(\w+)")
# The end of a file's name after a part that is filled in, as in `f"{table}_schema.json"`.
_NAME_ENDING = re.compile(r"(?:^|\}|%s)((?:[_-][\w.-]+)?\.\w+)$", re.MULTILINE)
# Syntax with which the same names and literals can give another result.
_COMPUTING = {
    *(ast.BoolOp, ast.Compare, ast.If, ast.IfExp, ast.Lambda, ast.Match, ast.Try, ast.UnaryOp, ast.While),
    *(ast.Add, ast.Div, ast.FloorDiv, ast.Mod, ast.Mult, ast.Pow, ast.Sub),
}


class Touch(NamedTuple):
    file: str
    name: str  # of the definition or Variable; empty for a whole file, or for its statements
    use: Use
    line: int | None = None  # in the new version
    literals: Literals = None


class Pair(NamedTuple):
    """Both versions of a DAG. One that was added or removed lacks the other."""

    before: Dag | None
    after: Dag | None

    @property
    def dag(self) -> Dag:
        return next(filter(None, (self.after, self.before)))

    @property
    def tasks(self) -> list[Task]:
        return [task for dag in self if dag for task in dag.steps]


class Touches:
    def __init__(self, base: Side, head: Side, listed: Collection[str]) -> None:
        """`listed` are the files that git takes for edited. Others are only compared if a reading opened them."""
        self.base, self.head = base, head
        self._listed = listed
        self._has_edited_code = any(file.endswith(".py") for file in listed)
        self._contents = cache(lambda file: (base.sources.read(file), head.sources.read(file)))
        self.matters = cache(self._matters)
        self._near_edit = cache(self._is_near_edit)
        self._in_code = cache(self._in_definitions)
        self._named = cache(self._named_in)
        self._routines = cache(self._edited_routines)
        self._in_dbt = cache(self._is_dbt_node)
        self.differing = cache(self._differing)
        old, new = base.settings.variables, head.settings.variables
        self._variables = {file: self._exported(file) for file in listed if _EXPORT.search(file)}
        if (file := head.settings.variables_file) and old != new:
            self._variables[head.settings.relative(file)] = _differing_keys(old, new)

    def is_edited(self, file: str) -> bool:
        old, new = self._contents(file)
        return old != new

    def of_dag(self, pair: Pair) -> set[Touch]:
        old, new = self._codes(pair)
        known = old.files | new.files
        dags, tasks = list(filter(None, pair)), pair.tasks
        used = {file for task in tasks for file in files_of(task)}
        behind = self._behind_scripts(pair, tasks)
        asked = {file for file in self.opened(pair) if not _SHOWN_IN_FULL.fullmatch(posixpath.basename(file))}
        runs_dbt = any(dbt_files(task) or possible_dbt_files(task) for task in tasks)
        if runs_dbt and not self._has_other_dbt_work(pair, dbt_files):
            asked = {file for file in asked if not self._in_dbt(file)}
        broken = {module.file for module in old.modules | new.modules if module.is_broken}
        files = {file for file in (used | asked) - known if self.matters(file)} | set(filter(self.is_edited, broken))
        if runs_dbt:
            files = self._without_other_models(files, pair)
        return {
            *self._in_code(old, new),
            *self._in_imports(pair, old, new),
            *self._decorated(pair, old, new),
            *(Touch(file, "", "file") for file in files | behind),
            *self._reordered(pair, old, new),
            *self._in_timing(pair, old, new),
            *self._in_plugins(pair, used),
            *(Touch(file, "", "named") for code in (old, new) for file in self._named(code) - files - known),
            *(Touch(file, "", "named") for file in self._called_routines(new, used) - files),
            *self._in_pins(pair),
            *self._in_variables(name for dag in dags for name in dag.variables),
            *self._in_variables(name for task in tasks for name in task.variables),
        }

    def of_unknown_selections(self, pair: Pair) -> set[Touch]:
        """The dbt nodes that it may run, and the macros and settings that changed their work."""
        files = {file for task in pair.tasks for file in possible_dbt_files(task)} & self.opened(pair)
        if self._has_other_dbt_work(pair, possible_dbt_files):
            causes = {file for file in self.opened(pair) if file.endswith((".sql", ".yml", ".yaml"))}
            files |= self._without_other_models(set(filter(self._is_in_dbt_project, causes)), pair)
        return {Touch(file, "", "file") for file in files if self.matters(file)}

    def of_task(self, pair: Pair, before: Task, after: Task) -> set[Touch]:
        """What it runs, opens or reads when it runs."""
        assert pair.before and pair.after
        old = self.base.code_of(pair.before, self.base.functions(before))
        new = self.head.code_of(pair.after, self.head.functions(after))
        files = {*filter(self.matters, files_of(before) | files_of(after)), *self._behind_scripts(pair, [after])}
        variables = self._in_variables({*before.variables, *after.variables})
        declared = (touch for touch in variables if touch.use == "variable")
        return {*self._in_code(old, new), *(Touch(file, "", "file") for file in files), *declared}

    def of_body(self, before: Dag, after: Dag) -> set[Touch]:
        """What a flow's own function runs or opens."""
        sides = (self.base, before), (self.head, after)
        functions = (frozenset(filter(None, [side.function_at(dag.file, dag.line)])) for side, dag in sides)
        code = self._in_code(*(side.code_of(dag, each) for (side, dag), each in zip(sides, functions, strict=True)))
        files = (file for dag in (before, after) if dag.body for file in files_of(dag.body) if self.matters(file))
        return code | {Touch(file, "", "file") for file in files}

    def opened(self, pair: Pair) -> set[str]:
        """The edited files that either reading of its file opened."""
        files = [dag.file for dag in pair if dag]
        asked = (question.partition(" ") for question in self.differing(files[0], files[-1]))
        return {file for verb, _, file in asked if verb == "read" and self.is_edited(file)}

    def is_same_reading(self, before: Dag, after: Dag) -> bool:
        """Whether both readings met the same files, and in them the same statements in the same order."""
        if any(not question.startswith("read ") for question in self.differing(before.file, after.file)):
            return False
        for file in self.opened(Pair(before, after)):
            old, new = self.base.module(file), self.head.module(file)
            if old and new and old.order(new) != new.order(old):
                return False
        return True

    def is_rearranged(self, pair: Pair) -> bool:
        """Whether the code that builds it only got another form: it has the same literals, and calls the same."""
        assert pair.before and pair.after
        if not (_shows_its_timing(pair.before) and _shows_its_timing(pair.after)):
            return False
        old, new = self._codes(pair)
        gone, come = (
            [each for each in code.definitions if each.key not in other.keys]
            for code, other in ((old, new), (new, old))
        )
        building = self._builders(self.base, pair.before) | self._builders(self.head, pair.after)
        for each in (*gone, *come):
            if each.kind == "class" or (each.kind == "function" and each not in building):
                return False
            if each.kind != "import" and not each.syntax.kinds.isdisjoint(_COMPUTING):
                return False
        return _ingredients(gone) == _ingredients(come) and not any(self._in_imports(pair, old, new))

    def _builders(self, side: Side, dag: Dag) -> set[Definition | None]:
        places = {(dag.file, dag.line), *((task.place.file, task.place.line) for task in dag.tasks if task.place)}
        return {side.function_at(*place) for place in places} - {f for task in dag.tasks for f in side.functions(task)}

    def _codes(self, pair: Pair) -> tuple[Code, Code]:
        """None is parsed unless one of its files was edited, or may name a file that was."""
        sides = (self.base, pair.before), (self.head, pair.after)
        is_near = any(self._near_edit(file) for side, dag in sides if dag for file in side.possible_modules(dag))
        old, new = (side.code(dag) if dag and is_near else _NO_CODE for side, dag in sides)
        return old, new

    def _is_near_edit(self, file: str) -> bool:
        source = (self._contents(file)[1] or b"").lower()
        return self.is_edited(file) or any(clue in source for clue in self._clues)

    @cached_property
    def _clues(self) -> set[bytes]:
        """Source without any of these names no edited file or routine: see `_named_in` and `_called_routines`."""
        clues = {name for names in self._routines().values() for name in names}
        for name in map(posixpath.basename, self._listed):
            stem, dot, _ = name.rpartition(".")
            if dot and not _SHOWN_IN_FULL.fullmatch(name):
                last_ending = re.split(r"(?=[_-][^.])", stem)[-1] + name.removeprefix(stem)
                clues |= {last_ending, f'"{stem}"', f"'{stem}'"}
        return {clue.encode(errors="replace").lower() for clue in clues}

    def _differing(self, before: str, after: str) -> set[str]:
        return {question for question, _ in self.base.answers(before).items() ^ self.head.answers(after).items()}

    def _matters(self, file: str) -> bool:
        """Whether more than its comments and layout differ."""
        if not self.is_edited(file):
            return False
        old, new = self.base.module(file), self.head.module(file)
        if old and new and not (old.is_broken or new.is_broken):
            return _outline(old) != _outline(new)
        before, after = self._contents(file)
        is_of_dbt = file.endswith((".yml", ".yaml")) and self._in_dbt(file)
        return essence.of_file(file, before, is_of_dbt) != essence.of_file(file, after, is_of_dbt)

    def _in_definitions(self, old: Code, new: Code) -> set[Touch]:
        touches = set()
        for file in filter(self.is_edited, old.by_file.keys() | new.by_file.keys()):
            gone, come = _changed(old, file, self.head, new), _changed(new, file, self.base, old)
            for name in {each.name for each in (*gone, *come)}:
                was, now = ([each for each in side if each.name == name] for side in (gone, come))
                line = min((each.line for each in now), default=None)
                touches.add(Touch(file, name, "definition", line, _literals(was, now)))
        return touches

    def _in_imports(self, pair: Pair, old: Code, new: Code) -> Iterator[Touch]:
        """An imported name that now means something else or nothing, or a module with effects that came or went."""
        if not (pair.before and pair.after):
            return
        programs = self.base.program(pair.before), self.head.program(pair.after)
        for file in filter(self.is_edited, old.files & new.files):
            was, now = (
                {
                    each.name: {meant.key for meant in program.meanings(each)} or {each.key}
                    for each in code.by_file.get(file, ())
                    if each.kind == "import" and each.name not in _same_imports(old, new, file)
                }
                for program, code in zip(programs, (old, new), strict=True)
            )
            yield from (Touch(file, name, "definition") for name in was.keys() & now.keys() if was[name] != now[name])
            yield from (Touch(file, name, "definition") for name in was.keys() & _unbound(new, file))
            for side, program, other in zip((self.base, self.head), programs, (new, old), strict=True):
                module = side.module(file)
                for each in (each for each in (module.top if module else ()) if each.kind == "import"):
                    fresh = (module for module in program.modules_of(each) if module.file not in other.files)
                    if any(effect.key not in other.keys for module in fresh for effect in module.effects):
                        yield Touch(file, "", "definition")

    def _behind_scripts(self, pair: Pair, tasks: list[Task]) -> set[str]:
        """The edited files that the Python scripts of these tasks use or name."""
        files: set[str] = set()
        for task in filter(python_scripts, tasks if self._listed and all(pair) else ()):
            assert pair.before and pair.after
            old, new = self.base.code_of_scripts(pair.before, task), self.head.code_of_scripts(pair.after, task)
            files |= {touch.file for touch in self._in_code(old, new)} | self._named(new)
        return files

    def _reordered(self, pair: Pair, old: Code, new: Code) -> Iterator[Touch]:
        for file in filter(self.is_edited, old.files & new.files):
            assert pair.before and pair.after
            was, now = self.base.module(file), self.head.module(file)
            assert was and now
            if self.base.program(pair.before).sequence(was, now) != self.head.program(pair.after).sequence(now, was):
                yield Touch(file, "", "named")

    def _in_timing(self, pair: Pair, old: Code, new: Code) -> Iterator[Touch]:
        """The code behind a date that no reading knows. Another change of the DAG would seem to explain its edit."""
        if not (pair.before and pair.after):
            return
        for name in ("start_date", "end_date"):
            if all(isinstance(getattr(dag, name), Unknown) for dag in pair):
                was, now = (
                    side.program(dag).reach(_given_as(name, code), lambda each: each.is_block)
                    for side, dag, code in ((self.base, pair.before, old), (self.head, pair.after, new))
                )
                keys = {each.key for each in was}
                edited = (each for each in now if each.key not in keys and each.kind != "import")
                yield from (Touch(each.file, name, "date") for each in edited if self.is_edited(each.file))

    def _in_plugins(self, pair: Pair, used: set[str]) -> Iterator[Touch]:
        """The macros that its templates call, and the listeners and hooks that Airflow runs with every task."""
        if not (pair.before and pair.after and pair.dag.framework == "airflow" and self._has_edited_code):
            return
        old, new = self.base.plugins(pair.before), self.head.plugins(pair.after)
        touches = set(self._in_code(old.for_every_task, new.for_every_task))
        if of_macros := self._in_code(old.macros, new.macros):
            texts = (read_text(self.head.sources, file) for file in used | self.head.possible_modules(pair.after))
            called = {name for text in texts for name in _PLUGINS_MACRO.findall(text)}
            touches |= of_macros if called & (old.macro_names | new.macro_names) else set()
        yield from (touch._replace(use="plugin", literals=None) for touch in touches)

    def _decorated(self, pair: Pair, old: Code, new: Code) -> Iterator[Touch]:
        for dag, code, side, other in (
            (pair.before, old, self.base, self.head),
            (pair.after, new, self.head, self.base),
        ):
            for module in (module for module in code.modules if self.is_edited(module.file)):
                twin = other.module(module.file)
                for each in module.top:
                    is_new = each.decorators and each not in code.definitions and not (twin and each.key in twin.keys)
                    if dag and is_new and side.program(dag).has_own_decorator(each):
                        yield Touch(module.file, each.name, "decorated")

    def _named_in(self, code: Code) -> set[str]:
        named = [file for file in self._listed if posixpath.basename(file) in code.text and _names(code.text, file)]
        if endings := set(_NAME_ENDING.findall(code.text)):
            strings = set(code.text.splitlines())
            named += [file for file in self._listed if _is_put_together(posixpath.basename(file), endings, strings)]
        return {file for file in named if not _SHOWN_IN_FULL.fullmatch(posixpath.basename(file)) and self.matters(file)}

    def _called_routines(self, code: Code, used: set[str]) -> set[str]:
        """The edited files that define a stored routine which its strings or its SQL files call."""
        if not self._routines():
            return set()
        scripts = (read_text(self.head.sources, file) for file in used if not file.endswith(".py"))
        called = set(re.findall(r'(\w+)["`]?\s*\(', "\n".join([code.text, *scripts]).lower()))
        return {file for file, names in self._routines().items() if names & called}

    def _edited_routines(self) -> dict[str, set[str]]:
        scripts = (file for file in self._listed if file.lower().endswith(".sql") and self.matters(file))
        texts = {file: read_text(self.base.sources, file) + read_text(self.head.sources, file) for file in scripts}
        return {file: names for file, text in texts.items() if (names := set(_ROUTINE.findall(text.lower())))}

    def _in_pins(self, pair: Pair) -> set[Touch]:
        """The libraries that it imports, and that now have another version. The reading follows a framework's."""
        if not (self._edited_pins and pair.before and pair.after):
            return set()
        packages = self.base.imported_packages(pair.before) & self.head.imported_packages(pair.after)
        packages -= {*sys.stdlib_module_names, *AIRFLOW.installed.values(), *PREFECT.installed.values()}
        return {
            Touch(file, package, "named")
            for file, lines in self._edited_pins.items()
            for package in packages
            if lists(lines, package)
        }

    @cached_property
    def _edited_pins(self) -> dict[str, bytes]:
        """By file, the lines that only one side has, without comments and spaces."""
        edited = {}
        for file in (file for file in self._listed if _PINS.fullmatch(posixpath.basename(file))):
            texts = (read_text(side.sources, file) for side in (self.base, self.head))
            old, new = ({re.sub(r"(^|\s)#.*|\s|,$", "", line) for line in text.lower().splitlines()} for text in texts)
            edited[file] = "\n".join(old ^ new).encode()
        return edited

    def _in_variables(self, names: Iterable[str]) -> set[Touch]:
        read, declared = set(names), self.head.settings.variables_file
        return {
            Touch(file, name, "variable" if self.head.settings.root / file == declared else "named")
            for file, changed in self._variables.items()
            for name in changed & read
        }

    def _exported(self, file: str) -> set[str]:
        """The Variables that differ in a file that looks like an export of them."""
        try:
            old, new = (exported_variables(content or b"{}", Path(file)) for content in self._contents(file))
        except UserError:
            return set()
        return _differing_keys(old, new)

    def _has_other_dbt_work(self, pair: Pair, files: Callable[[Task], dict[str, str]]) -> bool:
        """Whether one of these dbt nodes has other settings or macros now, which any file of the project may cause."""
        old, new = ({k: v for task in dag.tasks for k, v in files(task).items()} if dag else {} for dag in pair)
        return any(old[file] != new[file] for file in old.keys() & new.keys() if not self.is_edited(file))

    def _without_other_models(self, files: set[str], pair: Pair) -> set[str]:
        """A model that it neither runs nor reads is only blamed if nothing else can be."""
        near = {file for task in pair.tasks for file in files_of(task)}
        near |= {data.place.file for task in pair.tasks for data in task.reads if data.place}
        return {file for file in files if file in near or not (file.endswith(".sql") and self._in_dbt(file))} or files

    def _is_in_dbt_project(self, file: str) -> bool:
        folders = ancestors(posixpath.dirname(file))[:11]
        return any(self.head.sources.kind(posixpath.join(folder, PROJECT_FILE)) for folder in folders)

    def _is_dbt_node(self, file: str) -> bool:
        """Whether it defines or describes dbt's nodes, so that their digests tell what it does."""
        has_macros = any(
            re.search(rb"\{%-?\s*(macro|materialization|test)\s", each or b"") for each in self._contents(file)
        )
        is_node = file.endswith((".sql", ".yml", ".yaml", ".md", ".csv")) and not has_macros
        return self._is_in_dbt_project(file) and is_node and posixpath.basename(file) not in _DBT_SETTINGS


_NO_CODE = Code(set(), set())


def _outline(module: Module) -> list[set[tuple[str, str]]]:
    """Its definitions in their order, in which imports that stand together count as one."""
    runs = groupby(module.definitions, lambda each: (each.kind == "import" and each.name != "*") or each)
    return [{each.key for each in run} for _, run in runs]


def _changed(code: Code, file: str, other_side: Side, other_code: Code) -> list[Definition]:
    """The definitions that are neither in the file's other version, nor have only moved."""
    twin = other_side.module(file)
    reached = (each for each in code.by_file.get(file, ()) if each.kind != "import")
    changed = (each for each in reached if not (twin and each.key in twin.keys) and each.key not in other_code.keys)
    return sorted(changed, key=lambda each: each.line)


def _given_as(name: str, code: Code) -> list[Definition]:
    naming = (each for each in code.definitions if each.kind != "import")
    naming = (each for each in naming if name in each.syntax.words or name in each.syntax.strings)
    return [value for each in naming for value in settings_in(each, name)]


def _shows_its_timing(dag: Dag) -> bool:
    """The reading keeps neither a timetable's arguments, nor what an unknown date was made from."""
    are_dates_known = not any(isinstance(each, Unknown) for each in (dag.start_date, dag.end_date))
    return are_dates_known and dag.schedule.kind not in ("timetable", "conditional", "unknown")


def _differing_keys(old: dict[str, object], new: dict[str, object]) -> set[str]:
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


def _same_imports(old: Code, new: Code, file: str) -> set[str]:
    was, now = ({each.key for each in code.by_file.get(file, ()) if each.kind == "import"} for code in (old, new))
    return {name for name, _ in was & now}


def _unbound(code: Code, file: str) -> set[str]:
    """The names that a file's code reads and that the file does not bind, among them the built-in ones."""
    own = [each for each in code.by_file.get(file, ()) if each.kind != "import"]
    if not own or "*" in own[0].module.names:
        return set()
    bound = {name for each in own for name in (*each.syntax.binds, *each.inner)} | own[0].module.names.keys()
    return {path[0] for each in own for path in each.syntax.reads} - bound


def _literals(old: list[Definition], new: list[Definition]) -> Literals:
    was, now = ([value for each in side for value in each.syntax.values] for side in (old, new))
    if [each.syntax.shape for each in old] == [each.syntax.shape for each in new]:
        return "replaced" if sorted(was) != sorted(now) else None
    is_plain = all(each.kind in ("assignment", "statement") for each in (*old, *new))
    is_extended = set(was) < set(now) or set(now) < set(was)
    return "extended" if is_plain and len(old) == len(new) and is_extended else None


def _ingredients(definitions: list[Definition]) -> set[object]:
    own = [each.syntax for each in definitions if each.kind != "import"]
    return {part for each in own for part in (*each.values, *each.words, *each.orders)}


def _names(text: str, file: str) -> bool:
    """Whether a path in the text ends like the file's: in its name, and in its folder if both have one."""
    folder, _, name = file.rpartition("/")
    paths = re.finditer(rf"(?:([\w.-]*)/|(?<![\w./-])){re.escape(name)}(?![\w/-]|\.\w)", text)
    return "." in name and any(not folder or path[1] in (None, "", ".", posixpath.basename(folder)) for path in paths)


def _is_put_together(name: str, endings: set[str], strings: set[str]) -> bool:
    """Whether code may build a file's name. A bare extension fits too many, so then the rest must be a string too."""
    fitting = (ending for ending in endings if name.endswith(ending))
    return any(not ending.startswith(".") or name.removesuffix(ending) in strings for ending in fitting)
