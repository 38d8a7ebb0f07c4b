"""The machine while it runs a task's body: it notes unseen calls, and afterwards undoes every change."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from functools import lru_cache
from logging import Logger
from typing import Any, ClassVar

from dagdocs.evaluator.branches import Arm, Choice, Guard, if_present
from dagdocs.evaluator.containers import any_items, items_of, sure
from dagdocs.evaluator.exceptions import instance_of
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.inputs import Inputs, Section
from dagdocs.evaluator.limits import Limit
from dagdocs.evaluator.machine import NEXT, Library, Machine, Raised
from dagdocs.evaluator.objects import Args, Keywords, Method, call
from dagdocs.evaluator.scopes import Module, Scope
from dagdocs.evaluator.unseen_decorators import UnseenWrapper
from dagdocs.evaluator.values import (
    MISSING,
    REST,
    Cause,
    Namespace,
    Text,
    Undecided,
    Unknown,
    UnseenCall,
    Value,
    options,
)
from dagdocs.extract.bodies import semantics
from dagdocs.extract.bodies.calling import run_time_value
from dagdocs.extract.bodies.notes import Notes
from dagdocs.extract.data import packages, rules
from dagdocs.extract.data.names import is_object
from dagdocs.extract.sql import is_surely_sql
from dagdocs.libraries.functions import Wrapper
from dagdocs.model import Observation, ObservationKind, Place
from dagdocs.sources.recording import Recorder, opened

# A framework's say on a body's call of anything but a method or one of the repository's functions.
# It gives the result, or MISSING to let the call be made as usual.
Hook = Callable[["BodyMachine", Value, Args, Keywords], Value]
_RUNNERS = {"Process", "Thread", "imap", "imap_unordered", "map", "submit", "to_thread"}
_ON_TEXTS = {*dir(str), *dir(list), *dir(set), *dir(dict), *dir(Logger), "write"}  # these methods run no query
_STEPS_OF_A_CALL = 5
STEPS_OF_A_LOAN = 5000  # see `BodyMachine.run_out`


class BodyMachine(Machine):
    statements: ClassVar[dict[type, Any]] = semantics.STATEMENTS
    expressions: ClassVar[dict[type, Any]] = semantics.EXPRESSIONS
    repeated_turns = 0

    def __init__(self, imported: Machine, notes: Notes, follows_defaults: bool) -> None:
        files = copy(imported.files)
        files.sources = self.opened = Recorder(files.sources)
        libraries = [_Watcher(self, imported.libraries)]
        super().__init__(imported.file, files, _RunInputs(self, imported.inputs), imported.importer, libraries)
        self._kept = imported._kept
        self.imported, self.notes, self.follows_defaults = imported, notes, follows_defaults
        self.hook: Hook | None = None
        # Under a guard, no test settles an unknown for good.
        self.guard = self.root = Guard(Choice(self.cause("the task runs", kind="runtime"), [None]), 0, None)
        self.journal = Arm(self.root, NEXT)
        self.has_maybes, self.guessed_names = imported.has_maybes, imported.guessed_names
        self.context: dict[str, Value] = {}  # what the framework hands to the task
        self.expected: list[Value] = []  # the exceptions that the open `try` blocks catch
        self.deliberate: set[Raised] = set()  # from a `raise` or an `assert`
        self.unknown_calls = 0
        self.patience: semantics.Patience | None = None
        self.given_up: set[ast.Call] = set()
        self.set_in_loops: set[str] = set()
        self.reserve = 0  # the steps that it may still borrow
        self.named_at: int | None = None  # the steps that were left when a call last named new data

    def run(self, start: Callable[[BodyMachine], object], steps: int, reserve: int) -> int:
        """Gives the number of steps that it took, without those from the reserve."""
        self.steps, self.reserve = steps, reserve
        with self._in_place_of_the_import() as vm:
            try:
                start(vm)
            except Raised as error:
                self._ended_by(error)
            except (Limit, RecursionError, MemoryError):
                place = self.stopped_at.place if self.stopped_at else None
                self.notes.gap("limit", "its code does too much to be followed to the end", place)
            except (Undecided, Exception) as error:
                self.add_doubt(self.excuse(error, "the start of the task"))
        for site, cause in self.doubts:
            self.notes.gap("unknown", f"part of its code was not followed, because {cause.reason}", site.place)
        for site, cause in self.load_risks:
            self.notes.gap("absent" if cause.kind == "absent" else "unknown", cause.reason, site.place)
        self.notes.files.update(opened(self.opened.answers, "read"))
        self.notes.assumptions = tuple(self.assumptions)
        return steps if self.reserve < reserve else steps - max(self.steps, 0)

    def run_out(self) -> None:
        """A body that still names new data when its steps end, as a loop over tables does, borrows some more."""
        if self.reserve > 0 and self.named_at is not None and self.named_at < STEPS_OF_A_LOAN:
            self.reserve -= STEPS_OF_A_LOAN
            self.steps += STEPS_OF_A_LOAN
            self.named_at = None
            if self.patience:
                self.patience = self.patience._replace(floor=self.patience.floor + STEPS_OF_A_LOAN)
        if self.steps < 0:
            super().run_out()

    @contextmanager
    def _in_place_of_the_import(self) -> Iterator[BodyMachine]:
        """The import's objects hold on to their machine, so that one takes this one's class and state for a while."""
        vm: Any = self.imported
        before = type(vm), vars(vm)
        vm.__class__, vm.__dict__ = BodyMachine, vars(self)
        for table in vars(self.importer).values():  # the next task imports its modules anew
            if isinstance(table, dict | list):
                self.touch(table)
        try:
            yield vm
        finally:
            self.journal.undo()
            vm.__class__, vm.__dict__ = before

    def _ended_by(self, error: Raised) -> None:
        if error in self.deliberate:
            self.notes.gap("unknown", "its code was followed only as far as a `raise`", error.site.place)
        else:
            self.mistake(error)

    def touch(self, container: Value) -> None:
        self.journal.remember(container)
        super().touch(container)

    def keep_packages(self) -> None:
        """Call before an import, which adds the module to its package."""
        for module in self.importer.modules.values():
            if type(module) is Module and module.folders:
                self.journal.remember(module.scope.names)

    def mistake(self, error: Raised) -> Cause:
        """Note an error that the code does not raise on purpose. It may as well be dagdocs' own."""
        reason = f"a statement seems to raise `{instance_of(self, error).name}`"
        cause = error.uncertainty or Cause(reason, error.site.place, kind="mistake")
        self.doubts.append((error.site, cause))
        return cause

    def observe(self, kind: ObservationKind, text: str, place: Place | None = None) -> None:
        self.notes.observations[Observation(kind, text, place or self.place, bool(self.expected))] = None

    def at_run_time(self, label: str, default: Value = None) -> Value:
        """A value that a run decides. A default that may well be a name is followed on the second evaluation."""
        if type(default) in (str, list, tuple, dict) and len(default):
            self.notes.met_default = True
            if self.follows_defaults:
                return default
        return run_time_value(self, label)

    def hand_over(self, name: str, args: Args, kwargs: Keywords) -> None:
        """A library is taken to call the functions that it is given, as a pool of threads does."""
        for function in (*args, *kwargs.values()):
            is_of_a_library = name in _RUNNERS and type(function) is Unknown and rules.of_call(function.dotted or "")
            if not (is_of_a_library or isinstance(function, (Function, Method, Wrapper, UnseenWrapper))):
                continue
            anything = any_items(self, self.at_run_time("item"))
            rows: Sequence[Args] = [[anything]]
            named = {REST: anything}
            if name in ("submit", "to_thread") and args and function is args[0]:
                rows, named = [args[1:]], kwargs
            elif name in ("map", "imap", "imap_unordered") and len(args) == 2:
                rows, named = [[sure(item)] for item in items_of(self, args[1])], {}
            elif isinstance(kwargs.get("args"), tuple | list):
                rows, named = [kwargs["args"]], kwargs["kwargs"] if type(kwargs.get("kwargs")) is dict else {}
            for row in rows:
                with suppress(Raised):
                    if_present(self, anything, lambda: call(self, function, row, dict(named)))  # noqa: B023

    def before_any_turn(self, loop: ast.For | ast.While, scope: Scope) -> None:
        """A counter or flag that the loop sets may have any value by then."""
        self.set_in_loops.update(_set_in(loop))
        for name in _set_in(loop):
            if name in scope.names and all(type(each) in (bool, int, float) for each in options(scope.names[name])):
                scope.bind(self, name, self.at_run_time(name))

    def undefined(self, name: str) -> Unknown:
        """An earlier turn of a loop may have set it."""
        is_in_a_branch = bool(self.arms) and not self.arms[-1].guard.choice.loop
        return self.at_run_time(name) if is_in_a_branch and name in self.set_in_loops else super().undefined(name)

    def item_of(self, items: Unknown) -> Unknown:
        """An object of a listing stands for all that are listed."""
        item = super().item_of(items)
        rule = rules.of_call(items.call.path) if items.call and items.dotted == f"{items.call.path}()" else None
        if rule and rule.reads and rule.text:
            item.dotted, item.call = items.dotted, items.call
        return item

    def finish(self, result: Value) -> Value:
        """A generator does its work only as its items are drawn."""
        return items_of(self, result) if isinstance(result, Iterator) else result


