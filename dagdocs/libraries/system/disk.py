"""Questions about files, as `os`, `glob`, `pathlib` and `open` all ask them."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath
from typing import TypeVar

from dagdocs.evaluator.containers import in_some_order
from dagdocs.evaluator.gate import plain
from dagdocs.evaluator.machine import Machine, Raised
from dagdocs.evaluator.values import Undecided, Value
from dagdocs.libraries.kit import give_up
from dagdocs.sources import Kind

T = TypeVar("T")


def path_text(vm: Machine, path: Value) -> str:
    path = plain(vm, path)
    if isinstance(path, str | PurePosixPath):
        return str(path)
    if isinstance(path, bytes | int):
        give_up(vm, "paths that are not text")
    raise vm.error(TypeError, f"expected str, bytes or os.PathLike object, not {type(path).__name__}")


def _written(vm: Machine) -> set[str]:
    return vm.once(_written, set)


def write(vm: Machine, path: Value, /, *args: Value, **kwargs: Value) -> None:
    """Stands for any change to a path: nothing happens, but what is there is no longer known."""
    _written(vm).add(vm.files.normalised(path_text(vm, path)))


def _untouched(vm: Machine, path: Value, listing: bool = False) -> str:
    text = path_text(vm, path)
    if written := _written(vm):
        full = vm.files.normalised(text)
        if any(f"{full}/".startswith(f"{w}/") or (listing and posixpath.dirname(w) == full) for w in written):
            raise Undecided(vm.unknown("the code changes a file that it then reads", kind="runtime"))
    return text


def make_folder(vm: Machine, path: Value, /, *args: Value, **kwargs: Value) -> None:
    if look_up(vm, path) is None:
        write(vm, path)


def _assume_absent(vm: Machine) -> None:
    """A deployment may generate the file. The line stands for the paths, which may be many, or hold a hidden value."""
    vm.assume(
        f"What `{vm.place.file}` looks for on line {vm.place.line} is not in the repository, and is taken to be absent."
    )


def _opened(vm: Machine, how: Callable[[Machine, str], T], path: str) -> T:
    try:
        return how(vm, path)
    except Raised:  # only inside a `try`
        _assume_absent(vm)
        raise


def read(vm: Machine, path: Value) -> bytes:
    return _opened(vm, vm.files.read, _untouched(vm, path))


def names(vm: Machine, path: Value = ".") -> list[str]:
    found = _opened(vm, vm.files.names, _untouched(vm, path, listing=True))
    vm.charge(len(found) // 10)
    return in_some_order(vm, list(found), "a folder's listing")


def look_up(vm: Machine, path: Value) -> Kind | None:
    """For a caller that does not take an absent file to be absent from the deployment."""
    text = _untouched(vm, path)
    return vm.files.kind(vm, text) if text else None


def kind(vm: Machine, path: Value) -> Kind | None:
    if (found := look_up(vm, path)) is None:
        _assume_absent(vm)
    return found


def exists(vm: Machine, path: Value) -> bool:
    return kind(vm, path) is not None


def is_file(vm: Machine, path: Value) -> bool:
    return kind(vm, path) == "file"


def is_folder(vm: Machine, path: Value) -> bool:
    return kind(vm, path) == "folder"


def can_enter(vm: Machine, path: str) -> bool:
    """Whether a search goes into an entry of a listing. It steps over what is withheld."""
    found = vm.files.locate(vm, path)
    entry = vm.files.sources.kind(found)
    if entry is None and "." not in posixpath.basename(found) and (reason := vm.files.sources.withheld(found)):
        vm.assume(f"`{found}` is not searched for files, because {reason}.")
    return entry == "folder"


def matches(vm: Machine, folder: str, parts: Sequence[str], *, dotfiles: bool, recursive: bool = True) -> Iterator[str]:
    """The paths below `folder` that fit the parts of a pattern. A last part that is empty asks for folders."""
    part, rest = parts[0], parts[1:]
    if not any(wildcard in part for wildcard in "*?["):
        path = posixpath.join(folder, part)
        if rest:
            yield from matches(vm, path, rest, dotfiles=dotfiles, recursive=recursive)
        elif exists(vm, path) if part else is_folder(vm, path):
            yield path
        return
    listed = names(vm, folder or ".") if is_folder(vm, folder or ".") else []
    visible = [name for name in listed if dotfiles or part[0] == "." or name[0] != "."]
    deep = recursive and part == "**"
    if deep and rest:
        yield from matches(vm, folder, rest, dotfiles=dotfiles)
    for path in (posixpath.join(folder, name) for name in visible if fnmatchcase(name, part)):
        if not rest:
            yield path
        if (rest or deep) and can_enter(vm, path):
            yield from matches(vm, path, parts if deep else rest, dotfiles=dotfiles, recursive=recursive)


def walk(vm: Machine, top: Value, topdown: bool = True, *args: Value, **options: Value) -> Iterator[Value]:
    """`os.walk`. What cannot be known fails here, not in the middle of the caller's loop."""

    def below(folder: str) -> Iterator[Value]:
        listed = names(vm, folder)
        folders = [name for name in listed if can_enter(vm, posixpath.join(folder, name))]
        row = (folder, folders, [name for name in listed if name not in folders])
        if topdown:
            yield row
        for name in folders:  # the caller may have pruned them
            yield from below(posixpath.join(folder, plain(vm, name)))
        if not topdown:
            yield row

    return below(path_text(vm, top)) if is_folder(vm, top) else iter(())
