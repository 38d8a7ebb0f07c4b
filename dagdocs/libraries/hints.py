"""`typing` and `abc`. Hints are classes that remember their arguments."""

from collections import abc

from dagdocs.evaluator.builtin_types import make_mapping
from dagdocs.evaluator.classes import Class
from dagdocs.evaluator.functions import Function
from dagdocs.evaluator.gate import TYPES
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import TYPE
from dagdocs.evaluator.objects import Native, bind, call
from dagdocs.evaluator.values import MISSING, Value
from dagdocs.libraries.kit import Model, PerFile, each_of, exports, itself, marker, transparent

FORMS = {
    name: marker(name)
    for name in """Annotated Any AnyStr BinaryIO ClassVar Concatenate Final Generic IO Literal LiteralString Never
    NoReturn NotRequired Optional Protocol ReadOnly Required Self TextIO TypeAlias TypeGuard Union Unpack""".split()
}
_BUILT_IN = {"Dict": dict, "FrozenSet": frozenset, "List": list, "Set": set, "Text": str, "Tuple": tuple, "Type": type}
_ELSEWHERE = {
    **{name: f"collections.abc.{name}" for name in abc.__all__ if name != "Set"},
    **{name: f"collections.{name}" for name in ("ChainMap", "Counter", "OrderedDict")},
    "AbstractSet": "collections.abc.Set",
    "DefaultDict": "collections.defaultdict",
    "Deque": "collections.deque",
    "Pattern": "re.Pattern",
    "Match": "re.Match",
}


def _same_as(dotted: str) -> PerFile:
    return PerFile(lambda vm: vm.external(dotted))


def _functional_form(vm: Machine, /, *args: Value, **kwargs: Value) -> Value:
    return TYPES[dict]


TYPED_DICT = marker(
    "TypedDict",
    make=Native(_functional_form),
    __new__=Native(lambda vm, cls, /, *args, **kwargs: make_mapping(vm, *args, **kwargs), "__new__"),
)
_IS_ABSTRACT = "__isabstractmethod__"
ABC_META = Model("ABCMeta", TYPE, whole=True, register=lambda vm, cls, subclass: subclass)


def _abstract(vm: Machine, function: Value) -> Value:
    if isinstance(function, Function):
        function.assign(vm, _IS_ABSTRACT, True)
    return function


def _new_concrete(vm: Machine, cls: Class, /, *args: Value, **kwargs: Value) -> Value:
    """A base that cannot be seen may have the methods that seem to be missing."""
    for name in (name for base in cls.mro for name in base.members if cls.unseen is None and not base.library):
        if isinstance(member := cls.lookup(name), Function) and member.attrs.get(_IS_ABSTRACT) is True:
            vm.complain(TypeError, f"the class '{cls.name}' does not define the abstract method '{name}'")
    return call(vm, bind(vm, cls.lookup("__new__", cls.mro.index(_ABC) + 1), MISSING, cls), [cls, *args], kwargs)


_ABC = marker("ABC", __new__=Native(_new_concrete, "__new__"))


def _wrapping(name: str) -> Value:
    return lambda vm, function: call(vm, vm.external(f"builtins.{name}"), [function])


MEMBERS = {
    **exports(
        "typing typing_extensions",
        FORMS
        | {name: TYPES[host] for name, host in _BUILT_IN.items()}
        | {name: _same_as(dotted) for name, dotted in _ELSEWHERE.items()}
        | each_of("ParamSpec TypeVar TypeVarTuple", lambda vm, /, *args, **kwargs: FORMS["Any"])
        | each_of("assert_type final no_type_check overload override reveal_type runtime_checkable", itself)
        | each_of("dataclass_transform deprecated", transparent),
        TYPE_CHECKING=False,
        TypedDict=TYPED_DICT,
        cast=lambda vm, typ, val: val,
        NewType=lambda vm, name, tp: Native(itself, name),
    ),
    **exports(
        "abc",
        {f"abstract{name}": _wrapping(name) for name in ("classmethod", "property", "staticmethod")},
        ABC=_ABC,
        ABCMeta=ABC_META,
        abstractmethod=_abstract,
    ),
}
