"""`pathlib`. Every path is a `PurePosixPath` of the host, which cannot reach a file by itself."""

import sys
from collections.abc import Iterator
from pathlib import PurePosixPath

from dagdocs.evaluator.gate import allow, plain, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import Computed, Native
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import each_of, exports, nothing, send, unknowable
from dagdocs.libraries.system import disk, environment
from dagdocs.libraries.system.streams import open_file


def _glob(vm: Machine, self: Value, pattern: Value) -> Iterator[PurePosixPath]:
    parts = [part for part in disk.path_text(vm, pattern).split("/") if part != "."]
    if parts[-1] == "**" and sys.version_info < (3, 13):
        parts.append("")
    found = disk.matches(vm, disk.path_text(vm, self), parts, dotfiles=True)
    return iter([PurePosixPath(path) for path in dict.fromkeys(found)])


def _walk(vm: Machine, self: Value, top_down: bool = True, **options: Value) -> Iterator[Value]:
    return ((PurePosixPath(folder), *rest) for folder, *rest in disk.walk(vm, self, top_down))


def _resolve(vm: Machine, self: Value, strict: bool = False) -> PurePosixPath:
    return PurePosixPath(vm.files.normalised(disk.path_text(vm, self)))


PATH = allow(
    PurePosixPath,
    """anchor as_posix as_uri drive full_match is_absolute is_relative_to joinpath match name parent parts relative_to
    root stem suffix suffixes with_name with_stem with_suffix""",
    parents=Computed(pure(lambda path: tuple(path.parents), "parents")),
    cwd=Native(lambda vm: PurePosixPath(vm.files.cwd), "cwd"),
    home=Native(lambda vm: PurePosixPath(environment.expand_user(vm, "~")), "home"),
    expanduser=lambda vm, self: PurePosixPath(plain(vm, environment.expand_user(vm, self))),
    absolute=lambda vm, self: PurePosixPath(vm.files.cwd, plain(vm, self)),
    resolve=_resolve,
    exists=disk.exists,
    is_file=disk.is_file,
    is_dir=disk.is_folder,
    iterdir=lambda vm, self: iter([plain(vm, self) / name for name in disk.names(vm, self)]),
    glob=_glob,
    rglob=lambda vm, self, pattern: _glob(vm, self, f"**/{disk.path_text(vm, pattern)}"),
    walk=_walk,
    open=open_file,
    read_bytes=disk.read,
    read_text=lambda vm, self, /, *args, **kwargs: send(vm, open_file(vm, self, "r", -1, *args, **kwargs), "read"),
    mkdir=disk.make_folder,
    chmod=nothing,
    **each_of("rename replace rmdir symlink_to touch unlink write_bytes write_text", disk.write),
    **each_of("group is_symlink lstat owner readlink samefile stat", unknowable("it depends on the file system")),
)
PATH.name = "Path"

MEMBERS = exports("pathlib", each_of("Path PosixPath PurePath PurePosixPath", PATH))
