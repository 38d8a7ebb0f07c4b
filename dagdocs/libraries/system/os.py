"""`os`, `os.path`, `glob` and `shutil`."""

import glob
import posixpath

from dagdocs.evaluator.gate import call_host, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.strings import with_holes
from dagdocs.evaluator.values import Text, Value
from dagdocs.libraries.kit import Model, delegated, each_of, exports, give_up, itself, nothing, unknowable
from dagdocs.libraries.system import disk, environment
from dagdocs.libraries.system.pathlib import PATH


def _absolute(vm: Machine, path: Value) -> str:
    return vm.files.normalised(disk.path_text(vm, path))


def _last_part(vm: Machine, path: Value) -> Value:
    """That of `{folder}/orders.csv` is known, whatever the folder is."""
    if type(path) is Text and "{" not in (name := posixpath.basename(path.text)) and "}" not in name:
        return name
    return call(vm, pure(posixpath.basename, "basename"), [path])


def _relative(vm: Machine, path: Value, start: Value = ".") -> Value:
    return call_host(vm, posixpath.relpath, [_absolute(vm, path), _absolute(vm, start)])


def _change_folder(vm: Machine, path: Value) -> None:
    vm.add_doubt(vm.cause("dagdocs does not follow a change of the working directory", "Use absolute paths."))


def _scan(vm: Machine, path: Value = ".") -> Value:
    folder = disk.path_text(vm, path)
    entries = [_ENTRY.new(vm, name=name, path=posixpath.join(folder, name)) for name in disk.names(vm, path)]
    return _SCAN.new(vm, entries=iter(entries))


_ENTRY = Model(
    "DirEntry",
    __fspath__=lambda vm, self: self.attrs["path"],
    is_file=lambda vm, self, **_: disk.is_file(vm, self),
    is_dir=lambda vm, self, **_: disk.is_folder(vm, self),
)
_SCAN = Model(
    "ScandirIterator",
    __iter__=lambda vm, self: self.attrs["entries"],
    __enter__=itself,
    __exit__=nothing,
    close=nothing,
)


def _glob(
    vm: Machine, pathname: Value, *, root_dir: Value = None, recursive: bool = False, include_hidden: bool = False
) -> list[str]:
    pattern = disk.path_text(vm, pathname)
    root = ""
    if pattern.startswith("/"):
        root = "/"
    elif root_dir is not None:
        root = disk.path_text(vm, root_dir)
    parts = pattern.lstrip("/").split("/")
    found = list(disk.matches(vm, root, parts, dotfiles=include_hidden, recursive=recursive))
    if recursive and parts[-1] == "**" and len(parts) > 1:  # each folder above the last part counts too
        found[:0] = disk.matches(vm, root, [*parts[:-1], ""], dotfiles=include_hidden)
    skip = 0 if pattern.startswith("/") else len(posixpath.join(root, ""))
    return [path[skip:] for path in dict.fromkeys(found) if path[skip:]]


def _copy(vm: Machine, src: Value, dst: Value, *args: Value, **kwargs: Value) -> Value:
    disk.write(vm, dst)
    return dst


def _move(vm: Machine, src: Value, dst: Value, *args: Value, **kwargs: Value) -> Value:
    disk.write(vm, src)
    return _copy(vm, src, dst)


_SEPARATORS = delegated(posixpath, "sep pathsep curdir pardir extsep devnull")

MEMBERS = {
    **exports(
        "os",
        _SEPARATORS
        | each_of("chmod chown umask utime putenv", nothing)
        | each_of("mkdir makedirs", disk.make_folder)
        | each_of("remove rmdir removedirs unlink", disk.write)
        | each_of("cpu_count getlogin getpid getuid getgid uname urandom", unknowable("it depends on the machine")),
        name="posix",
        linesep="\n",
        environ=environment.ENVIRON,
        getenv=environment.getenv,
        getcwd=lambda vm: vm.files.normalised("."),
        chdir=_change_folder,
        fspath=disk.path_text,
        listdir=disk.names,
        scandir=_scan,
        walk=disk.walk,
        rename=_move,
        replace=_move,
        symlink=_copy,
        PathLike=PATH,
        stat=lambda vm, path: give_up(vm, "the times and modes of files"),
    ),
    **exports(
        "os.path posixpath",
        _SEPARATORS
        | delegated(posixpath, "commonpath commonprefix dirname isabs normcase normpath split splitext")
        | each_of("abspath realpath", _absolute)
        | each_of("exists lexists", disk.exists),
        basename=_last_part,
        join=with_holes(posixpath.join),
        relpath=_relative,
        isfile=disk.is_file,
        isdir=disk.is_folder,
        getsize=lambda vm, path: len(disk.read(vm, path)),
        expanduser=environment.expand_user,
        expandvars=environment.expand_variables,
    ),
    **exports(
        "glob",
        glob=_glob,
        iglob=lambda vm, /, *args, **kwargs: iter(_glob(vm, *args, **kwargs)),
        escape=pure(glob.escape),
    ),
    **exports("shutil", each_of("copy copy2 copyfile copytree", _copy), move=_move, rmtree=disk.write),
}
