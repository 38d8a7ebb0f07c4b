"""Templates that fail when Airflow renders them, and Jinja that it never renders."""

import ast
import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from os import PathLike

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.functions import Definition, Function
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Text, Unknown, Value
from dagdocs.extract.data.rendering import is_template
from dagdocs.extract.templates import Loader
from dagdocs.frameworks.airflow import context
from dagdocs.frameworks.airflow.authoring.signatures import base_signature, declared_fields
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.faults import params
from dagdocs.frameworks.airflow.faults.jinja import Outline, Read, outline, outline_of_argument
from dagdocs.frameworks.airflow.faults.suspect import Suspect, keys_of
from dagdocs.model import Finding, Place
from dagdocs.phrases import Spelling
from dagdocs.sources import read_bytes

INVALID, NOT_FOUND = "invalid-template", "template-not-found"
UNDEFINED, UNRENDERED = "undefined-name", "unrendered-template"
NOT_UPSTREAM = "xcom-not-upstream"
PULL_WITHOUT_TASK = (
    "calls `xcom_pull` without `task_ids`, so Airflow 3 looks only at the task's own XComs",
    "Name the task that pushes the value.",
)

_HOLE = re.compile(r"(?<!\{)\{[^{}\s%#]+\}")
_FILLER = "unknown_part"
_IN_SINGLE_BRACES = re.compile(r"(?<![{$])\{( *([a-z_]+)\b[^{}\n]*)\}")
_RENDERS = re.compile(rb"render_template|get_template_env|prepare_template|jinja|Template\(")
_RENDERING_METHODS = ("get_template_env", "prepare_template", "render_template", "render_template_fields")
_ABOUT_WHITESPACE = {"keep_trailing_newline", "lstrip_blocks", "newline_sequence", "trim_blocks"}
# Airflow renders these at other times, or they only show Jinja.
_NOT_PLAIN = ("configmaps", "doc", "inlets", "map_index_template", "outlets", "params", "expand_kwargs", "default_args")
# A provider's operators with these template fields gather their other arguments in them.
_GATHERING_FIELDS = {"json", "op_kwargs"}
_WITH_A_CONTEXT_OF_THEIR_OWN = {"SnowflakeToSlackOperator", "SqlToSlackOperator", "SqlToSlackWebhookOperator"}
_PLAIN_DECORATORS = (MISSING, "@task", "@task.branch", "@task.sensor", "@task.short_circuit", "@task.virtualenv")
_FILLING_METHODS = {"format", "render", "replace", "sub"}
_MAY_HOLD_TEXT = (dict, list, tuple, set, Text, OneOf)
_GIVE_THE_PATH = "Give the path from the DAG file's folder, or from a folder in `template_searchpath`."
_MACROS = {"datetime", "datetime_diff_for_humans", "ds_add", "ds_format", "ds_format_locale", "random", "timedelta"}


def check(suspect: Suspect) -> Iterator[Finding]:
    options = keys_of(suspect.dag.attrs.get("jinja_environment_kwargs"))
    if options is None or options - _ABOUT_WHITESPACE or suspect.dag.has_unseen_base:
        return  # the DAG may have other delimiters, extensions or another loader
    environment = _Environment(suspect)
    one_of_each = {task.cls: task for task in suspect.dag.tasks.values()}
    exempt = {cls for cls, task in one_of_each.items() if _renders_by_itself(task)}
    for task in suspect.dag.tasks.values():
        if task.cls not in exempt:
            yield from _TaskTemplates(environment, task).check()


def _renders_by_itself(task: Task) -> bool:
    is_overridden = any(isinstance(task.cls.lookup(name), Function) for name in _RENDERING_METHODS)
    return is_overridden or not _WITH_A_CONTEXT_OF_THEIR_OWN.isdisjoint(task.traits.classes)


