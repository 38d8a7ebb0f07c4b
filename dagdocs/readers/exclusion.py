"""Removes the DAGs that the settings exclude, or may exclude, and every reference to them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import PurePosixPath
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace

from dagdocs.model import Argument, Catalog, Dag, Edge, Finding, Gap, Link, has_holes
from dagdocs.phrases import spelled_out
from dagdocs.readers.patterns import Pattern, fold, known_part
from dagdocs.settings import Settings

_NOTES_LEFT_OUT = "What its file reads and assumes at import is not listed, because part of the file is excluded."
_MESSAGE_LEFT_OUT = "The message is not shown, because part of the file is excluded."
_SUBFLOW = "(an excluded flow)"
_SUBFLOW_GAP = Gap("unseen", "the flow that it runs is left out")
_TO_READ_IT = "Move the excluded DAG to a file of its own, or run `dagdocs lint` without the exclusions."


class Exclusion(Struct, frozen=True):
    """What was left out. It is for the person who builds, and is never published."""

    ids: frozenset[str] = frozenset()
    homes: frozenset[str] = frozenset()  # the files that define an excluded DAG
    files: frozenset[str] = frozenset()  # those that define or name one
    assets: tuple[str, ...] = ()  # the names and URIs of what excluded DAGs produce
    warnings: tuple[str, ...] = ()  # one for each DAG that only may match
    errors: tuple[Finding, ...] = ()  # of the DAGs that only may match: leaving these out must not make a check pass
    unmatched: tuple[str, ...] = ()  # the patterns of `exclude` that match nothing
    unmatched_tags: tuple[str, ...] = ()

    def is_named_in(self, text: str) -> bool:
        """Whether a path or some Markdown holds the id or the file of an excluded DAG."""
        if not self.homes:
            return False
        return bool(_any_word(self.ids | self.homes).search(fold(unquote(text)).replace("\\_", "_")))


@lru_cache(maxsize=2)
def _any_word(words: frozenset[str]) -> re.Pattern[str]:
    choices = "|".join(re.escape(fold(word)) for word in words)
    return re.compile(rf"(?<![^\W_])(?:{choices})(?![^\W_])")


def exclude(catalog: Catalog, settings: Settings) -> tuple[Catalog, Exclusion]:
    if not settings.exclude and not settings.exclude_tags:
        return catalog, Exclusion()
    patterns = [Pattern(written) for written in settings.exclude]
    tags = [Pattern(written) for written in settings.exclude_tags]
    files = {file for file in catalog.files if any(pattern.matches_file(file) for pattern in patterns)}
    gone: list[Dag] = []
    warnings: list[str] = []
    uncertain_files: set[str] = set()
    for dag in catalog.dags:
        is_named = any(_names(pattern, dag) for pattern in patterns)
        is_tagged = any(pattern.matches(tag) for pattern in tags for tag in dag.tags)
        if dag.file in files or is_named or is_tagged:
            gone.append(dag)
        elif reason := _why_it_may_match(dag, patterns, tags):
            gone.append(dag)
            uncertain_files.add(dag.file)
            subject = "The file" if dag.stand_in else f"`{dag.id}`"
            warnings.append(spelled_out(f"{dag.file}:{dag.line}: {subject} is left out, because {reason}"))
    rest, exclusion = without(catalog, gone, frozenset(files), patterns)
    remaining = {(each.rule, each.subject, each.line) for each in rest.findings}
    errors = [each for each in catalog.findings if each.level == "error" and each.file in uncertain_files]
    all_tags = {tag for dag in catalog.dags for tag in dag.tags}
    return rest, replace(
        exclusion,
        warnings=tuple(warnings),
        errors=tuple(each for each in errors if (each.rule, each.subject, each.line) not in remaining),
        unmatched=tuple(pattern.written for pattern in patterns if not _is_used(pattern, catalog)),
        unmatched_tags=tuple(pattern.written for pattern in tags if not any(map(pattern.matches, all_tags))),
    )


def without(
    catalog: Catalog, gone: Sequence[Dag], files: frozenset[str] = frozenset(), patterns: Sequence[Pattern] = ()
) -> tuple[Catalog, Exclusion]:
    """The catalog without these DAGs and files, and without links to them or to ids that match the patterns."""
    identities = set(map(id, gone))
    kept = [dag for dag in catalog.dags if id(dag) not in identities]
    homes = frozenset(dag.file for dag in gone)
    files |= homes - {dag.file for dag in kept}
    ids = frozenset(dag.id for dag in gone) - {dag.id for dag in kept}
    places = {(dag.file, dag.id) for dag in gone}
    theirs = {replace(each, dag=None) for each in catalog.findings if each.subject in places}

    def published(finding: Finding) -> Finding:
        """A finding on the whole file, or one that each of its DAGs has, may be about the excluded DAG's code."""
        if finding.file in homes and (finding.dag is None or replace(finding, dag=None) in theirs):
            place = finding.file, finding.line
            return Finding(finding.rule, finding.level, *place, finding.dag, _MESSAGE_LEFT_OUT, remedy=_TO_READ_IT)
        return finding

    findings = tuple(
        published(each) for each in catalog.findings if each.file not in files and each.subject not in places
    )
    parts = _ids_within(gone) - _ids_within(kept)
    dags = tuple(_without_links(dag, ids, parts, patterns) for dag in kept)
    known = {(dag.file, dag.id, task.id) for dag in dags for task in dag.steps}
    nameless = {(dag.file, dag.id, task.id) for dag in kept for task in dag.tasks} - known
    findings = tuple(each for each in findings if (*each.subject, each.task) not in nameless)
    linking = {before.file for before, after in zip(kept, dags, strict=True) if before != after}
    outlets = (asset for dag in gone for task in dag.tasks for asset in task.outlets)
    assets = {name for asset in outlets for name in (asset.name, asset.uri) if name}
    dags = tuple(without_notes_of_file(dag) if dag.file in homes else dag for dag in dags)
    rest = Catalog(dags, findings, tuple(file for file in catalog.files if file not in files))
    return rest, Exclusion(ids, homes, homes | files | linking, tuple(sorted(assets)))


