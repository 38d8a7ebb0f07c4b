"""The words that pages share."""

import re
from collections.abc import Iterable

from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Dag, Record


class Nouns(Record, frozen=True):
    """What a catalog's members are called: `DAG` and `DAGs`, or `DAG or flow` and `DAGs and flows`."""

    one: str
    many: str
    operator: str  # what the kind of a task is called

    def count(self, number: int) -> str:
        return f"{number:,} {self.one if number == 1 else self.many}"


def nouns(dags: Iterable[Dag]) -> Nouns:
    names = {dag.framework for dag in dags}
    frameworks = [each for each in FRAMEWORKS.values() if each.name in names] or [*FRAMEWORKS.values()][:1]
    used = dict.fromkeys(each.noun for each in frameworks)
    return Nouns(" or ".join(used), " and ".join(f"{each}s" for each in used), frameworks[0].operator_noun)


def plural(number: int, word: str, many: str | None = None) -> str:
    return f"{number:,} {word if number == 1 else many or word + 's'}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this leaves `DAG` alone."""
    return text[:1].upper() + text[1:]


def search_terms(names: Iterable[str]) -> str:
    """Names and their words, each once. The theme's search splits neither `load_orders` nor `loadOrders`."""
    whole = list(names)
    words = dict.fromkeys(re.findall(r"[^\W_]{2,}", " ".join(whole)))
    humps = re.findall(r"[A-Z][^\WA-Z]+", " ".join(words))
    return " ".join(dict.fromkeys([*whole, *words, *humps]))