class _Environment:
    """What a DAG gives to the templates of its tasks."""

    def __init__(self, suspect: Suspect) -> None:
        self.suspect = suspect
        self.given = suspect.dag.attrs

    def keys(self, argument: str) -> set[str] | None:
        return None if self.suspect.has_unseen_settings(self.suspect.dag) else keys_of(self.given.get(argument))

    @cached_property
    def macros(self) -> set[str] | None:
        """None if no name is known to fail."""
        undefined = self.given.get("template_undefined")
        is_strict = undefined is None or str(getattr(undefined, "dotted", "")).endswith(".StrictUndefined")
        return self.keys("user_defined_macros") if is_strict else None

    @cached_property
    def searchpath(self) -> list[str | None]:
        """With None for what is not known."""
        given = unwrap(self.given.get("template_searchpath"))
        paths = [] if given is None else given if isinstance(given, list | tuple) else [None]
        return [
            str(path) if isinstance(path, str | PathLike) and not isinstance(path, Unknown) else None for path in paths
        ]

    @cached_property
    def loader(self) -> Loader:
        vm, known = self.suspect.vm, [path for path in self.searchpath if path is not None]
        return Loader(vm.files.sources, vm.files.folder, vm.file, known, deployed_as="dags")

    def line_with_jinja(self, function: Function) -> int | None:
        vm, file = self.suspect.vm, function.scope.module.file
        source = vm.once((_Environment, file), lambda: read_bytes(vm.files.sources, file))
        if b"{{" not in source:
            return None
        return vm.once((_line_with_jinja, function.node), lambda: _line_with_jinja(function.node, source))

    def near_miss(self, name: str) -> str | None:
        """A remedy, if the name differs by one slip from that of a file that is there."""
        parent, file = posixpath.split(name)
        for folder in self.loader.folders:
            path = posixpath.normpath(posixpath.join(folder, parent.lstrip("/")))
            names = self.loader.sources.names("" if path == "." else path) or ()
            if meant := Spelling(each for each in names if each != file).mistyped(file):
                return f"Did you mean `{meant}`?"
        return None

    def surely_lacks(self, name: str) -> bool:
        """Whether a file that the loader does not find is missing from the deployment too."""
        folders, sources = self.loader.folders, self.loader.sources
        if len(folders) <= len(self.searchpath) or self.suspect.has_unseen_settings(self.suspect.dag):
            return False
        guessed = (value for value in self.suspect.vm.inputs.defaulted.values() if type(value) is str and value)
        if any(value in (text or "") for value in guessed for text in (name, *self.searchpath)):
            return False
        for folder in folders:
            path = folder
            for part in filter(None, name.split("/")):
                path = posixpath.join(path, part)
                if sources.withheld(path) or sources.names(path) == ():  # an empty folder may be a submodule
                    return False
        return True


