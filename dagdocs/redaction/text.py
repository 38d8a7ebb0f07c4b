"""Finds secrets in any text: under sensitive keys, in URLs and commands, and by the shape of known tokens.

Each pattern is tried only where its needle stands, and is bounded or consumes what it scans, so time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from dagdocs.redaction.judging import Suspicion, is_words, judge, key_suspicion

MASK = "***"


class Secret(NamedTuple):
    start: int
    end: int
    value: str
    suspicion: Suspicion
    what: str  # for messages, as in "a GitHub token"


_SHAPES = {
    "an AWS access key": (("akia", "asia"), r"A[KS]IA[A-Z0-9]{16}\b"),
    "a GitHub token": (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(gh._|github_pat_)\w{30,}"),
    "a GitLab token": (("glpat-",), r"glpat-[\w-]{20,}"),
    "a Slack token": (("xox", "xapp-"), r"(xox[abeprs]|xapp)-\d[\w-]{9,}"),
    "a Google API key": (("aiza",), r"AIza[\w-]{30,}"),
    "a Google OAuth secret": (("ya29.", "gocspx-"), r"(ya29\.|GOCSPX-)[\w.-]{20,}"),
    "an API key": (
        ("sk-", "sk_live_", "rk_live_", "sk_test_"),
        r"sk-(?=[\w-]{0,40}[A-Z])[\w-]{20,}|[sr]k_(live|test)_\w{16,}",
    ),
    "a SendGrid key": (("sg.",), r"SG\.[\w-]{16,64}\.[\w-]{16,}"),
    "a Databricks token": (("dapi",), r"dapi[0-9a-f]{32}"),
    "an access token": (
        ("hf_", "npm_", "pnu_", "pnb_", "pypi-"),
        r"(hf|npm|pn[ub])_[A-Za-z0-9]{30,}|pypi-Ag[\w-]{30,}",
    ),
    "a JSON web token": (("eyj",), r"eyJ[\w-]{8,1000}+\.eyJ[\w-]{8,}+(\.[\w-]*)?"),
    "a private key": (("private key",), r"PRIVATE KEY( BLOCK)?-----(?P<secret>([\w\s+/=\\:,'\"]|-(?!--)){32,})"),
    "a webhook's secret": (
        ("hooks.slack.com/", "/api/webhooks/", "webhook.office.com/"),
        r"(hooks\.slack\.com/\w{1,20}|/api/webhooks|webhook\.office\.com/\w{1,20})/(?P<secret>[\w/@-]{20,})",
    ),
}
_PASSWORDS = {
    "a password in a URL": (
        ("://",),
        r"""://[^\s:/'"]{0,256}+:(?P<secret>[^\s'"/]{1,256}|(?!\d+[/?#])[^\s'"@]{1,256})@""",
    ),
    "a password in a command": (
        (" -u ", "--user ", "sshpass ", "mysql"),
        r"""(( -u|--user) ['"]?[\w.@-]{1,100}:(?!\d+\s|/)|sshpass -p ?|mysql[^\n|;&]{0,200}? -p)"""
        r"""['"]?(?P<secret>[^\s'"]+)""",
    ),
    "a password in a statement": (("identified by",), r"""(?i)identified by ['"]?(?P<secret>[^\s'";]+)"""),
}
_TOKENS = {
    "a token in a URL": (("://",), r"://(?P<secret>[A-Za-z0-9_]{20,256}+):?@(?![\w.]{1,100}\.windows\.net)"),
    "a token in a header": (("bearer ", "basic "), r"(?i:bearer|basic) (?P<secret>[\w.~+/=-]{8,})"),
}
_KEY_NEEDLES = (
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "auth",
    "bearer",
    "string",
    "dsn",
    "prox",
    "_account",
    "cred",
    "sig",
)

