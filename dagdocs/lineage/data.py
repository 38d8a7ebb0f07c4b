"""Which tasks write and read each table and object. Where two names may mean different things, they stay apart."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from dagdocs.lineage.names import ObjectName, Parts, TableName, object_name, table_name
from dagdocs.model import Dag, Data, DataKind, has_holes

_DAGS_OF_A_LOG = 3


class Access(NamedTuple):
    """A task's mention of a table or object."""

    dag: str  # `Dag.key`
    task: str
    data: Data
    writes: bool


class DataUse(Struct, eq=False):
    """A table or object, and its users."""

    kind: DataKind
    label: str  # its fullest name, and its connection where that sets it apart; unique in the catalog
    vague: bool  # its name is mostly holes, so its users may each mean something else
    writers: list[Access] = []
    readers: list[Access] = []
    # Objects overlap: a folder's readers read what is written inside it. This does not carry on to a third object.
    feeds: list["DataUse"] = []  # whose readers read what is written here; itself too, unless it is vague
    fed_by: list["DataUse"] = []

    def log_keepers(self) -> set[tuple[str, str]]:
        """The tasks that both read and write it, if enough DAGs do so that it is a shared log and links none."""
        keepers = {(each.dag, each.task) for each in self.writers} & {(each.dag, each.task) for each in self.readers}
        return keepers if len({dag for dag, _ in keepers}) >= _DAGS_OF_A_LOG else set()


class DataIndex:
    def __init__(self, dags: Iterable[Dag]) -> None:
        by_name: dict[tuple[DataKind, str], list[Access]] = defaultdict(list)
        for access in _accesses(dags):
            by_name[access.data.kind, access.data.name].append(access)
        self.uses: dict[str, DataUse] = {}  # by label
        self._found: dict[tuple[str, Data], DataUse] = {}
        self._reading: dict[DataUse, dict[str, None]] = {}
        self._writing: dict[DataUse, dict[str, None]] = {}
        self._join_tables({name: each for (kind, name), each in sorted(by_name.items()) if kind == "table"})
        self._join_objects({name: each for (kind, name), each in sorted(by_name.items()) if kind == "object"})
        self.uses = dict(sorted(self.uses.items(), key=lambda item: (item[0].casefold(), item[0])))

    def find(self, dag: str, data: Data) -> DataUse:
        """What one of the `reads` or `writes` of a DAG's tasks means."""
        return self._found[dag, data]

    def reading_dags(self, use: DataUse) -> dict[str, None]:
        """The keys of the DAGs that read what is written to it, as an ordered set."""
        if use not in self._reading:
            self._reading[use] = dict.fromkeys(sorted(each.dag for target in use.feeds for each in target.readers))
        return self._reading[use]

    def writing_dags(self, use: DataUse) -> dict[str, None]:
        if use not in self._writing:
            self._writing[use] = dict.fromkeys(sorted(each.dag for source in use.fed_by for each in source.writers))
        return self._writing[use]

    def _join_tables(self, by_name: dict[str, list[Access]]) -> None:
        names = _with_sources_placed(by_name)
        databases: dict[Parts, set[str]] = defaultdict(set)
        for name in names.values():
            if name.database:
                databases[name.rest].add(name.database)
        alike: dict[tuple[str, Parts], list[Access]] = defaultdict(list)
        for text, name in names.items():
            alike[name.database or _only(databases[name.rest]), name.rest] += by_name[text]
        for (_, rest), accesses in alike.items():
            is_bare = len(rest) == 1 and not all(names[each.data.name].database for each in accesses)
            apart = _by_connection(accesses) if is_bare or _is_copied(accesses) else {"": accesses}
            for connection, own in apart.items():
                self._add(own, names[own[0].data.name].vague, connection if len(apart) > 1 else "")

    def _join_objects(self, by_name: dict[str, list[Access]]) -> None:
        names = {text: object_name(text) for text in by_name}
        alike: dict[ObjectName, list[str]] = defaultdict(list)
        for text, name in names.items():
            alike[name.whole].append(text)
        uses: dict[ObjectName, DataUse] = {}
        for texts in alike.values():
            use = self._add([access for text in texts for access in by_name[text]], names[texts[0]].vague)
            uses.update({names[text]: use for text in texts})
        overlaps: dict[tuple[DataUse, DataUse], None] = {}
        for name, use in uses.items():
            folders = [uses[each] for each in _folders_around(name) if uses.get(each, use) is not use]
            if use.writers:
                overlaps.update({(use, folder): None for folder in folders if folder.readers})
            elif written := next((folder for folder in folders if folder.writers), None):
                overlaps[written, use] = None
        for source, target in overlaps:
            source.feeds.append(target)
            target.fed_by.append(source)

    def _add(self, accesses: list[Access], vague: bool, connection: str = "") -> DataUse:
        counts = Counter(each.data.name for each in accesses)
        kind = accesses[0].data.kind
        name = min(counts, key=lambda name: (_vagueness(kind, name), -counts[name], name))
        label = f"{name} ({connection})" if connection else name
        use = DataUse(kind, label if label not in self.uses else f"{label} ({len(self.uses)})", vague)
        if not vague:
            use.feeds, use.fed_by = [use], [use]
        self.uses[use.label] = use
        for access in accesses:
            (use.writers if access.writes else use.readers).append(access)
            self._found[access.dag, access.data] = use
        return use


