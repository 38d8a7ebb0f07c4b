"""Templates that fail when Airflow renders them, and Jinja that it never renders."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from dagdocs.evaluator.classes import unwrap
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.values import MISSING, Maybe, OneOf, Text, Unknown, Value
from dagdocs.extract.templates import Loader
from dagdocs.frameworks.airflow import context
from dagdocs.frameworks.airflow.authoring.params import Param
from dagdocs.frameworks.airflow.authoring.signatures import declared_fields, parameters_of, tabled_base
from dagdocs.frameworks.airflow.authoring.task import Task
from dagdocs.frameworks.airflow.faults.jinja import Outline, Read, has_jinja, outline, outline_of_argument
from dagdocs.frameworks.airflow.faults.suspect import Suspect, keys_of
from dagdocs.model import Finding, Place
from dagdocs.phrases import Spelling
from dagdocs.sources import read_bytes

INVALID, NOT_FOUND = "invalid-template", "template-not-found"
UNDEFINED, UNRENDERED = "undefined-name", "unrendered-template"

_HOLE = re.compile(r"(?<!\{)\{[^{}\s%#]+\}")
_FILLER = "unknown_part"
_IN_SINGLE_BRACES = re.compile(r"(?<![{$])\{( *([a-z_]+)\b[^{}\n]*)\}")
_RENDERS = re.compile(rb"render_template|get_template_env|prepare_template|jinja|Template\(")
_RENDERING_METHODS = ("get_template_env", "prepare_template", "render_template", "render_template_fields")
_ABOUT_WHITESPACE = {"keep_trailing_newline", "lstrip_blocks", "newline_sequence", "trim_blocks"}
# Airflow renders these at other times, or they only show Jinja.
_NOT_PLAIN = ("doc", "inlets", "map_index_template", "outlets", "params", "expand_kwargs", "default_args")
# Operators with these template fields gather their other arguments in them.
_GATHERING_FIELDS = {"json", "cluster_config", "config", "configuration"}
_MACROS = {"datetime", "datetime_diff_for_humans", "ds_add", "ds_format", "ds_format_locale", "random", "timedelta"}


def check(suspect: Suspect) -> Iterator[Finding]:
    options = keys_of(suspect.dag.attrs.get("jinja_environment_kwargs"))
    if options is None or options - _ABOUT_WHITESPACE or suspect.dag.has_unseen_base:
        return  # the DAG may have other delimiters, extensions or another loader
    environment = _Environment(suspect)
    for task in suspect.dag.tasks.values():
        if not any(isinstance(task.cls.lookup(name), Function) for name in _RENDERING_METHODS if not task.cls.library):
            yield from _TaskTemplates(environment, task).check()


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
    def searchpath(self) -> list[Value]:
        given = unwrap(self.given.get("template_searchpath")) or [] if self._has_known_searchpath else [None]
        return [str(path) if hasattr(path, "__fspath__") and not isinstance(path, Unknown) else path for path in given]

    @property
    def _has_known_searchpath(self) -> bool:
        return isinstance(unwrap(self.given.get("template_searchpath")), list | tuple | None)

    @cached_property
    def loader(self) -> Loader:
        vm, known = self.suspect.vm, [path for path in self.searchpath if type(path) is str]
        return Loader(vm.files.sources, self.suspect.folder, vm.file, known, deployed_as="dags")

    def surely_lacks(self, name: str) -> bool:
        """Whether a file that the loader does not find is missing from the deployment too."""
        folders, sources = self.loader.folders, self.loader.sources
        if len(folders) <= len(self.searchpath) or self.suspect.has_unseen_settings(self.suspect.dag):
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
        fields, may_have_others = declared_fields(task)
        for field, value in task.attrs.items():
            if field in fields:
                if field not in task.mapped_over:
                    for text in texts_in(value):
                        yield from self._rendered(field, text)
            elif not may_have_others and (type(value) is not str or "{" in value):
                yield from self._plain(field, value, fields)

    def _warning(self, rule: str, field: str, fault: str, remedy: str, place: Place | None = None) -> Finding:
        return self.suspect.warning(rule, self.task, f"In task `{self.task.id}`, `{field}` {fault}.", remedy, place)

    def _rendered(self, field: str, text: str | Text) -> Iterator[Finding]:
        shown = text.text if isinstance(text, Text) else text
        if ending := next((ending for ending in self._endings() if shown.endswith(ending)), None):
            yield from self._file(field, text, ending)
        elif "{" in shown:
            found = outline_of_argument(_without_holes(text))
            if isinstance(text, str) or found.error_line is None:  # a hole may hold what completes it
                yield from self._template(field, found, None, set())
            yield from self._single_braces(field, shown)

    def _endings(self) -> list[str]:
        attrs = self.task.attrs
        declared = attrs.get("templates_exts", attrs.get("template_ext", self.task.cls.lookup("template_ext")))
        return [each for each in declared if type(each) is str] if isinstance(declared, list | tuple) else []

    def _file(self, field: str, text: str | Text, ending: str) -> Iterator[Finding]:
        name = _without_holes(text)
        file = self.environment.loader.load(name) if isinstance(text, str) else None
        fault = f"ends in `{ending}`, so Airflow takes it for the name of a template file, and there is no such file"
        if file:
            yield from self._template(field, outline(file.text), file.path, {file.path})
        elif has_jinja(name) or re.search(r"\s[/~.$-]|\n|^(bash|sh|source) ", name):
            yield self._warning(NOT_FOUND, field, fault, "If it is no file's name, add a space at its end.")
        elif isinstance(text, str) and self.environment.surely_lacks(name):
            remedy = "Give the path from the DAG file's folder, or from a folder in `template_searchpath`."
            if ending in (".sh", ".bash"):
                remedy += " To run a script without rendering it, add a space at the end."
            yield self._warning(NOT_FOUND, field, fault, remedy)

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
            elif read.path[0] == "params" and len(read.path) > 1 and self._holds_jinja(read.path[1]):
                fault = f"reads `params.{read.path[1]}`, which holds Jinja, and Airflow does not render params"
                yield warning(UNRENDERED, read.line, fault, "Write the expression in the template itself.")
        for name, line in found.includes:
            file = self.environment.loader.load(name)
            if file is None and self.environment.surely_lacks(name) and _FILLER not in name:
                remedy = "Give the path from the DAG file's folder, or from a folder in `template_searchpath`."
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
            case ("params", key, *_) if read.always and not hasattr(dict, key):
                return self._lacking_param(key, always_runs)
            case ("dag_run", "conf", key, *_) if always_runs and self.suspect.is_scheduled and not hasattr(dict, key):
                remedy = f"Give the DAG a param `{key}` with a default, and read `params.{key}`."
                return context.Lack(f"`{key}` from `dag_run.conf`, which is empty in a scheduled run", remedy)
        return None

    def _params(self) -> list[Value]:
        """Each place that declares some, the one that wins last."""
        dag, task = self.suspect.dag, self.task
        defaults = [holder.attrs.get("default_args") for holder in (dag, task.group) if holder]
        shared = [each.get("params") for each in defaults if isinstance(each, dict)]
        return [dag.attrs.get("params"), *shared, task.attrs.get("params")]

    def _lacking_param(self, key: str, always_runs: bool) -> context.Lack | None:
        """Whoever starts a run by hand can pass any param, so there only a slip of the keyboard is reported."""
        declared: set[str] = set()
        for keys in map(keys_of, self._params()):
            if keys is None or key in keys or self.suspect.has_unseen_settings(self.task):
                return None
            declared |= keys
        meant = Spelling(declared).mistyped(key)
        if not (meant or (always_runs and self.suspect.is_scheduled)):
            return None
        remedy = f"Did you mean `{meant}`?" if meant else "Add it to `params`."
        return context.Lack(f"`params.{key}`, which neither the task nor its DAG declares", remedy)

    def _holds_jinja(self, key: str) -> bool:
        values = [params[key] for params in map(unwrap, self._params()) if key in (keys_of(params) or ())]
        value = values[-1] if values else None
        return _has_airflows_jinja(value.attrs.get("value") if isinstance(value, Param) else value)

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

    def _plain(self, field: str, value: Value, fields: list[str]) -> Iterator[Finding]:
        if field.startswith(_NOT_PLAIN) or not _has_airflows_jinja(value) or self._may_reach_a_template(value, fields):
            return
        fault = f"holds Jinja, but is not a template field of `{self.task.cls.name}`, so it is not rendered"
        remedy = "Add it to `template_fields`" + (" in a subclass." if self.task.cls.library else ".")
        yield self._warning(UNRENDERED, field, fault, remedy)

    def _may_reach_a_template(self, value: Value, fields: list[str]) -> bool:
        """Whether the operator copies the value into a template field, or renders it by itself."""
        task, tabled = self.task, tabled_base(self.task.cls)
        if parameters_of(task.vm, task.cls) is None or (task.mapped and not task.cls.library):
            return True
        if tabled and (tabled.signature.is_open or not _GATHERING_FIELDS.isdisjoint(fields)):
            return True
        if any(field not in task.attrs and task.cls.lookup(field) is not MISSING for field in fields):
            return True
        files = {member.scope.module.file for cls in task.cls.mro for member in _methods(cls.members.values())}
        if any(_RENDERS.search(read_bytes(task.vm.files.sources, file)) for file in files):
            return True
        rendered = [_without_holes(text) for field in fields for text in texts_in(task.attrs.get(field))]
        own = [_without_holes(text) for text in texts_in(value)]
        return not task.cls.library and all(any(text in each for each in rendered) for text in own if has_jinja(text))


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
    texts = filter(has_jinja, map(_without_holes, texts_in(value)))
    paths = (read.path for text in texts for read in outline_of_argument(text).reads)
    return any(path[0] in context.NAMES and path != ("var",) for path in paths)  # dbt has a `var()`
