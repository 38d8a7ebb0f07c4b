"""From records to the model: the one place that builds a `Task`, for every framework and reader."""

from dagdocs.extract.arguments import ArgumentReader
from dagdocs.extract.callbacks import Effect, Effects, joined
from dagdocs.extract.data import Surroundings, find_data
from dagdocs.extract.data.rendering import render
from dagdocs.extract.idioms import Idioms
from dagdocs.extract.records import Body, DagRecord, TaskRecord
from dagdocs.extract.templates import Loader
from dagdocs.extract.values import Uses, content_digest
from dagdocs.model import CODE, DBT, DEPLOYED, FLOW_BODY, Argument, Dag, Link, Place, Schedule, Task, Unknown

_NO_USES = Uses()


def build_dag(record: DagRecord, idioms: Idioms, surroundings: Surroundings) -> Dag:
    """The DAG, not yet redacted."""
    reader = ArgumentReader(idioms, surroundings.loader, names_keys=surroundings.settings.show_data)
    digests = {CODE: record.body.digest} if record.body else {}
    digests |= {DEPLOYED + option: content_digest(value) for option, value in record.deployed_with.items()}

    def listed(values: dict[str, object], prefix: str = "") -> tuple[Argument, ...]:
        arguments: list[Argument] = []
        for name, value in values.items():
            extracted = reader.read(name, value)
            arguments += extracted.arguments
            digests.update({prefix + key: digest for key, digest in extracted.digests.items()})
        return tuple(arguments)

    arguments, parameters = listed(record.arguments), listed(record.parameters, "params.")
    bodies = [_body(task, surroundings.loader) for task in record.tasks]
    effects = Effects(surroundings)
    added = [effects.on_task(task) for task in record.tasks]
    own = _own_work(record)
    own_body = _body(own, surroundings.loader) if own else None
    followed = [*filter(None, (*bodies, own_body)), *(effect.body for each in added for effect in each)]
    assumed = [sentence for body in followed for sentence in body.assumptions]
    return Dag(
        id=record.id,
        file=record.file,
        framework=idioms.framework,
        status=record.status,
        cron=_cron(record.schedule),
        tags=record.tags,
        has_unknown_tags=record.has_unknown_tags,
        tasks=tuple(_task(*each, reader, surroundings) for each in zip(record.tasks, bodies, added, strict=True)),
        edges=tuple(record.edges),
        line=record.line,
        title=record.title,
        description=record.description,
        doc=record.doc,
        owners=record.owners,
        schedule=record.schedule,
        start_date=record.start_date,
        end_date=record.end_date,
        catchup=record.catchup,
        catchup_given=record.catchup_given,
        alerts=record.alerts,
        groups=tuple(record.groups),
        parameters=parameters,
        signature=record.signature,
        deployments=record.deployments,
        function=record.function,
        version=record.version,
        env=tuple(sorted(set(record.env).union(*(body.env for body in followed)))),
        notifiers=record.notifiers,
        arguments=arguments,
        connections=record.connections,
        variables=record.variables,
        assumptions=tuple(dict.fromkeys([*record.assumptions, *assumed])),
        body=_task(own, own_body, [], reader, surroundings) if own else None,
        gaps=tuple(dict.fromkeys(effects.gaps(record.callbacks))),
        unchecked=record.unchecked,
        inferred=record.inferred,
        digests=digests,
    )


def _own_work(record: DagRecord) -> TaskRecord | None:
    if not record.follow:
        return None
    place, code = Place(record.file, record.line), (record.body,) if record.body else ()
    return TaskRecord(id=FLOW_BODY, name=FLOW_BODY, operator="flow body", place=place, code=code, follow=record.follow)


def _body(record: TaskRecord, loader: Loader) -> Body | None:
    if not (record.code and record.follow):
        return None
    return record.follow(lambda template, more: render(template, {**record.template_values, **more}, loader).texts)


def _links(record: TaskRecord, body: Body) -> tuple[Link, ...]:
    """Only a sensor that looks at another DAG's runs waits for them."""
    return (*record.links, *(link for link in body.links if link.kind != "waits" or record.kind == "sensor"))


def _task(
    record: TaskRecord, body: Body | None, effects: list[Effect], reader: ArgumentReader, surroundings: Surroundings
) -> Task:
    arguments: list[Argument] = []
    digests: dict[str, str] = {}
    uses = [record.uses, body.uses] if body else [record.uses]
    for name, value in record.arguments.items():
        extracted = reader.read(name, value, record.file_endings.get(name, ()))
        arguments += extracted.arguments
        digests |= extracted.digests
        if extracted.uses:
            uses.append(extracted.uses)
    for code in record.code:
        digests[CODE] = digests.get(CODE, "") + code.digest
    found = find_data(record, surroundings, body.calls, body.gaps) if body else find_data(record, surroundings)
    files, links = (body.files, _links(record, body)) if body else ((), record.links)
    for effect in effects:
        found = joined(found, effect.found)
        uses.append(effect.body.uses)
        files = tuple(sorted({*files, *effect.body.files}))
        links += tuple(link for link in effect.body.links if link.kind != "waits" and link not in links)
    used = _together(uses)
    for file, digest in found.dbt_files:
        digests[DBT + file] = digest
    return Task(
        id=record.id,
        name=record.name,
        operator=record.operator,
        operator_path=record.operator_path,
        operator_bases=record.classes[1:],
        group=record.group,
        mapped=record.mapped,
        trigger_rule=record.trigger_rule,
        retries=record.retries,
        owner=record.owner,
        kind=record.kind,
        condition=record.condition,
        place=record.place,
        doc=record.doc,
        function=record.function,
        pool=record.pool,
        timeout=record.timeout,
        alerts=record.alerts,
        notifiers=record.notifiers,
        connections=used.connections,
        variables=used.variables,
        inlets=record.inlets,
        outlets=record.outlets,
        runs=found.runs,
        reads=found.reads,
        writes=found.writes,
        gaps=found.gaps,
        files=files,
        links=links,
        branch_targets=record.branch_targets,
        branch_exclusive=record.branch_exclusive,
        pulls=used.pulls,
        arguments=tuple(arguments),
        emails=record.emails,
        observations=body.observations if body else (),
        digests=digests,
    )


def _together(uses: list[Uses]) -> Uses:
    if uses.count(_NO_USES) == len(uses):  # as for most tasks
        return _NO_USES
    return Uses(
        connections=tuple(sorted({name for each in uses for name in each.connections})),
        variables=tuple(sorted({name for each in uses for name in each.variables})),
        pulls=tuple(sorted({name for each in uses for name in each.pulls})),
    )


def _cron(schedule: Schedule) -> str | Unknown | None:
    """The schedule as one cron string or preset, if it can be written so."""
    if schedule.kind in ("unknown", "conditional"):
        return Unknown(schedule.text or "")
    if schedule.kind in ("once", "continuous"):
        return f"@{schedule.kind}"
    return schedule.crons[0] if schedule.kind == "cron" and len(schedule.crons) == 1 else None
