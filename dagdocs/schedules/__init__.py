"""What a schedule means: whether it is valid, how it reads in English, and when it starts runs."""

from dagdocs.schedules.clock import today
from dagdocs.schedules.cron import never_fires, problem
from dagdocs.schedules.english import describe, duration
from dagdocs.schedules.timing import Mismatch, count_runs, day_starts, mismatch, week_starts, zone_of

__all__ = [
    "Mismatch",
    "count_runs",
    "day_starts",
    "describe",
    "duration",
    "mismatch",
    "never_fires",
    "problem",
    "today",
    "week_starts",
    "zone_of",
]
