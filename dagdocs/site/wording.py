"""The words by which the theme's search finds a name."""

import re
from collections.abc import Iterable


def search_terms(names: Iterable[str]) -> str:
    """Names and their words, each once. The theme's search splits neither `load_orders` nor `loadOrders`."""
    whole = list(names)
    words = dict.fromkeys(re.findall(r"[^\W_]{2,}", " ".join(whole)))
    humps = re.findall(r"[A-Z][^\WA-Z]+", " ".join(words))
    return " ".join(dict.fromkeys([*whole, *words, *humps]))
