"""What a class takes, once all the `__init__` methods of its bases are followed."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from dagdocs.frameworks.airflow.table.choice import Choice, Found
from dagdocs.frameworks.airflow.table.stored import ANY, Init

BASE_OPERATOR = "BaseOperator"


class Signature(Struct, frozen=True):
    """Of several releases: what any takes or renders, what all require, and the other facts of the likeliest."""

    path: str  # where it is defined
    classes: tuple[str, ...]  # its name, and those of its bases
    bases: tuple[str, ...]  # the paths of those that it names itself
    positional: tuple[str, ...]
    parameters: frozenset[str]  # which `default_args`, `partial` and `expand` can fill
    keywords: frozenset[str]  # those, and what it reads from `**kwargs`
    takers: Mapping[str, str]  # for a parameter that no other `__init__` touches on its way: the class that takes it
    is_open: bool  # it may take any other keyword
    required: frozenset[str]
    connections: Mapping[str, str]  # the parameters that name a connection by default
    connection_parameter: str | None  # a hook's main one, which a first positional argument may fill too
    connection_type: str | None
    template_fields: tuple[str, ...]  # `ANY` among them says that there may be others
    template_ext: tuple[str, ...]
    renames: tuple[tuple[str, str], ...]  # a parameter, and a template field of another name that it fills
    shown_name: str | None  # `custom_operator_name`
    deprecated: bool
    is_whole: bool  # all its bases are in the table
    packages: frozenset[str] = frozenset()  # that define it and its bases

    @property
    def name(self) -> str:
        return self.classes[0]

    @property
    def is_operator(self) -> bool:
        return BASE_OPERATOR in self.classes


def signature_in(choice: Choice, cls: Found) -> Signature:
    lineage = choice.lineage(cls)
    classes = tuple(each.path.rpartition(".")[2] for each in lineage)
    chain, is_open = _chain(lineage)
    parameters = frozenset(name for each in lineage for name in _init_of(each).parameters)
    required, connections = _unsupplied(chain)
    resolved = {name: text for name, default in connections.items() if (text := choice.text(default))}
    main = choice.constant(cls, "conn_name_attr")
    if main and is_open and main not in parameters and (default := choice.constant(cls, "default_conn_name")):
        resolved[main] = default  # database hooks look for it in `**kwargs`
    fields = choice.listed(cls, "template_fields")
    return Signature(
        path=cls.path,
        classes=classes,
        bases=cls.definition.bases if cls.definition else (),
        positional=chain[0].parameters[: chain[0].positional] if chain else (),
        parameters=parameters,
        keywords=parameters.union(*(init.reads for init in chain)),
        takers=_takers(lineage, chain),
        is_open=is_open,
        required=required,
        connections=resolved,
        connection_parameter=main,
        connection_type=choice.constant(cls, "conn_type"),
        template_fields=tuple(fields),
        template_ext=tuple(choice.listed(cls, "template_ext")),
        renames=tuple(pair for init in chain for pair in init.renames if pair[1] in fields),
        shown_name=choice.constant(cls, "custom_operator_name"),
        deprecated=cls.deprecated,
        is_whole=all(each.definition for each in lineage),
    )


def _init_of(cls: Found) -> Init:
    return (cls.definition and cls.definition.init) or Init()


def _chain(lineage: Sequence[Found]) -> tuple[list[Init], bool]:
    """The `__init__` methods that a keyword is seen to pass through, and whether the last may take any."""
    chain = []
    for cls in lineage:
        if cls.definition is None:
            break
        if init := cls.definition.init:
            chain.append(init)
            if not init.forwards:  # `BaseOperator` refuses what is left in its `**kwargs`
                return chain, init.rest and not cls.path.endswith(f".{BASE_OPERATOR}")
    return chain, True


def _takers(lineage: Sequence[Found], chain: Sequence[Init]) -> dict[str, str]:
    names = [cls.path.rpartition(".")[2] for cls in lineage if cls.definition and cls.definition.init]
    inits = list(zip(names, chain, strict=False))
    uses = {(name, cls) for cls, init in inits for name in (*init.parameters, *init.reads, *init.supplies)}
    users = Counter(name for name, _ in uses)
    return {name: cls for cls, init in inits for name in init.parameters if users[name] == 1}


def _unsupplied(chain: Sequence[Init]) -> tuple[frozenset[str], dict[str, str]]:
    """The required parameters and the default connections that no subclass in the chain takes care of."""
    required: set[str] = set()
    connections: dict[str, str] = {}
    supplied: set[str] = set()
    for init in chain:
        required.update(name for name in init.required if supplied.isdisjoint((name, ANY)))
        connections.update((name, text) for name, text in init.connections if name not in supplied)
        supplied.update(init.parameters, init.supplies)
    return frozenset(required), connections


def agreed(signatures: Sequence[Signature]) -> Signature:
    return replace(
        signatures[0],
        parameters=frozenset().union(*(each.parameters for each in signatures)),
        keywords=frozenset().union(*(each.keywords for each in signatures)),
        takers={
            name: taker
            for name, taker in signatures[0].takers.items()
            if all(each.takers.get(name) == taker for each in signatures if name in each.parameters)
        },
        is_open=any(each.is_open for each in signatures),
        required=frozenset.intersection(*(each.required for each in signatures)),
        template_fields=tuple(dict.fromkeys(name for each in signatures for name in each.template_fields)),
        template_ext=tuple(dict.fromkeys(name for each in signatures for name in each.template_ext)),
        renames=tuple(dict.fromkeys(pair for each in signatures for pair in each.renames)),
        deprecated=all(each.deprecated for each in signatures),
        packages=frozenset().union(*(each.packages for each in signatures)),
    )