class _RunInputs(Inputs):
    def __init__(self, vm: BodyMachine, imported: Inputs) -> None:
        vars(self).update(vars(imported), defaulted={}, variables_read={}, lacking=[], distrusted=frozenset())
        self.vm = vm

    def get(self, vm: Machine, section: Section, name: Value, default: Value = MISSING) -> Value:
        if section == "variables":
            self.vm.notes.use("variables", name, vm.place)
        self.vm.unknown_calls += 1
        if isinstance(name, Unknown):
            return name.derive()
        if section == "env":
            self.vm.notes.env.add(str(name))
        if name in self.declared[section]:
            return self.declared[section][name]
        value = self.vm.at_run_time(f"{'env' if section == 'env' else 'var'}.{name}", default)
        if value is default:
            self._use_default(vm, f"{section}.{name}", default)
        return value

    def part_of(self, whole: Unknown, key: str) -> Unknown:
        """A key of a Variable keeps that name through the variables that it passes."""
        part = Unknown(whole.cause, f"{whole.label}.{key}")
        part.named = whole.label.startswith("var.") or whole.cause.kind == "variables"
        return part


class _Watcher(Library):
    """Stands in front of the import's libraries, whose judgement of unseen calls is only about graphs."""

    def __init__(self, vm: BodyMachine, libraries: Sequence[Library]) -> None:
        self.vm = vm
        self.libraries = libraries

    def resolve(self, vm: Machine, dotted: str) -> Value:
        return _first(library.resolve(vm, dotted) for library in self.libraries)

    def covers(self, package: str) -> bool:
        return any(library.covers(package) for library in self.libraries)

    def base_class(self, vm: Machine, base: Unknown, name: str, members: Namespace) -> Value:
        return _first(library.base_class(vm, base, name, members) for library in self.libraries)

    def check_import(self, vm: Machine, module: str, names: Sequence[str]) -> None:
        for library in self.libraries:
            library.check_import(vm, module, names)

    def wrapped_call(self, vm: Machine, decorator: Unknown) -> None:
        self._note_package(decorator)

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: Keywords) -> Value:
        """A method of a value from the run has no import path, so it goes by the name of that value."""
        vm.charge(_STEPS_OF_A_CALL)
        self.vm.unknown_calls += 1
        path = callee.dotted or callee.label
        name = path.rpartition(".")[2]
        result = Unknown(callee.cause, callee.label, f"{path}()")
        result.call = UnseenCall(path, tuple(args), kwargs, callee.call)
        if name[:1].isupper() and not name.isupper():  # by convention a class
            result.present = result.truthy = True
        for kind, key in self.vm.notes.idioms.in_call(path, args, kwargs):
            if kind == "variables" and type(key) is str:
                result.label, result.named = f"var.{key}", True
        known = self.vm.notes.distinct_calls
        self.vm.notes.call(result.call, vm.place)
        if self.vm.notes.distinct_calls > known:
            self.vm.named_at = vm.steps
        rule = rules.of_call(path)
        if not result.truthy and (not rule or packages.runs_jobs(path)):
            self._note_package(callee)
        has_no_class = not (callee.dotted and callee.cause.member) and not rule
        if has_no_class and (rules.is_telling(name) or (name not in _ON_TEXTS and _is_given_data(args, kwargs))):
            reason = f"it calls `{name}` on an object that is only known at run time"
            self.vm.notes.gap("unknown", reason, vm.place)
        if callee.cause.kind == "runtime" and (name == path or name.endswith("()")):
            self.vm.notes.gap("unknown", "it calls a function that is only known at run time", vm.place)
        vm.hand_over(name, args, kwargs)
        return result

    def _note_package(self, callee: Unknown) -> None:
        """The path of a result's method may start at a variable, so the cause knows the package best."""
        path = callee.cause.member or callee.dotted or ""
        package = path.partition(".")[0]
        is_unfollowed = packages.runs_jobs(path) or (callee.cause.kind == "unseen" and not packages.is_covered(package))
        if store := packages.store_of(path):
            self.vm.notes.gap("unseen", f"dagdocs does not list the data that it keeps with `{store}`", self.vm.place)
        elif callee.dotted and is_unfollowed:
            self.vm.notes.gap(
                "unseen", f"it calls the library `{package}`, which dagdocs does not follow", self.vm.place
            )


def _is_given_data(args: Args, kwargs: Keywords) -> bool:
    """Whether the first argument is a query or an object's URI."""
    first = args[0] if args else kwargs.get("sql")
    text = first.text if type(first) is Text else first
    return type(text) is str and (is_object(text) or is_surely_sql(text))


@lru_cache(4096)
def _set_in(loop: ast.For | ast.While) -> list[str]:
    names = (part for part in ast.walk(loop) if isinstance(part, ast.Name))
    return sorted({name.id for name in names if isinstance(name.ctx, ast.Store)})


def _first(answers: Iterator[Value]) -> Value:
    return next((answer for answer in answers if answer is not MISSING), MISSING)
