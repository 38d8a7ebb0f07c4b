"""The state of one file's evaluation, which every other module of the evaluator works on."""

from __future__ import annotations

import ast
import logging
from ast import Constant, Name
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

from msgspec import Struct

from dagdocs.evaluator.limits import MAX_STEPS, MAX_UNCERTAIN_TURNS, Limit
from dagdocs.evaluator.values import MISSING, Cause, CauseKind, Maybe, Namespace, Undecided, Unknown, Value
from dagdocs.model import Place

if TYPE_CHECKING:
    from dagdocs.evaluator.branches import Arm, Guard
    from dagdocs.evaluator.files import Files
    from dagdocs.evaluator.imports import Importer
    from dagdocs.evaluator.inputs import Inputs
    from dagdocs.evaluator.scopes import Scope

T = TypeVar("T")
log = logging.getLogger(__name__)

# How a statement ends, from the nearest exit to the farthest.
NEXT, CONTINUE, BREAK, RETURN = range(4)


class Library:
    """A model of code that is not in the repository. Each hook answers MISSING to pass."""

    def start(self, vm: Machine) -> None:
        """Called before the file runs."""

    def resolve(self, vm: Machine, dotted: str) -> Value:
        """The member with this full name."""
        return MISSING

    def covers(self, package: str) -> bool:
        """Whether it stands for a package even where that is installed."""
        return False

    def intercept(self, vm: Machine, callee: Unknown, args: Sequence[Value], kwargs: dict[str, Value]) -> Value:
        """The result of calling something unknown."""
        return MISSING

    def combine(self, vm: Machine, operator: str, left: Value, right: Value, unknown: Unknown) -> Value:
        """The result of a binary operation with an unknown, such as `rshift`."""
        return MISSING

    def discarded(self, vm: Machine, result: Unknown) -> None:
        """Take note of an unknown call that is made for its effect alone."""

    def wrapped_call(self, vm: Machine, decorator: Unknown) -> None:
        """Take note of a call of a function whose decorator is unknown."""

    def base_class(self, vm: Machine, base: Unknown, name: str, members: Namespace) -> Value:
        """The class that stands for an unknown base of the class `name`."""
        return MISSING

    def value_maker(self, vm: Machine, callee: Value) -> Value:
        """If a call only makes a value: a key of all else on which it depends, which changes if it reports anything."""
        return MISSING

    def check_import(self, vm: Machine, module: str, names: Sequence[str]) -> None:
        """Raise if the module, or a name that is imported from it, is known not to exist."""


class Frame:
    """A running module or function."""

    __slots__ = ("arms", "caller", "cause", "depth", "file", "line", "returns")

    def __init__(self, file: str, line: int, caller: Frame | None) -> None:
        self.file = file
        self.line = line
        self.caller = caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.arms = 0  # how many were open when it started
        self.returns: list[Value] = []
        self.cause: Cause | None = None  # why it is not known which `return` is taken


class CallSite(Struct, eq=False):
    """Where something happened, and the line of the scanned file that led there."""

    place: Place
    line: int


class Guess(NamedTuple):
    """Something that the evaluation took to be so. `guesses.py` finds out whether a graph depends on it."""

    site: CallSite
    cause: Cause
    partial: bool  # it is not even likely, so a graph that depends on it is partial


class Raised(BaseException):
    """An exception of the evaluated code: its instance, or a built-in type and a message."""

    def __init__(self, site: CallSite, value: Value, message: str = "", uncertainty: Cause | None = None) -> None:
        self.site = site
        self.value = value
        self.message = message
        self.uncertainty = uncertainty  # set if a deployment might not raise it
        self.public = False  # dagdocs wrote the message, and it holds names but no values


