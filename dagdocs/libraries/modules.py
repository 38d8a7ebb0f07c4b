"""`importlib` and `pkgutil`: imports by a computed name or path, and a package's data files."""

import posixpath
from pathlib import PurePosixPath

from dagdocs.evaluator.attributes import find_attribute, get_attribute
from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.conventions import MODELLED, STANDARD
from dagdocs.evaluator.gate import is_raised, plain
from dagdocs.evaluator.imports import absolute_name
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.objects import Native
from dagdocs.evaluator.scopes import Module
from dagdocs.evaluator.values import MISSING, Undecided, Unknown, Value
from dagdocs.libraries.kit import Model, exports, itself, nothing, send, unknowable
from dagdocs.libraries.system import disk
from dagdocs.libraries.system.pathlib import PATH  # noqa: F401  (resources are paths)
from dagdocs.libraries.system.streams import open_file


def _import_module(vm: Machine, name: Value, package: Value = None) -> Value:
    name = plain(vm, name)
    relative = name.lstrip(".")
    full = absolute_name(vm, relative, len(name) - len(relative), plain(vm, package) or "")
    return vm.importer.import_module(vm, full)


def _import(vm: Machine, name: Value, globals: Value = None, locals: Value = None, fromlist: Value = ()) -> Value:
    module = _import_module(vm, name)
    return module if fromlist else _import_module(vm, name.partition(".")[0])


def resolve_name(vm: Machine, name: Value, default: Value = MISSING) -> Value:
    """What `package.module.member` or `package.module:member` names."""
    module, _, members = plain(vm, name).partition(":")
    first, *parts = [module, *members.split(".")] if members else module.split(".")
    value = _import_module(vm, first)
    for end, part in enumerate(parts):
        if isinstance(value, Unknown) and not members and end < len(parts) - 1:
            value = _import_module(vm, ".".join([first, *parts[: end + 1]]))  # a submodule may be read all the same
        elif default is MISSING:
            value = get_attribute(vm, value, part)
        elif (value := find_attribute(vm, value, part)) is MISSING:
            return default
    return value


def _locate(vm: Machine, path: Value, forceload: Value = 0) -> Value:
    if "." not in plain(vm, path) and (builtin := vm.modelled(f"builtins.{path}")) is not MISSING:
        return builtin
    return resolve_name(vm, path, None)


def _own(vm: Machine, module: Value) -> Module:
    """A module of the repository, given as itself or by name."""
    module = module if isinstance(module, Module | Unknown) else _import_module(vm, module)
    if isinstance(module, Unknown):
        raise Undecided(module)
    return module  # type: ignore[no-any-return]


def _find_spec(vm: Machine, name: Value, package: Value = None) -> Value:
    if plain(vm, name) in {*STANDARD, *MODELLED, *vm.files.conventions.installed.values()}:
        return _SPEC.new(vm, name=name)
    try:
        module = _own(vm, _import_module(vm, name, package))
    except Raised as error:
        if is_raised(error, ModuleNotFoundError):
            return None
        raise
    return _spec_for(vm, module.name, vm.files.absolute(module.file))


def _spec_for(vm: Machine, name: Value, location: Value, **options: Value) -> Instance:
    return _SPEC.new(vm, name=name, origin=disk.path_text(vm, location), loader=_LOADER.new(vm))


def _module_from_spec(vm: Machine, spec: Value) -> Module:
    path = plain(vm, send(vm, spec, "_origin"))
    disk.read(vm, path)  # it has to be there
    file = vm.files.locate(vm, path)
    is_package = file.endswith("/__init__.py")
    return Module(plain(vm, spec.attrs["name"]), file, [posixpath.dirname(file)] if is_package else [])


def _load_source(vm: Machine, name: Value, path: Value) -> Module:
    module = _module_from_spec(vm, _spec_for(vm, name, path))
    vm.importer.load(vm, module)
    return module


