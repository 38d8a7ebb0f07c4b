"""What `prefect.context` holds while a file is imported."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Undecided, Unknown, Value

if TYPE_CHECKING:
    from dagdocs.frameworks.prefect.v1.blocks import Block
    from dagdocs.frameworks.prefect.v1.flows import Flow


class Context:
    def __init__(self) -> None:
        self.flows: list[Flow] = []  # those that the scanned file makes
        self.flow: Flow | None = None
        self.case: Block | None = None
        self.resource: Block | None = None
        self.unseen_call: Unknown | None = None  # the latest one outside a flow: it may have opened one

    @contextmanager
    def changed(self, **values: Value) -> Iterator[None]:
        before = {name: getattr(self, name) for name in values}
        vars(self).update(values)
        try:
            yield
        finally:
            vars(self).update(before)


def context(vm: Machine) -> Context:
    return vm.once(Context, Context)


def active_flow(vm: Machine, given: Value = None) -> Flow:
    """The flow that a call names, or else the one whose block is open."""
    state = context(vm)
    flow: Flow | Unknown | None = state.flow if given is None else given
    if flow is None:
        flow = state.unseen_call
    if isinstance(flow, Unknown):
        raise Undecided(flow)
    if flow is None:
        raise vm.error(ValueError, "Could not infer an active Flow context: a task is used outside `with Flow(...)`")
    return flow
