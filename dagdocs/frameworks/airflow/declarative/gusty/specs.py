"""The settings of a task or folder, from each kind of file that gusty reads."""

from __future__ import annotations

import json
import posixpath
import re
from collections.abc import Callable
from functools import partial

from dagdocs.evaluator.attributes import get_attribute
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.frameworks.airflow.authoring.operators import operator_class
from dagdocs.frameworks.airflow.declarative.building import Config, at, known, mapping, member_of_file, now
from dagdocs.frameworks.airflow.declarative.documents import Document, read_text
from dagdocs.libraries.kit import nothing, send
from dagdocs.libraries.system.environment import getenv
from dagdocs.model import Place

_RULE = re.compile(r"^-{3,}[^\S\n]*$", re.MULTILINE)
_SQL_COMMENT = re.compile(r"/\*(.*?)\*/$", re.MULTILINE | re.DOTALL)
_PYTHON_HEADER = re.compile(r"((?:#!.*\n)?(?:#.*coding[:=].*\n)?\n*)# ?---[^\S\n]*\n((?:(?:#.*)?\n)*?)# ?---")
_FENCE = re.compile(r"```(?:ya?ml)?")


def _env_switch(vm: Machine, default: Value = "value_unspecified", **cases: Value) -> Value:
    name = getenv(vm, vm.inputs.declared["env"].get("AB__ENV", "ENV"))
    return name.derive() if isinstance(name, Unknown) else cases.get(name, default)


def _functions(vm: Machine, options: Config) -> Config:
    """What a tag or a template may call, by name."""
    own = known(options.get("dag_constructors")) or {}
    if isinstance(own, list):
        own = {get_attribute(vm, function, "__name__"): function for function in own}
    return {
        "datetime": vm.external("datetime.datetime"),
        "timedelta": vm.external("datetime.timedelta"),
        "env_var": Native(lambda vm, var, default=MISSING: getenv(vm, var, default), "env_var"),
        "env_switch": Native(_env_switch),
        **dict.fromkeys(("days_ago", "previous_date", "previous_hour"), Native(lambda vm, *_, **__: now(vm), "now")),
        **{name.lstrip("!"): function for name, function in own.items()},
        **mapping(vm, options.get("user_defined_macros"), "`user_defined_macros`"),
    }


