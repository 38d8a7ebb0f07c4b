"""A DAG as Markdown, for terminals and coding agents, and the `llms.txt` that lists those texts.

It is written without templates, because a build makes one for each DAG. The repository's text stays text: a name is a
code span, a sentence is escaped, and docs stand in a fenced block.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from dagdocs import causes, schedules
from dagdocs.model import Argument, Place, Task, Unknown
from dagdocs.phrases import capital, one_line, spelled_out
from dagdocs.redaction import unindented
from dagdocs.site.launching import Launch
from dagdocs.site.views.dag import DagView
from dagdocs.site.views.data import MOST_LISTED, Items, gaps_of
from dagdocs.site.views.dependencies import Side

_MARKUP = re.compile(r"[\\`*\[\]<>&~|]|(?<![^\W_])_|_(?![^\W_])|^[-+#=]|(?:(?<=^\d)|(?<=^\d\d)|(?<=^\d{4}))[.)]")
_TICKS = re.compile(r"`+")
_TIES = {
    "waits": "a sensor",
    "triggers": "a trigger",
    "clears": "clearing",
    "calls": "a call",
    "awaited": "a trigger that waits",
}


def of_dag(view: DagView) -> str:
    dag = view.dag
    sections = {
        "Findings": _findings(view),
        "About": _about(view),
        f"Run this {view.framework.noun}": () if dag.stand_in else _running(view.launch),
        "Depends on": _side(view.upstream),
        "Depended on by": _side(view.downstream),
        "Data": _data(view) if dag.tasks or dag.body else (),
        "Tasks": _tasks(view),
        "Settings": [f"- {_argument(each)}" for each in dag.arguments if each.value is not None],
        "Assumptions": [f"- {_sentence(each)}" for each in dag.assumptions],
    }
    parts = [f"# {_text(dag.id)}", *_top(view)]
    for title, lines in sections.items():
        if body := "\n".join(lines):
            parts += [f"## {title}", body]
    return "\n\n".join(parts) + "\n"


def llms_txt(title: str, outline: str, entries: Iterable[tuple[str, DagView]], manifest_url: str) -> str:
    """In the format of llmstxt.org. An entry is the address of a DAG's text, and the DAG."""
    lines = [
        f"# {title}",
        "",
        f"> {outline}. Read from the source by dagdocs, without running it.",
        "",
        f"## {title}",
        "",
    ]
    for url, view in entries:
        about = " ".join(filter(None, [view.summary, view.schedule and f"Schedule: {view.schedule}"]))
        lines.append(f"- [{_text(view.dag.id)}]({url})" + (f": {_text(about)}" if about else ""))
    return "\n".join(
        [*lines, "", "## Optional", "", f"- [manifest.json]({manifest_url}): the whole catalog as JSON", ""]
    )


def _top(view: DagView) -> Iterator[str]:
    dag, framework = view.dag, view.framework
    if dag.description:
        yield _text(dag.description)
    if dag.stand_in:
        yield f"No {framework.noun} could be read from this file."
        return
    if dag.status == "failed":
        yield f"**{framework.title} would refuse this file.** This is as much as could be read; see Findings."
    elif dag.status == "partial":
        yield "**This graph is partial:** tasks or dependencies may be missing; see Findings."
    elif view.doubts:
        yield "**A deployment may differ;** see Findings."
    if dag.inferred:
        yield f"The tasks are inferred from the source: {framework.title} makes them only as the {framework.noun} runs."
    facts = {
        f"{framework.title} {framework.noun}": _code(f"{dag.file}:{dag.line}"),
        "Schedule": _text(view.schedule) + (f" ({_code(dag.cron)})" if isinstance(dag.cron, str) else ""),
        "Start date": _known(dag.start_date),
        "End date": _known(dag.end_date),
        "Catch-up": _known(dag.catchup),
        "Owners, by CODEOWNERS" if view.owned_by_file else "Owners": _codes(dag.owners),
        "Tags": _codes(dag.tags),
        "Health": ", ".join(view.health.labels),
    }
    yield "\n".join(f"- {title}: {value}" for title, value in facts.items() if value)