def _accesses(dags: Iterable[Dag]) -> Iterator[Access]:
    for dag in dags:
        for task in dag.steps:
            for data in task.writes:
                yield Access(dag.key, task.id, data, True)
            for data in task.reads:
                yield Access(dag.key, task.id, data, False)


def _with_sources_placed(by_name: dict[str, list[Access]]) -> dict[str, TableName]:
    """The names of tables. A dbt source takes the database of its only written namesake, if either has a hole.

    dbt has its own settings, so it often spells a database differently from the task that loads it.
    """
    names = {text: table_name(text) for text in by_name}
    written: dict[Parts, set[str]] = defaultdict(set)
    for text, name in names.items():
        if name.database and any(each.writes for each in by_name[text]):
            written[name.rest].add(name.database)
    for text, name in names.items():
        database = _only(written[name.rest])
        is_source = any(each.data.via == "dbt" for each in by_name[text])
        if database and is_source and has_holes(database + name.database):
            names[text] = name._replace(database=database)
    return names


def _only(names: set[str]) -> str:
    return next(iter(names)) if len(names) == 1 else ""


def _vagueness(kind: DataKind, name: str) -> tuple[int, ...]:
    """A sort key: of several spellings of one name, the most exact comes first and is shown."""
    if kind == "object":
        return (name.count("*"),)
    return not table_name(name).database, name.count("{"), -name.count(".")


def _is_copied(accesses: list[Access]) -> bool:
    """Whether a task reads the table behind one connection, and writes its namesake behind another.

    Otherwise a name with a schema is one table: teams often have a connection for each role in one database.
    """
    written = {(each.dag, each.task): each.data.connection for each in accesses if each.writes and each.data.connection}
    read = (each for each in accesses if not each.writes and each.data.connection)
    return any(written.get((each.dag, each.task)) not in (None, each.data.connection) for each in read)


def _by_connection(accesses: list[Access]) -> dict[str, list[Access]]:
    """A mention without a connection has the only one that its DAG, or else the catalog, uses for this name."""
    in_dag: dict[str, set[str]] = defaultdict(set)
    for each in accesses:
        if each.data.connection:
            in_dag[each.dag].add(each.data.connection)
    usual = _only(set().union(*in_dag.values()))
    apart = defaultdict(list)
    for each in accesses:
        apart[each.data.connection or _only(in_dag[each.dag]) or usual].append(each)
    return apart


def _folders_around(name: ObjectName) -> Iterator[ObjectName]:
    """The prefixes and patterns that would hold it, nearest first. A whole bucket says too little to be one."""
    for end in range(len(name.path), 1, -1):
        yield ObjectName(name.path[:end], name.extension, is_folder=True, vague=False)
        yield ObjectName(name.path[:end], "", is_folder=True, vague=False)