class Machine:
    expressions: ClassVar[dict[type, Callable[[Machine, Any, Scope], Value]]] = {}
    statements: ClassVar[dict[type, Callable[[Machine, Any, Scope], int | None]]] = {}
    repeated_turns: ClassVar[int] = MAX_UNCERTAIN_TURNS  # those of a loop that has no items, as `while True`

    def __init__(self, file: str, files: Files, inputs: Inputs, importer: Importer, libraries: Sequence[Library]):
        self.file = file
        self.files = files
        self.inputs = inputs
        self.importer = importer
        self.libraries = libraries
        self.frame = Frame(file, 1, None)
        self.steps = MAX_STEPS
        self.stopped_at: CallSite | None = None  # where a budget ran out

        self.arms: list[Arm] = []
        self.guard: Guard | None = None  # the innermost unknown condition
        self.has_maybes = False  # lets the usual file skip all searches for `Maybe`

        self.lenient = False  # go on after an uncaught exception, to show what a broken file meant
        self.catching = 0  # open `try` blocks
        self.handling: list[Raised] = []
        self.possible_errors: list[tuple[Raised, Cause]] = []  # raised under an unknown condition
        self.hazards: list[tuple[Cause, type[Exception] | None]] = []  # what may fail in the open `try` blocks, and how
        self.guesses: dict[Hashable, Guess] = {}
        self.guessed_names: frozenset[str] = frozenset()  # of the globals and arguments whose values rest on those
        self.open_dicts: dict[int, Cause] = {}  # by id, those to which unseen code may have added keys

        # What the evaluation has to report. `aside` starts each of these afresh.
        self.doubts: list[tuple[CallSite, Cause]] = []  # code that was not evaluated: any graph may lack something
        self.load_risks: list[tuple[CallSite, Cause]] = []  # may stop the file from loading, but shaped no graph
        self.io: list[tuple[CallSite, str]] = []  # calls that would reach a network or a database
        self.assumptions: dict[str, None] = {}
        self._kept: dict[object, Any] = {}

    def evaluate(self, node: ast.expr, scope: Scope) -> Value:
        if type(node) is Constant:
            return node.value
        try:
            if type(node) is Name:
                return scope.names[node.id] if node.id in scope.names else scope.look_up(self, node.id)
            return self.expressions[type(node)](self, node, scope)
        except Undecided as signal:
            return signal.unknown.derive()

    def execute(self, body: Sequence[ast.stmt], scope: Scope) -> int:
        frame, depth = self.frame, len(self.arms)
        for node in body:
            frame.line = node.lineno
            self.steps -= 1
            if self.steps < 0:
                self.run_out()
            try:
                if ending := self.statements[type(node)](self, node, scope):
                    return ending
            except Raised as error:
                if not self.forgiving:
                    return self.survivors(depth, error)
                scope.abandon(
                    self, node, error.uncertainty or Cause("the statement fails", error.site.place, kind="mistake")
                )
            except (Limit, RecursionError, MemoryError):
                self.stopped_at = self.stopped_at or self.site
                raise
            except (Undecided, Exception) as error:
                scope.abandon(self, node, self.add_doubt(self.excuse(error, "this statement")))
        return NEXT

    def survivors(self, depth: int, error: Raised) -> int:
        """Raise an error again, unless some paths left before it by a guarded exit. Then give that exit."""
        if len(self.arms) <= max(depth, self.frame.arms) or self.arms[-1].reach == NEXT:
            raise error
        return self.arms[-1].fail(self, error)

    def charge(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            self.run_out()

    def run_out(self) -> None:
        raise Limit(f"it runs for more than {MAX_STEPS:,} steps")

    @property
    def place(self) -> Place:
        return Place(self.frame.file, self.frame.line)

    @property
    def site(self) -> CallSite:
        frame = self.frame
        while frame.file != self.file and frame.caller:
            frame = frame.caller
        return CallSite(self.place, frame.line)

    def error(self, kind: type[BaseException], message: str, uncertainty: Cause | None = None) -> Raised:
        error = Raised(self.site, kind, message, uncertainty)
        error.public = True
        return error

    @property
    def forgiving(self) -> bool:
        return self.lenient and not self.catching and self.guard is None

    @contextmanager
    def trying(self) -> Iterator[None]:
        """Marks code whose exceptions may be caught."""
        self.catching += 1
        try:
            yield
        finally:
            self.catching -= 1

    @contextmanager
    def aside(self, steps: int) -> Iterator[None]:
        """Marks code that runs after the import. It has a budget of its own, and what it meets is not the file's."""
        notes = self.doubts, self.load_risks, self.io, self.assumptions
        state = self.lenient, self.frame, self.stopped_at
        variables_read = dict(self.inputs.variables_read)
        self.doubts, self.load_risks, self.io, self.assumptions = [], [], [], {}
        self.steps = steps
        try:
            yield
        finally:
            self.doubts, self.load_risks, self.io, self.assumptions = notes
            self.lenient, self.frame, self.stopped_at = state
            self.inputs.variables_read = variables_read
            self.arms, self.guard, self.steps = [], None, steps  # a spent budget leaves arms open, and no steps

    def complain(self, kind: type[BaseException], message: str) -> None:
        """Raise an error that a lenient run can simply step over."""
        if not self.forgiving:
            raise self.error(kind, message)

    def undefined(self, name: str) -> Unknown:
        self.complain(NameError, f"name '{name}' is not defined")
        return Unknown(self.cause(f"`{name}` is not defined", kind="mistake"), name)

    def unknown(
        self, reason: str, remedy: str | None = None, setting: str | None = None, *, kind: CauseKind = "unmodelled"
    ) -> Unknown:
        return Unknown(Cause(reason, self.place, remedy, setting, kind))

    def cause(self, reason: str, remedy: str | None = None, *, kind: CauseKind = "unmodelled") -> Cause:
        return Cause(reason, self.place, remedy, kind=kind)

    def maybe(self, value: Value, cause: Cause, condition: str | None = None, repeated: bool = False) -> Maybe:
        self.has_maybes = True
        if type(value) is Maybe:
            return Maybe(value.value, value.cause, value.condition, True) if repeated and not value.repeated else value
        return Maybe(value, cause, condition, repeated)

    def excuse(self, error: BaseException, what: str) -> Cause:
        """Why host code gave up: it met an unknown, or something that dagdocs does not model."""
        if isinstance(error, Undecided):
            return error.unknown.cause
        log.debug("cannot evaluate %s at %s", what, self.place, exc_info=error)
        return Cause(f"dagdocs cannot evaluate {what}", self.place)

    def hand_over(self, name: str, args: Sequence[Value], kwargs: dict[str, Value]) -> None:
        """These arguments went to a function whose work is not followed."""

    def item_of(self, items: Unknown) -> Unknown:
        return Unknown(items.cause, "item")

    def before_any_turn(self, loop: ast.For | ast.While, scope: Scope) -> None:
        """The next turn of the loop stands for any number of them."""

    def add_doubt(self, cause: Cause) -> Cause:
        """Note that code was not evaluated here, which makes every graph of the file partial."""
        self.doubts.append((self.site, cause))
        return cause

    def assume(self, sentence: str) -> None:
        self.assumptions[sentence] = None

    def follows(self, key: Hashable, cause: Cause, *, partial: bool = False) -> bool:
        """Whether to follow a guess, which is then noted. `key` names it in every evaluation of the file."""
        if key in self.inputs.distrusted:
            return False
        if key not in self.guesses:
            self.guesses[key] = Guess(self.site, cause, partial)
        return True

    def may_fail(self, cause: Cause, error: type[Exception] | None = None) -> None:
        """Note that something unknown may raise `error`, or by default anything, in a deployment."""
        if self.catching and cause.kind != "clock":
            self.hazards.append((cause, error))

    def touch(self, container: Value) -> None:
        """Call before changing a dict, list or set, so that the change can be confined to the current arm."""
        if self.arms:
            self.arms[-1].remember(container)

    def store(self, mapping: dict[Any, Value], key: Value, value: Value) -> None:
        self.touch(mapping)
        mapping[key] = value

    def once(self, key: object, make: Callable[[], T]) -> T:
        """This machine's own copy of something that evaluated code can change."""
        if key not in self._kept:
            self._kept[key] = make()
        kept: T = self._kept[key]
        return kept

    def modelled(self, dotted: str) -> Value:
        if dotted not in self._kept:
            member = MISSING
            for library in self.libraries:
                if (member := library.resolve(self, dotted)) is not MISSING:
                    break
            self._kept[dotted] = member
        return self._kept[dotted]

    def external(self, dotted: str) -> Value:
        """A module or member from outside the repository."""
        member = self.modelled(dotted)
        return self.once((dotted,), lambda: self.importer.unseen(self, dotted)) if member is MISSING else member


Handler = TypeVar("Handler", bound=Callable[..., Any])


def handles(*kinds: type[ast.AST]) -> Callable[[Handler], Handler]:
    """Register the function that evaluates these kinds of node."""

    def register(handler: Handler) -> Handler:
        for kind in kinds:
            (Machine.statements if issubclass(kind, ast.stmt) else Machine.expressions)[kind] = handler
        return handler

    return register
