"""The deployment's real secrets. Only this side can recognise them, so they are hidden before anything is sent."""

import os
import re
from typing import Any

_SENSITIVE = re.compile(
    r"pass(w|phrase|$)|secret|token|(api|access|private|fernet)_?key|credential|airflow_conn_|_conn$"
)
_REFERENCE = re.compile(r"_(id|name|path|file|backend)$")
_SHORTEST = 8
_WITH_VALUES = ("arguments", "constant", "constants", "message")  # keys of a report


class Secrets:
    def __init__(self) -> None:
        self.values: set[str] = set()

    def note(self, name: Any, value: Any) -> None:
        """Remember the value, or those inside it, where the name says that it is a secret."""
        name = str(name).lower()
        if isinstance(value, dict):
            for key, item in value.items():
                self.note(key, item)
        elif isinstance(value, str) and _SENSITIVE.search(name) and not _REFERENCE.search(name):
            is_word = value.isalpha() and value.islower()  # a test password such as `postgres` is also in many ids
            if len(value) >= _SHORTEST and not is_word:
                self.values.add(value)

    def hide(self, report: Any) -> Any:
        """The report with `***` for each secret in a message or an argument."""
        self.note("", dict(os.environ))
        if not self.values:
            return report
        pattern = re.compile("|".join(map(re.escape, sorted(self.values, key=len, reverse=True))))

        def hidden(value: Any, inside: bool) -> Any:
            if isinstance(value, dict):
                return {key: hidden(item, inside or key in _WITH_VALUES) for key, item in value.items()}
            if isinstance(value, list):
                return [hidden(item, inside) for item in value]
            return pattern.sub("***", value) if inside and isinstance(value, str) else value

        return hidden(report, False)