class Specs:
    def __init__(self, vm: Machine, options: Config) -> None:
        self.vm = vm
        self.functions = _functions(vm, options)
        self.tags = {f"!{name}": partial(self._construct, function) for name, function in self.functions.items()}
        self.renders = known(options.get("render_on_create"))
        self.parsers: dict[str, Callable[[str], Config]] = {
            **dict.fromkeys((".yml", ".yaml", ".Rmd"), self.settings),
            ".sql": self._sql,
            ".py": self._python,
            ".ipynb": self._notebook,
        }
        for extension, hook in mapping(vm, options.get("parse_hooks"), "`parse_hooks`").items():
            self.parsers[extension] = partial(self._hooked, hook)

    def tasks(self, path: str) -> list[Config]:
        """A file makes one task, or one for each entry of its `multi_task_spec`."""
        vm = self.vm
        stem, extension = posixpath.splitext(posixpath.basename(path))
        spec = self.parsers[extension](path)
        if "operator" not in spec:
            raise vm.error(AssertionError, f"`{vm.place.file}` names no `operator`")
        spec = (self.rendered(spec) if self.renders else spec) | {"task_id": stem.lower().strip(), "file_path": path}
        if spec["task_id"] == "all":
            raise vm.error(AssertionError, "gusty allows no task named `all`")
        variants = mapping(vm, spec.get("multi_task_spec"), "`multi_task_spec`")
        partials = spec.get("python_callable_partials") if "python_callable" in spec else None
        for name, keywords in mapping(vm, partials, "`python_callable_partials`").items():
            function = call(vm, vm.external("functools.partial"), [spec["python_callable"]], keywords)
            variants[name] = variants.get(name, {}) | {"python_callable": function}
        return [_overlaid(spec | {"task_id": name}, known(own)) for name, own in variants.items()] or [spec]

    def settings(self, path: str) -> Config:
        text = read_text(self.vm, path)
        return self._yaml(_RULE.split(text, 2)[1] if text.startswith("---") and path.endswith(".Rmd") else text)

    def rendered(self, spec: Config) -> Config:
        def render(value: Value) -> Value:
            if isinstance(value, dict):
                return {key: render(item) for key, item in value.items()}
            if isinstance(value, list):
                return [render(item) for item in value]
            return self._render(value, spec) if isinstance(value, str) and re.search(r"\{[{%]", value) else value

        return {name: value if name == "sql" else render(value) for name, value in spec.items()}

    def _render(self, text: str, spec: Config) -> Value:
        """A template that needs what only a run has stays as it is."""
        vm, offered = self.vm, self.functions | spec
        context = {name: offered[name] for name in re.findall(r"\w+", text) if name in offered}
        if not context:
            return text
        try:
            with vm.trying():
                strict = {"undefined": vm.external("jinja2.StrictUndefined")}
                return send(vm, call(vm, vm.external("jinja2.Template"), [text], strict), "render", context)
        except Raised:
            return text

    def _yaml(self, text: str, lines_before: int = 0) -> Config:
        with at(self.vm, Place(self.vm.place.file, 1 + lines_before)):
            return mapping(self.vm, Document(self.vm, self.tags).load(text), f"`{self.vm.place.file}`")

    def _construct(self, function: Value, content: Value) -> Value:
        """A tag's text is YAML again, as in `!timedelta 'minutes: 5'`."""
        value = Document(self.vm, self.tags).load(content) if isinstance(content, str) else content
        if isinstance(value, dict):
            return call(self.vm, function, (), value)
        if value is None:
            return call(self.vm, function)
        return call(self.vm, function, value if isinstance(value, list) else [value])

    def _sql(self, path: str) -> Config:
        text = read_text(self.vm, path)
        if comment := _SQL_COMMENT.match(text):
            return self._yaml(comment[1]) | {"sql": text[comment.end() :].strip("\n")}
        before, header, sql, *_ = *_RULE.split(text, 2), "", ""  # a file may lack one rule, or both
        return {} if before else self._yaml(header) | {"sql": sql.strip("\n")}

    def _python(self, path: str) -> Config:
        vm, spec = self.vm, {}
        if header := _PYTHON_HEADER.match(read_text(vm, path)):
            spec = self._yaml(re.sub(r"(?m)^# ?", "", header[2]), header[1].count("\n") + 1)
        names = mapping(vm, spec.get("extra_callables"), "`extra_callables`")
        if "python_callable" in spec:
            names["python_callable"] = spec["python_callable"]
        whole_file = Native(nothing, posixpath.basename(path))
        defaults = {"operator": operator_class(vm, "airflow.PythonOperator"), "python_callable": whole_file}
        return defaults | spec | {argument: member_of_file(vm, path, name) for argument, name in names.items()}

    def _notebook(self, path: str) -> Config:
        cells = json.loads(read_text(self.vm, path))["cells"]
        texts = ("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
        return self._yaml(_FENCE.sub("", next((t for t in texts if t.startswith(("```yaml", "```yml"))), "")))

    def _hooked(self, hook: Value, path: str) -> Config:
        helpers = {"loader", "runner", "render_on_create"}.intersection(getattr(hook, "parameters", ()))
        given = {name: self.vm.unknown(f"dagdocs does not model gusty's `{name}`") for name in sorted(helpers)}
        return mapping(self.vm, call(self.vm, hook, [path], dict(given)), "what a parse hook returns")


def _overlaid(base: Config, changes: Config) -> Config:
    return base | {
        name: _overlaid(base.get(name, {}), value) if isinstance(value, dict) else value
        for name, value in changes.items()
    }