class _TaskTemplates:
    def __init__(self, environment: _Environment, task: Task) -> None:
        self.environment = environment
        self.suspect = environment.suspect
        self.task = task

    def check(self) -> Iterator[Finding]:
        task = self.task
        if type(function := task.attrs.get("python_callable")) is Function:
            yield from self._in_function(function)
        fields, may_have_others = declared_fields(task)
        for field, value in task.attrs.items():
            if field in fields:
                for text in texts_in(value):
                    yield from self._rendered(field, text)
            elif not may_have_others and ("{" in value if type(value) is str else isinstance(value, _MAY_HOLD_TEXT)):
                yield from self._plain(field, value, fields)

    def _warning(self, rule: str, field: str, fault: str, remedy: str, place: Place | None = None) -> Finding:
        return self.suspect.warning(rule, self.task, f"In task `{self.task.id}`, `{field}` {fault}.", remedy, place)

    def _rendered(self, field: str, text: str | Text) -> Iterator[Finding]:
        shown = text.text if isinstance(text, Text) else text
        if shown.endswith(endings := self._endings()):
            yield from self._file(field, text, next(filter(shown.endswith, endings)))
        elif "{" in shown:
            found = outline_of_argument(_without_holes(text))
            if isinstance(text, str) or found.error_line is None:  # a hole may hold what completes it
                yield from self._template(field, found, None, set())
            yield from self._single_braces(field, shown)

    def _endings(self) -> tuple[str, ...]:
        attrs = self.task.attrs
        declared = attrs.get("templates_exts", attrs.get("template_ext", self.task.cls.lookup("template_ext")))
        return tuple([each for each in declared if type(each) is str]) if isinstance(declared, list | tuple) else ()

    def _file(self, field: str, text: str | Text, ending: str) -> Iterator[Finding]:
        name = _without_holes(text)
        file = self.environment.loader.load(name) if isinstance(text, str) else None
        fault = f"ends in `{ending}`, so Airflow takes it for the name of a template file, and there is no such file"
        if file:
            yield from self._template(field, outline(file.text), file.path, {file.path})
        elif is_template(name) or re.search(r"\s[/~.$-]|\n|^(bash|sh|source) ", name):
            yield self._warning(NOT_FOUND, field, fault, "If it is no file's name, add a space at its end.")
        elif isinstance(text, str) and self.environment.surely_lacks(name):
            remedy = _GIVE_THE_PATH
            if ending in (".sh", ".bash"):
                remedy += " To run a script without rendering it, add a space at the end."
            yield self._warning(NOT_FOUND, field, fault, self.environment.near_miss(name) or remedy)

    def _template(
        self, field: str, found: Outline, path: str | None, seen: set[str], outer: frozenset[str] = frozenset()
    ) -> Iterator[Finding]:
        """`path` is its file, `seen` has the files met so far, and `outer` the names that including ones set."""

        def warning(rule: str, line: int, fault: str, remedy: str) -> Finding:
            return self._warning(rule, field, fault, remedy, Place(path, line) if path else None)

        if found.error_line is not None:
            remedy = "Correct it. Put text that only looks like Jinja between `{% raw %}` and `{% endraw %}`."
            yield warning(INVALID, found.error_line, "is not valid Jinja", remedy)
        for name, line in found.filters:
            if (filters := self.environment.keys("user_defined_filters")) is not None and name not in filters:
                remedy = "Correct it, or add it to the DAG's `user_defined_filters`."
                yield warning(INVALID, line, f"uses the filter `{name}`, which is not defined", remedy)
        bound = found.bound | outer
        for read in found.reads:
            if read.path[0] not in bound and (lack := self._lack(read)):
                yield warning(UNDEFINED, read.line, f"reads {lack.reason}", lack.remedy)
            elif read.path[0] == "params" and len(read.path) > 1 and self._param_holds_jinja(read.path[1]):
                fault = f"reads `params.{read.path[1]}`, which holds Jinja, and Airflow does not render params"
                yield warning(UNRENDERED, read.line, fault, "Write the expression in the template itself.")
        for line in found.pulls_without_task if self.suspect.release >= (3,) else ():
            yield warning(NOT_UPSTREAM, line, *PULL_WITHOUT_TASK)
        for name, line in found.includes:
            file = self.environment.loader.load(name)
            if file is None and self.environment.surely_lacks(name) and _FILLER not in name:
                remedy = self.environment.near_miss(name) or _GIVE_THE_PATH
                yield warning(NOT_FOUND, line, "includes a file that is not there", remedy)
            elif file and file.path not in seen:
                seen.add(file.path)
                yield from self._template(field, outline(file.text), file.path, seen, bound)

    def _lack(self, read: Read) -> context.Lack | None:
        """Its reason starts with what is read."""
        name, macros = read.path[0], self.environment.macros
        if macros is None or name in macros or any(_FILLER in part for part in read.path):
            return None
        if name not in context.NAMES:
            if self.suspect.dag.state.version.is_newer_than_known or self.suspect.release[:1] == (1,):
                return None
            remedy = "Use `params`, or add it to the DAG's `user_defined_macros`."
            hint = Spelling(macros | context.ADDED.keys(), 0.85).hint(name)
            return context.Lack(f"`{name}`, which is not in Airflow's context", hint or remedy)
        always_runs = read.always and not self.suspect.may_be_skipped(self.task)
        if lack := self.suspect.lack(name, always_runs=always_runs):
            return context.Lack(f"`{name}`, {lack.reason}", lack.remedy)
        match read.path:
            case ("var", key, *_) if key not in ("value", "json") and not hasattr(dict, key):
                return context.Lack(f"`var.{key}`, but `var` has only `value` and `json`", f"Write `var.value.{key}`.")
            case ("macros", key) if read.is_called and key not in _MACROS:
                remedy = Spelling(_MACROS).hint(key) or "A plugin's macros are under `macros.` and the plugin's name."
                return context.Lack(f"`macros.{key}`, which Airflow does not have", remedy)
        return params.lack(self.suspect, self.task, read.path) if read.always else None

    def _param_holds_jinja(self, key: str) -> bool:
        return _has_airflows_jinja(params.default(self.suspect, self.task, key))

    def _in_function(self, function: Function) -> Iterator[Finding]:
        """What a function of `@task.bash` returns is rendered, and so may be that of a provider's decorator."""
        if self.task.cls.lookup("custom_operator_name") not in _PLAIN_DECORATORS:
            return
        file, line = function.scope.module.file, self.environment.line_with_jinja(function)
        if not line or any(task.mapped for task in self.task.get_flat_relatives()):
            return  # what `expand_kwargs` takes from a task's result is rendered
        if self.suspect.calls_plainly(self.task, or_apart=True):
            message = f"The function `{function.name}` holds Jinja, which Airflow renders only in a task's arguments."
            remedy = "Take the value from the context, or pass the template as an argument."
            yield self.suspect.warning(UNRENDERED, self.task, message, remedy, Place(file, line))

    def _single_braces(self, field: str, text: str) -> Iterator[Finding]:
        """`{ds}` may be a hole, or be meant for `str.format`, so that form needs the doubled one in the source."""
        for match in _IN_SINGLE_BRACES.finditer(text):
            if match[2] not in context.NAMES or outline(f"{{{match[0]}}}").error_line is not None:
                continue
            if match[1].startswith(" ") or self._is_doubled_in_source(match[0], text):
                fault = f"has `{match[2]}` in single braces, which Airflow does not render"
                remedy = "An f-string or `format` halves braces, so write four on each side."
                yield self._warning(UNRENDERED, field, fault, remedy)

    def _is_doubled_in_source(self, braced: str, text: str) -> bool:
        if "python_callable" in self.task.attrs or not self.task.cls.library or f"{{{braced}}}" in text:
            return False
        source = read_bytes(self.suspect.vm.files.sources, self.task.site.place.file)
        return re.search(rb"(?<!\{\{)\{%b\}" % re.escape(braced.encode()), source) is not None

    def _plain(self, field: str, value: Value, fields: tuple[str, ...]) -> Iterator[Finding]:
        if (
            field.startswith(_NOT_PLAIN)
            or not _has_airflows_jinja(value)
            or self._may_be_rendered(field, value, fields)
        ):
            return
        fault = f"holds Jinja, but is not a template field of `{self.task.cls.name}`, so it is not rendered"
        remedy = "Add it to `template_fields`" + (" in a subclass." if self.task.cls.library else ".")
        yield self._warning(UNRENDERED, field, fault, remedy)

    def _may_be_rendered(self, name: str, value: Value, fields: tuple[str, ...]) -> bool:
        """Whether the operator copies the value into a template field, or renders it by itself."""
        task, tabled = self.task, self.task.traits.tabled
        if task.traits.parameters is None or (task.mapped and not task.cls.library):
            return True
        is_gathering = tabled and (tabled.signature.is_open or not _GATHERING_FIELDS.isdisjoint(fields))
        if is_gathering and name not in base_signature(task.vm).parameters:
            return True
        if any(field not in task.attrs and task.cls.lookup(field) is not MISSING for field in fields):
            return True
        files = {member.scope.module.file for cls in task.cls.mro for member in _methods(cls.members.values())}
        if any(_RENDERS.search(read_bytes(task.vm.files.sources, file)) for file in files):
            return True
        rendered = [_without_holes(text) for field in fields for text in texts_in(task.attrs.get(field))]
        own = [_without_holes(text) for text in texts_in(value)]
        return not task.cls.library and all(any(text in each for each in rendered) for text in own if is_template(text))


