"""The budgets of one file's evaluation, each set well above what real repositories need."""

MAX_STEPS = 3_000_000  # statements, loop turns and items handed to library calls
MAX_DEPTH = 500  # nested calls
MAX_ITEMS = 2_000_000  # in one container or range
MAX_TEXT = 50_000_000  # characters in one string
MAX_BITS = 100_000  # in one integer
HOST_RECURSION = 20_000


class Limit(BaseException):
    """A budget is spent. Evaluated code cannot catch this."""


def check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise Limit(f"it makes a value of more than {limit:,} {unit}")
