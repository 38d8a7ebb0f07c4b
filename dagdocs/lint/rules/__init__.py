"""The built-in rules."""

from collections.abc import Mapping

from dagdocs.lint.definition import Rule
from dagdocs.lint.rules import (
    alerts,
    assets,
    branches,
    cycles,
    links,
    loading,
    parsing,
    policy,
    running,
    scheduling,
    tasks,
    templates,
)

_TOPICS = (loading, cycles, parsing, scheduling, tasks, templates, running, branches, links, assets, alerts, policy)
RULES: Mapping[str, Rule] = {
    rule.id: rule for topic in _TOPICS for rule in vars(topic).values() if isinstance(rule, Rule)
}
