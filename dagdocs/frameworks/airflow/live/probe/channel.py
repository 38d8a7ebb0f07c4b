"""The way back to dagdocs: marked lines of JSON, so that banners and prints cannot be mistaken for them."""

import json
import os
from typing import Any


class Refusal(Exception):
    """Nothing can be read, for a reason that the user can mend."""


class Channel:
    def __init__(self, marker: str) -> None:
        self.marker = marker
        self.stream = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)

    def send(self, kind: str, **fields: Any) -> None:
        """Raises BrokenPipeError once dagdocs has gone, which ends the probe."""
        self.stream.write(f"\n{self.marker} {json.dumps(dict(fields, kind=kind))}\n".encode())
        self.stream.flush()
