"""The one exception that entry points show as a message instead of a traceback."""


class UserError(Exception):
    """Something the user can mend. The message names the cause and the remedy."""
