"""`with tags(...)`."""

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.host_classes import exposed
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value


def open_blocks(vm: Machine) -> list[tuple[Value, ...]]:
    """The tags of each block that is open."""
    return vm.once(Tags, list)


def current_tags(vm: Machine) -> tuple[Value, ...]:
    return tuple(tag for block in open_blocks(vm) for tag in block)


class Tags(Instance):
    guest_name = "tags"

    @exposed("__init__")
    def configure(self, *tags: Value) -> None:
        self.attrs["tags"] = tags

    @exposed("__enter__")
    def enter(self) -> None:
        open_blocks(self.vm).append(self.attrs["tags"])

    @exposed("__exit__")
    def leave(self, *error: Value) -> None:
        open_blocks(self.vm).pop()