def _findings(view: DagView) -> Iterator[str]:
    for each in view.findings:
        advice = _sentence(" ".join(filter(None, (each.message, causes.reach(each), each.remedy))))
        yield f"- {each.level} {_code(each.rule)} at {_code(f'{each.file}:{each.line}')}: {advice}"


def _about(view: DagView) -> Iterator[str]:
    if view.dag.doc:
        yield _block(unindented(view.dag.doc), "markdown")
    if view.readme and view.readme_is_own:
        yield f"\nFrom {_code(view.readme.file)}:\n\n{_block(view.readme.text, 'markdown')}"
    elif view.readme:
        yield f"\nIts folder is described in {_code(view.readme.file)}."


def _running(launch: Launch) -> Iterator[str]:
    if launch.command.lines:
        yield _block("\n".join(launch.command.lines), "sh") + "\n"
    if launch.command.note:
        yield _sentence(launch.command.note) + "\n"
    for parameter, default in launch.parameters:
        facts = [_text(parameter.type or ""), parameter.choices and f"one of {_codes(parameter.choices)}"]
        if parameter.required:
            facts.append("required")
        elif default.value is not None:
            facts.append(f"default {_known(default.value)}")
        takes = "; ".join(fact for fact in facts if fact)
        line = f"- Parameter {_code(parameter.name)}" + (f" ({takes})" if takes else "")
        yield line + (f": {_text(parameter.description)}" if parameter.description else "")
    for need in launch.needs:
        yield f"- {need.title}: {_codes(need.names)}"
    yield f"- On failure: {_sentence(' '.join(launch.on_failure))}"
    yield f"\n{launch.limits}" + " Defaults are hidden, unless `show_values` is on." * launch.hides_defaults


def _side(side: Side) -> Iterator[str]:
    for neighbour in side.direct:
        ties = (_TIES.get(each.reason) or _code(each.asset or "") for each in neighbour.reasons)
        yield f"- {_code(neighbour.card.name)}, through {', '.join(ties)}"
    for outside in side.outside:
        yield f"- {_known(outside.dag)}, which is not in this catalog, through {_TIES[outside.kind]}"
    for asset in side.assets:
        users = f", shared with {_codes(card.name for card in asset.others)}" if asset.others else ""
        yield f"- the asset {_code(asset.label)}{users}"
    if side.further:
        yield f"- indirectly: {_codes(card.name for card in side.further)}"
    if unlisted := side.total - len(side.direct) - len(side.further):
        yield f"- and {unlisted:,} more"


def _data(view: DagView) -> Iterator[str]:
    coverage = view.data.coverage
    if not coverage.hidden:
        yield from _items("Comes in", view.data.incoming, "read", "written")
        yield from _items("Goes out", view.data.outgoing, "written", "read")
    yield _sentence(coverage.sentence)


def _items(title: str, items: Items, verb: str, other_verb: str) -> Iterator[str]:
    yield f"{title}:\n" if items.total else f"{title}: none found."
    for item in items.listed:
        line = f"- {_code(item.label)}{' (uncertain)' * item.uncertain}, {verb} by {_codes(item.tasks)}"
        others = [_code(other.name) + " (no dependency)" * (not other.waits) for other in item.others]
        others += [f"and {item.more:,} more"] * bool(item.more)
        yield f"{line}; {other_verb} by {', '.join(others)}" if others else line
    if unlisted := items.total - len(items.listed):
        yield f"- and {unlisted:,} more, which the manifest has"
    yield ""


def _work(task: Task) -> Iterator[str]:
    if task.runs:
        yield f"Runs: {', '.join(_code(each.name) + _at(each.place) for each in task.runs)}"
    elif task.function:
        yield f"Function: {_code(task.function)}"
    gaps = [gap for gap in gaps_of(task) if gap.kind != "hidden"]
    if not (gaps or task.reads or task.writes):
        return
    for title, listed in ("Reads", task.reads), ("Writes", task.writes):
        names = [_code(data.name) + " (uncertain)" * data.uncertain + _at(data.place) for data in listed[:MOST_LISTED]]
        if len(listed) > MOST_LISTED:
            names.append(f"and {len(listed) - MOST_LISTED:,} more")
        if names or gaps:
            yield f"{title}: {', '.join(names) or 'none found'}"
    for gap in gaps:
        yield f"Not followed: {_sentence(gap.reason)}{_at(gap.place)}"


