"""`re` and `fnmatch`, each match under a timer."""

import fnmatch
import re

from dagdocs.evaluator.gate import allow, exception_type, pure
from dagdocs.evaluator.limits import timed
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import exports

_SEARCHES = ("findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn")
_FLAGS = {name: int(flag) for name, flag in re.RegexFlag.__members__.items() if name != "DEBUG"}


def _searches(owner: object, binds: bool) -> dict[str, Value]:
    return {name: pure(timed(getattr(owner, name)), name, binds=binds) for name in _SEARCHES}


MEMBERS = {
    **exports(
        "re",
        _searches(re, binds=False) | _FLAGS,
        compile=pure(lambda pattern, flags=0: re.compile(pattern, flags & ~re.DEBUG.value), "compile"),
        escape=pure(re.escape),
        error=exception_type(re.error),
        Pattern=allow(re.Pattern, "flags groups pattern", make=None, **_searches(re.Pattern, binds=True)),
        Match=allow(re.Match, "*", make=None),
    ),
    **exports(
        "fnmatch",
        fnmatch=pure(fnmatch.fnmatchcase),
        fnmatchcase=pure(fnmatch.fnmatchcase),
        filter=pure(lambda names, pat: [name for name in names if fnmatch.fnmatchcase(name, pat)], "filter"),
        translate=pure(fnmatch.translate),
    ),
}
