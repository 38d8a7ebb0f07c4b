"""Jinja's classes, as evaluated code sets them up. The real library is imported only to render."""

import posixpath

from dagdocs.evaluator.builtin_types import make_mapping
from dagdocs.evaluator.classes import Class, Instance
from dagdocs.evaluator.containers import has_item, items_of
from dagdocs.evaluator.gate import exception_type, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Native, call
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import Model, PerFile, decided, each_of, exports, give_up, marker, send
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.streams import content_of, open_file


def _from_folders(vm: Machine, self: Instance, name: Value) -> Value:
    given, name = self.attrs["searchpath"], plain(vm, name)
    folders = items_of(vm, given) if isinstance(given, list | tuple) else [given]
    paths = [posixpath.join(disk.path_text(vm, folder), name.lstrip("/")) for folder in folders]
    found = next((path for path in paths if disk.is_file(vm, path)), None)
    return found and content_of(vm, open_file(vm, found, encoding=self.attrs["encoding"]))


def _from_mapping(vm: Machine, self: Instance, name: Value) -> Value:
    mapping = self.attrs["mapping"]
    return send(vm, mapping, "get", name) if decided(vm, has_item(vm, mapping, name)) else None


def _start_package(vm: Machine, self: Instance, package_name: Value, package_path: Value = "templates") -> None:
    folder = call(vm, vm.external("importlib.resources.files"), [package_name])
    self.attrs.update(searchpath=send(vm, folder, "joinpath", package_path), encoding=None)


def _start_folders(vm: Machine, self: Instance, searchpath: Value, encoding: Value = None, **options: Value) -> None:
    self.attrs.update(searchpath=searchpath, encoding=encoding)


def _start_environment(vm: Machine, self: Instance, *, loader: Value = None, **options: Value) -> None:
    self.attrs.update(options, loader=loader, filters={}, globals={}, tests={})


def _template(vm: Machine, environment: Value, source: Value, name: Value, globals: Value = None) -> Instance:
    return _TEMPLATE.new(vm, environment=environment, name=name, _source=source, globals=globals or {})


def _new_template(vm: Machine, cls: Class, source: Value, **options: Value) -> Instance:
    return _template(vm, call(vm, _ENVIRONMENT.of(vm), (), options), source, None)


def _get_template(vm: Machine, self: Instance, name: Value, globals: Value = None) -> Instance:
    if (source := send(vm, self.attrs["loader"], "_source", name)) is None:
        absent = vm.cause("a template is not in the repository", "Commit it.", kind="absent")
        raise vm.error(_jinja_error("TemplateNotFound"), "no such template", absent)
    return _template(vm, self, source, name, globals)


def _jinja_error(name: str) -> type[Exception]:
    import jinja2

    error: type[Exception] = getattr(jinja2, name)
    return error


def _render(vm: Machine, self: Instance, /, *args: Value, **kwargs: Value) -> Value:
    from dagdocs.libraries.formats.sandbox import render

    environment = self.attrs["environment"]
    if not environment.cls.library:
        give_up(vm, "a subclass of Jinja's `Environment`")
    context = environment.attrs["globals"] | self.attrs["globals"] | make_mapping(vm, *args, **kwargs)
    return render(vm, environment.attrs, plain(vm, self.attrs["_source"]), self.attrs["name"], context)


def _error(name: str) -> PerFile:
    return PerFile(lambda vm: exception_type(_jinja_error(name)))


_TEMPLATE = Model("Template", __new__=Native(_new_template), render=_render)
_ENVIRONMENT: Model = Model(
    "Environment",
    __init__=_start_environment,
    get_template=_get_template,
    from_string=lambda vm, self, source, globals=None: _template(vm, self, source, None, globals),
    add_extension=lambda vm, self, name: vm.store(self.attrs, "extensions", [*self.attrs.get("extensions", ()), name]),
)
_ERRORS = ("TemplateError", "TemplateNotFound", "TemplateSyntaxError", "UndefinedError")

MEMBERS = {
    **exports("jinja2 jinja2.environment", Environment=_ENVIRONMENT, Template=_TEMPLATE),
    **exports("jinja2.sandbox", each_of("ImmutableSandboxedEnvironment SandboxedEnvironment", _ENVIRONMENT)),
    **exports(
        "jinja2 jinja2.loaders",
        BaseLoader=Model("BaseLoader"),
        FileSystemLoader=Model("FileSystemLoader", __init__=_start_folders, _source=_from_folders),
        PackageLoader=Model("PackageLoader", __init__=_start_package, _source=_from_folders),
        DictLoader=Model(
            "DictLoader", __init__=lambda vm, self, mapping: self.attrs.update(mapping=mapping), _source=_from_mapping
        ),
    ),
    **exports(
        "jinja2 jinja2.runtime",
        {f"{k}Undefined": marker(f"{k}Undefined") for k in ("", "Chainable", "Debug", "Strict")},
    ),
    **exports("jinja2 jinja2.exceptions", {name: _error(name) for name in _ERRORS}),
    **exports("jinja2", select_autoescape=lambda vm, /, *args, **kwargs: (args, kwargs)),
}
