"""Which tasks write each asset and which DAGs it starts, with references resolved as Airflow resolves them."""

from collections.abc import Iterable, Iterator

from msgspec import Struct

from dagdocs.frameworks.airflow.uris import normalised
from dagdocs.model import Asset, AssetCondition, Dag, Schedule

Identity = tuple[str, str, str]  # kind, name, URI


class AssetUse(Struct, eq=False):
    """An asset and its users, by `Dag.key`."""

    asset: Asset
    label: str  # unique in the catalog
    producers: dict[str, list[str]] = {}  # the ids of the tasks that have it as an outlet
    readers: dict[str, list[str]] = {}  # the ids of the tasks that have it as an inlet
    consumers: list[str] = []  # the DAGs that are scheduled on it
    sensing: list[str] = []  # the DAGs with a sensor that has it as an inlet
    watched: bool = False  # events from outside update it

    @property
    def dependents(self) -> list[str]:
        """The DAGs that wait for it. Any other inlet only says that a task reads it."""
        return list(dict.fromkeys([*self.consumers, *(key for key in self.sensing if key not in self.producers)]))


class AssetIndex:
    """An asset is its name and its URI together; a reference gives one of them. An alias is its name."""

    def __init__(self, dags: Iterable[Dag]) -> None:
        mentions = [(dag.key, *mention) for dag in dags for mention in _mentions(dag)]
        self._referents: dict[Identity, Identity] = {}
        self._identities = {asset: _identity(asset) for asset in {asset for *_, asset in mentions}}
        for kind, name, uri in sorted(self._identities.values()):
            if kind == "asset" and name and uri:
                self._referents.setdefault((kind, name, ""), (kind, name, uri))
                self._referents.setdefault((kind, "", uri), (kind, name, uri))
        self._uses: dict[Identity, AssetUse] = {}
        for key, role, task, asset in mentions:
            self._add(key, role, task, asset)
        self.uses = _with_unique_labels(self._uses)

    def find(self, asset: Asset) -> AssetUse:
        return self._uses[self._resolve(asset)]

    def _resolve(self, asset: Asset) -> Identity:
        identity = self._identities.get(asset) or _identity(asset)
        return self._referents.get(identity, identity)

    def _add(self, key: str, role: str, task: str, asset: Asset) -> None:
        use = self._uses.setdefault(self._resolve(asset), AssetUse(asset, ""))
        if asset.name and asset.uri and not (use.asset.name and use.asset.uri):
            use.asset = asset
        use.watched |= asset.watched
        if role == "sensor":
            use.sensing.append(key)
        if role != "schedule":
            tasks = use.producers if role == "outlet" else use.readers
            tasks.setdefault(key, []).append(task)
        elif use.consumers[-1:] != [key]:
            use.consumers.append(key)


def scheduled_assets(schedule: Schedule) -> list[Asset]:
    """Every asset that the schedule, or one of its alternatives, waits for."""
    own = _condition_assets(schedule.assets) if schedule.assets else []
    return own + [asset for alternative in schedule.alternatives for asset in scheduled_assets(alternative)]


def _condition_assets(condition: AssetCondition) -> list[Asset]:
    return [*condition.assets, *(asset for inner in condition.conditions for asset in _condition_assets(inner))]


def _mentions(dag: Dag) -> Iterator[tuple[str, str, Asset]]:
    for asset in scheduled_assets(dag.schedule):
        yield "schedule", "", asset
    for task in dag.tasks:
        for asset in task.outlets:
            yield "outlet", task.id, asset
        for asset in task.inlets:
            yield "sensor" if task.kind == "sensor" else "inlet", task.id, asset


def _identity(asset: Asset) -> Identity:
    kind = ("uncertain " if asset.uncertain else "") + ("alias" if asset.alias else "asset")
    uri = normalised(asset.uri or "")
    name = uri if asset.name == asset.uri else asset.name  # an asset without a name is named by its URI
    return kind, name or "", uri


def _with_unique_labels(uses: dict[Identity, AssetUse]) -> dict[str, AssetUse]:
    labelled: dict[str, AssetUse] = {}
    for (kind, _, uri), use in sorted(uses.items(), key=lambda item: item[0][::-1]):
        name = use.asset.name or use.asset.uri or "{asset}"
        candidates = (name, f"{name} ({uri or kind})", f"{name} ({uri}, {kind})")
        use.label = next((label for label in candidates if label not in labelled), f"{name} ({len(labelled)})")
        labelled[use.label] = use
    return dict(sorted(labelled.items()))