def without_notes_of_file(dag: Dag) -> Dag:
    """For a DAG that shares its file with an excluded one. These notes are taken for the file as a whole."""
    if not (dag.connections or dag.variables or dag.env or dag.assumptions):
        return dag
    return replace(dag, connections=(), variables=(), env=(), assumptions=(_NOTES_LEFT_OUT,))


def _names(pattern: Pattern, dag: Dag) -> bool:
    if dag.stand_in:  # its ids are not known, so the file's name stands for them
        return pattern.matches(PurePosixPath(dag.file).stem)
    # Prefect makes the id `payroll-export` of the function `payroll_export`.
    return pattern.matches(dag.id) or (dag.inferred and pattern.matches(dag.id.replace("-", "_")))


def _why_it_may_match(dag: Dag, patterns: list[Pattern], tags: list[Pattern]) -> str | None:
    """The reason, and the remedy."""
    for_ids = [pattern for pattern in patterns if not pattern.is_path]
    if dag.stand_in:
        if for_ids or tags:
            return "it could not be read, and may define an excluded DAG. Fix it, or exclude the file."
        return None
    remedy = "Write that out, or declare what it depends on in `env`, `variables` or `stubs`."
    for pattern in for_ids:
        if pattern.may_match(dag.id):
            return f"part of its id is unknown, so it may match `{pattern.written}`. {remedy}"
    for pattern in tags:
        if dag.has_unknown_tags and dag.status == "failed":
            return f"its file fails to load, so it may have the tag `{pattern.written}`. Fix the file."
        if dag.has_unknown_tags or any(map(pattern.may_match, dag.tags)):
            return f"a tag is unknown, and may be `{pattern.written}`. {remedy}"
    return None


def _is_used(pattern: Pattern, catalog: Catalog) -> bool:
    """An id that is nothing but holes may match any pattern, so it does not show that this one is still right."""
    if any(map(pattern.matches_file, catalog.files)) or any(_names(pattern, dag) for dag in catalog.dags):
        return True
    telling = (dag.id for dag in catalog.dags if any(map(str.isalnum, known_part(dag.id))))
    return not pattern.is_path and any(map(pattern.may_match, telling))


def _ids_within(dags: Sequence[Dag]) -> set[str]:
    return {task.id for dag in dags for task in dag.tasks} | {group.id for dag in dags for group in dag.groups}


def _without_links(dag: Dag, ids: frozenset[str], parts: set[str], patterns: Sequence[Pattern]) -> Dag:
    """`parts` are the ids of the tasks and groups that only excluded DAGs have."""
    tasks = []
    renamed: dict[str, str] = {}
    for task in dag.tasks:
        dropped = [link for link in task.links if _leads_there(link, ids, parts, patterns)]
        if dag.inferred and any(
            link.kind == "calls" for link in dropped
        ):  # its name, docs and parameters are the subflow's own
            renamed[task.id] = f"{_SUBFLOW}-{len(renamed) + 1}" if renamed else _SUBFLOW
            task = replace(task, id=renamed[task.id], name=_SUBFLOW, doc=None, function=None, runs=(), files=())
            task = replace(task, links=(), arguments=(), notifiers=(), gaps=task.gaps or (_SUBFLOW_GAP,))
        elif dropped:  # its other arguments name the excluded DAG's tasks and parameters
            links = tuple(link for link in task.links if link not in dropped)
            task = replace(task, links=links, arguments=tuple(Argument(each.name) for each in task.arguments))
        tasks.append(task)

    def moved(edge: Edge) -> Edge:
        source, target = (renamed.get(end, end) for end in (edge.source, edge.target))
        return replace(edge, source=source, target=target, label=None if edge.target in renamed else edge.label)

    return replace(dag, tasks=tuple(tasks), edges=tuple(map(moved, dag.edges)) if renamed else dag.edges)


def _leads_there(link: Link, ids: frozenset[str], parts: set[str], patterns: Sequence[Pattern]) -> bool:
    if isinstance(link.dag, str) and (link.dag in ids or any(pattern.matches(link.dag) for pattern in patterns)):
        return True
    is_unknown = not isinstance(link.dag, str) or has_holes(link.dag)
    return is_unknown and not parts.isdisjoint([link.group, *(link.tasks if isinstance(link.tasks, tuple) else ())])