_SPEC = Model("ModuleSpec", _origin=lambda vm, self: self.attrs["origin"])
_LOADER = Model(
    "SourceFileLoader",
    __init__=lambda vm, self, fullname, path: self.attrs.update(name=fullname, path=path),
    exec_module=Native(lambda vm, _, m: vm.importer.load(vm, _own(vm, m)), "exec_module", binds=True, effects=True),
    load_module=Native(
        lambda vm, self, *_: _load_source(vm, self.attrs["name"], self.attrs["path"]), "load", binds=True, effects=True
    ),
)


def _folder(vm: Machine, package: Value) -> PurePosixPath:
    module = _own(vm, package)
    return PurePosixPath(vm.files.absolute(module.folders[0] if module.folders else posixpath.dirname(module.file)))


def _open_resource(vm: Machine, package: Value, resource: Value, encoding: Value = None) -> Value:
    return open_file(vm, _folder(vm, package) / plain(vm, resource), encoding=encoding)


def _read_resource(vm: Machine, package: Value, resource: Value) -> bytes:
    return disk.read(vm, _folder(vm, package) / plain(vm, resource))


def _as_file(vm: Machine, path: Value) -> Value:
    return send(vm, vm.external("contextlib"), "nullcontext", path)


def _modules_in(vm: Machine, path: Value, prefix: Value = "", deep: bool = False) -> list[Value]:
    info = send(vm, vm.external("collections"), "namedtuple", "ModuleInfo", "module_finder name ispkg")
    found = []
    for folder in plain(vm, path):
        for name in disk.names(vm, folder):
            inner = posixpath.join(folder, name)
            is_package = "." not in name and disk.can_enter(vm, inner) and disk.exists(vm, f"{inner}/__init__.py")
            if is_package or (name.endswith(".py") and name != "__init__.py"):
                full = plain(vm, prefix) + name.removesuffix(".py")
                found.append(send(vm, info, "_make", [vm.unknown("dagdocs does not model finders"), full, is_package]))
                if deep and is_package:
                    found += _modules_in(vm, [inner], f"{full}.", deep)
    return found


def _version(vm: Machine, distribution_name: Value) -> Value:
    if package := vm.files.conventions.installed.get(plain(vm, distribution_name).replace("_", "-")):
        return vm.external(f"{package}.__version__")
    return unknowable("the versions of installed packages are not known")(vm)


MEMBERS = {
    **exports("builtins importlib", __import__=Native(_import, "__import__", effects=True)),
    **exports(
        "importlib",
        import_module=Native(_import_module, "import_module", effects=True),
        invalidate_caches=nothing,
        reload=itself,
    ),
    **exports(
        "importlib.util", find_spec=_find_spec, spec_from_file_location=_spec_for, module_from_spec=_module_from_spec
    ),
    **exports("importlib.machinery", SourceFileLoader=_LOADER),
    **exports("importlib.metadata importlib_metadata", version=_version),
    **exports(
        "importlib.resources importlib_resources",
        files=_folder,
        as_file=_as_file,
        path=lambda vm, package, resource: _as_file(vm, _folder(vm, package) / plain(vm, resource)),
        open_text=_open_resource,
        read_text=lambda vm, /, *args, **kwargs: send(vm, _open_resource(vm, *args, **kwargs), "read"),
        read_binary=_read_resource,
    ),
    **exports(
        "pkgutil",
        get_data=_read_resource,
        iter_modules=lambda vm, path, prefix="": iter(_modules_in(vm, path, prefix)),
        walk_packages=lambda vm, path, prefix="", onerror=None: iter(_modules_in(vm, path, prefix, deep=True)),
        extend_path=itself,
        resolve_name=Native(resolve_name, "resolve_name", effects=True),
    ),
    **exports("pydoc", locate=Native(_locate, "locate", effects=True)),
    **exports("imp", load_source=Native(_load_source, "load_source", effects=True)),
}