@lru_cache(4096)
def _at(place: Place | None) -> str:
    return f" ({_code(f'{place.file}:{place.line}')})" if place else ""


def _tasks(view: DagView) -> Iterator[str]:
    after = defaultdict(list)
    for edge in view.dag.edges:
        after[edge.target].append(_code(edge.source) + " (uncertain)" * edge.uncertain)
    details = [list(_details(task, view)) for task in view.dag.steps]
    shared = [each for each in details[0] if all(each in own for own in details)] if len(details) > 1 else []
    if shared:
        yield f"For every task: {'; '.join(shared)}\n"
    for task, own in zip(view.dag.steps, details, strict=True):
        marks = [task.kind] * (task.kind != "task") + ["mapped"] * task.mapped
        line = f"- {_code(task.id)}: {', '.join([_code(task.operator), *marks])}"
        if task.id in after:
            line += f", after {', '.join(after[task.id])}"
        yield line + _at(task.place)
        for detail in own:
            if detail not in shared:
                yield f"  - {detail}"


def _details(task: Task, view: DagView) -> Iterator[str]:
    if task.doc:
        yield f"Docs: {_text(task.doc)}"
    if task.condition:
        yield f"{'Runs' if view.dag.inferred else 'Uncertain, exists'} {_sentence(task.condition)}"
    if task.trigger_rule not in (None, "all_success", "all_successful"):
        yield f"{capital(view.framework.rule_noun)}: {_known(task.trigger_rule)}"
    if task.retries:
        yield f"Retries: {_known(task.retries)}"
    if isinstance(task.timeout, int | float):
        yield f"Timeout: {schedules.duration(task.timeout)}"
    yield from _work(task)
    if task.connections:
        yield f"Connections: {_codes(task.connections)}"
    if task.variables:
        yield f"Variables: {_codes(task.variables)}"
    if references := view.references.get(task.id):
        for title, labels in (("Reads the assets", references.inlets), ("Updates the assets", references.outlets)):
            if labels:
                yield f"{title}: {_codes(labels)}"
    for each in task.arguments:
        if each.value is not None or each.template:
            yield _argument(each)


@lru_cache(4096)
def _argument(argument: Argument) -> str:
    value = f"the file {_code(argument.template)}" if argument.template else _known(argument.value)
    return f"{_code(argument.name)}: {value}"


def _known(value: object) -> str:
    if isinstance(value, Unknown):
        return f"unknown ({_sentence(value.unknown)})"
    return "" if value is None else _code(str(value))


def _codes(names: Iterable[str]) -> str:
    return ", ".join(map(_code, names))


@lru_cache(4096)
def _code(name: str) -> str:
    name = spelled_out(name) or " "
    if "`" not in name:
        return f"`{name}`"
    fence = _fence(name, 1)
    return f"{fence} {name} {fence}"


@lru_cache(4096)
def _text(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", spelled_out(" ".join(words.split())))


@lru_cache(4096)
def _sentence(message: str) -> str:
    """A message, in which names stand between backticks."""
    parts = re.split(r"`([^`]+)`", " ".join(message.split()))
    return "".join(_code(part) if n % 2 else _MARKUP.sub(r"\\\g<0>", spelled_out(part)) for n, part in enumerate(parts))


def _block(text: str, language: str) -> str:
    fence = _fence(text, 3)
    lines = (one_line(line.expandtabs(4)) for line in text.strip("\n").splitlines())
    return "\n".join([fence + language, *lines, fence])


def _fence(text: str, least: int) -> str:
    """More backticks than the text has in a row."""
    return "`" * max([least, *(len(run) + 1 for run in _TICKS.findall(text))])