_WORD = re.compile(r"[\w.-]{0,64}")
_KEY_END = re.compile(
    r"""[\w-]{0,64}+(?P<sign>
        (?:\\?['"`]|\*\*)?\]?[ \t]{0,40}(?:=>|:=|==|:\*\*(?=\ )|[=:|])[ \t]{0,40} | > | [ \t]{1,40} | ['"],\ ?(?=['"])
    )""",
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""(?:(?i:bearer|basic|token)\ )?(?:
        [bfr]?(?P<quote>\\?['"]|`)(?:(?i:bearer|basic|token)\ )?(?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n]))*+)
      | (?P<nested>\{['"\s](?:[^{}]|\{[^{}]{0,4000}\}){0,4000}+\} | \[['"\s][^\[\]]{0,4000}+\]
          | [|>][+-]?\n(?P<indent>\ +).*(?:\n(?P=indent).*)*+)
      | (?P<bare>\{\{[^\n}]{0,200}\}\}|(?:[^\s'"`&;,.)<\\]|[&;,.)<\\](?![\w ]{1,40}=|[\s'"/,.)]|$))++)
    )""",
    re.VERBOSE,
)
_GOES_ON = re.compile(r"[ \t]+[A-Za-z(]")

_Finder = Callable[[str, int], tuple[int, Secret | None]]  # at a needle: where to go on, and what was found


def find(text: str) -> Iterator[Secret]:
    """The secrets in the text, in no order. They may overlap."""
    lower = _lower(text)
    for needle, finder in _FINDERS:
        at = lower.find(needle)
        while at >= 0:
            end, secret = finder(text, at)
            if secret and secret.suspicion:
                yield secret
            at = lower.find(needle, max(end, at + 1))


def mentions_sensitive_key(text: str) -> bool:
    lower = _lower(text)
    for needle in _KEY_NEEDLES:
        at = lower.find(needle)
        while at >= 0:
            begin, end = _word_around(text, at)
            if key_suspicion(text[begin:end]):
                return True
            at = lower.find(needle, end)
    return False


def mask(text: str, least: Suspicion = Suspicion.POSSIBLE) -> str:
    """The text with its secrets masked, and as many lines as before."""
    return cover(text, [(secret.start, secret.end) for secret in find(text) if secret.suspicion >= least])


def cover(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            parts += [text[done:start], MASK]
        if end > done:
            parts.append("\n" * text.count("\n", max(start, done), end))
            done = end
    return "".join([*parts, text[done:]])


def _lower(text: str) -> str:
    """In lower case, with every character in its place, which `str.lower` alone does not promise."""
    return (text if text.isascii() else text.encode("ascii", "replace").decode()).lower()


def _word_around(text: str, at: int) -> tuple[int, int]:
    before, after = _WORD.match(text[max(0, at - 64) : at][::-1]), _WORD.match(text, at)
    return at - (before.end() if before else 0), after.end() if after else at


def _by_pattern(what: str, pattern: str, key: str | None) -> _Finder:
    """What matches is judged as if it stood under `key`. With no key, its shape is proof."""

    def finder(text: str, at: int) -> tuple[int, Secret | None]:
        if not (match := re.compile(pattern).match(text, at)):
            return at, None
        start, end = match.span("secret" if "secret" in match.re.groupindex else 0)
        value = text[start:end]
        if key:
            suspicion = Suspicion.NONE if key == "token" and is_words(value) else judge(key, value)
        elif start == at and text[at - 1 : at].isalnum():
            return end, None
        else:
            suspicion = Suspicion.POSSIBLE if "XXXXXX" in value.upper() else Suspicion.CERTAIN
        return end, Secret(start, end, value, suspicion, what)

    return finder


def _by_key(text: str, at: int) -> tuple[int, Secret | None]:
    """`password=x`, `"password": "x"`, `--password x`, `PASSWORD 'x'`, `<password>x` and their kin."""
    if not (tail := _KEY_END.match(text, at)):
        return at, None
    begin, _ = _word_around(text, at)
    key, sign = text[begin : tail.start("sign")], tail["sign"].strip()
    if not key_suspicion(key) or not _is_assignment(text, begin, key, sign, tail.end()):
        return at, None
    if not (match := _VALUE.match(text, tail.end())):
        return at, None
    form = match.lastgroup or "bare"
    value = match[form]
    suspicion = Suspicion.POSSIBLE if form == "nested" else judge(key, value)
    if sign.endswith("|") and is_words(value):
        suspicion = Suspicion.NONE  # a table that describes columns
    elif form == "bare" and ":" in sign and is_words(value) and _GOES_ON.match(text, match.end()):
        suspicion = Suspicion.NONE  # a sentence, as in "token: the one that the API gave"
    elif form == "bare" and ((is_words(value) and tail["sign"] != "=") or "(" in value):
        suspicion = min(suspicion, Suspicion.LIKELY)  # may be prose, or code that names a variable
    return match.end(), Secret(*match.span(form), value, suspicion, f"the value of `{key.lstrip('-')}`")


def _is_assignment(text: str, begin: int, key: str, sign: str, value_at: int) -> bool:
    if sign.endswith("|"):
        return text[max(0, begin - 40) : begin].rstrip(" `*").endswith("|")
    if sign == ">":
        return text[begin - 1 : begin] == "<"
    if sign.endswith(","):  # a command as a list of words
        return key.startswith("--") and text[value_at + 1 : value_at + 2] != "-"
    if not sign:
        if key.startswith("-"):
            return text[value_at : value_at + 1] != "-"
        return key.lower() == "password" and text[value_at : value_at + 1] == "'"
    return not (sign == ":" and text[value_at - 1] == ":" and text[begin - 1 : begin] in (":", "/"))  # as in an ARN


_FINDERS: list[tuple[str, _Finder]] = [
    *((needle, _by_key) for needle in _KEY_NEEDLES),
    *(
        (needle, _by_pattern(what, pattern, key))
        for table, key in ((_SHAPES, None), (_PASSWORDS, "password"), (_TOKENS, "token"))
        for what, (needles, pattern) in table.items()
        for needle in needles
    ),
]