def _line_with_jinja(function: Definition, source: bytes) -> int | None:
    """That of a text in the function which nothing is seen to fill in."""
    if b"{{" not in b"".join(_lines(source)[function.lineno - 1 : function.end_lineno]) or _RENDERS.search(source):
        return None
    parts = [function.args, *(function.body if isinstance(function.body, list) else [function.body])]
    nodes = [node for part in parts for node in ast.walk(part)]
    if any(isinstance(node, ast.Attribute) and node.attr in _FILLING_METHODS for node in nodes):
        return None
    docs = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    texts = (node for node in nodes if isinstance(node, ast.Constant) and id(node) not in docs)
    return next((text.lineno for text in texts if _has_airflows_jinja(text.value)), None)


@lru_cache(maxsize=64)
def _lines(source: bytes) -> list[bytes]:
    return source.splitlines()


def _methods(members: Iterable[Value]) -> Iterator[Function]:
    functions = (getattr(member, "function", member) for member in members)
    return (function for function in functions if isinstance(function, Function))


def texts_in(value: Value) -> list[str | Text]:
    """The strings that Airflow renders in a template field's value."""
    if type(value) is str:
        return [value]
    found: list[str | Text] = []
    pending, seen = [value], set()
    for part in pending:
        if isinstance(part, str | Text):
            found.append(part)
        elif id(part) not in seen:
            seen.add(id(part))
            pending += _parts(part)
    return found


def _parts(value: Value) -> Iterable[Value]:
    match value:
        case dict():
            return value.values()
        case list() | tuple() | set():
            return value
        case OneOf():
            return value.options
        case Maybe():
            return [value.value]
        case Unknown(call=call) if call and call.path.endswith(".V1EnvVar"):
            return call.kwargs.values()
    return ()


def _without_holes(text: str | Text) -> str:
    return _HOLE.sub(_FILLER, text.text) if isinstance(text, Text) else text


def _has_airflows_jinja(value: Value) -> bool:
    """Other tools have templates too, such as dbt and Helm. Airflow's read its context."""
    texts = filter(is_template, map(_without_holes, texts_in(value)))
    paths = (read.path for text in texts for read in outline_of_argument(text).reads)
    return any(path[0] in context.NAMES and path != ("var",) for path in paths)  # dbt has a `var()`
