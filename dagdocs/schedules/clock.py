"""The one place that asks for the date."""

import os
import time
from datetime import UTC, date, datetime


def today() -> date:
    """In UTC. `SOURCE_DATE_EPOCH` fixes it, for builds that must be reproducible."""
    fixed = os.environ.get("SOURCE_DATE_EPOCH", "")
    return datetime.fromtimestamp(int(fixed) if fixed.isdecimal() else time.time(), UTC).date()
