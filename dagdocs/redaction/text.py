"""Finds secrets in any text: under sensitive keys, in URLs and commands, and by the shape of known tokens.

A needle is a plain word that is quick to search for. A pattern is tried only where its needle stands, and is bounded or
consumes what it scans, so time is linear.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from dagdocs.redaction import forms
from dagdocs.redaction.judging import Suspicion, is_words, judge, key_suspicion, random_parts

MASK = "***"


class Secret(NamedTuple):
    start: int
    end: int
    value: str
    suspicion: Suspicion
    what: str  # for messages, as in "a GitHub token"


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

_LETTERS_ONLY = bytes(byte if bytes([byte]).islower() else ord(" ") for byte in range(256))
_SQL_KEYS = ("password", "secret_access_key", "session_token", "master_symmetric_key")  # as in `PASSWORD 'x'`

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
      | (?P<nested>\{['"\s](?:[^{}]|\{[^{}]{0,4000}\}){0,4000}+\} | \[['"\s{][^\[\]]{0,4000}+\]
          | [|>][+-]?\n(?P<indent>\ +).*(?:\n(?P=indent).*)*+)
      | (?P<bare>\{\{[^\n}]{0,200}\}\}|(?:[^\s'"`&;,.)<\\]|[&;,.)<\\](?![\w ]{1,40}=|[\s'"/,.)]|$))++)
    )""",
    re.VERBOSE,
)
_PAIRS = [(re.compile(rf"{before}\Z"), re.compile(between)) for before, between in forms.PAIRS]
_TABLE = re.compile(r"^(?P<headings>[^\n|]*+\|.*+)\n[ \t|:]*+--[ \t|:\r-]*+\n(?P<rows>(?:[^\n|]*+\|.*+\n?)++)", re.M)
_ROW = re.compile(r".+")
_GOES_ON = re.compile(r"[ \t]+[A-Za-z(]")
_COMMAND_END = re.compile(r"""[|;&`]|(?<![\\,\[])\n|\. |\]""")  # a backslash continues a line, and so does a list
_OPTION_VALUE = re.compile(
    r"""(?P<gap>['"],\s*(?=['"]) | (\ |\\\n)+ | =?)
    (?: \\?(?P<quote>['"])(?P<quoted>[^\n]{1,256}?)\\?(?P=quote)
      | (?P<bare>(?![-<>|])(?:\{\{[^{}]{0,200}\}\}|[^\s'"`;]|;(?=\S)){1,256}) )""",
    re.VERBOSE,
)
_UNQUOTED_IDENTITY = re.compile(r"""(?i)identified (with \w{1,40} )?by (?P<secret>[^\s'";]+)""")
_SQL_ACCOUNT = re.compile(r"(?i)\b(grant|connect to|(create|alter)( or replace)? (user|role))\b[^;]*\Z")
_PORTS = re.compile(r"([\d.]+:)?\d{1,5}:\d{1,5}")
_LOGIN = re.compile(r"""(?<![^\s'"`=(])[A-Za-z]\w{0,63}(?P<sign>[/:])(?P<secret>[^\s'"`/@]{1,100})\Z""")
_ADDRESSEE = re.compile(r"(?i)(mailto|e?mail|to|from|b?cc|user|group|serviceAccount|owner|contact):")
_SERVER = re.compile(r"@(//|tcp\(|\(DESCRIPTION|(?!sha\d+:)[\w.-]{1,100}:\d{2,5}\b)")
_REVISION = re.compile(r"@(v?\d|sha\d+:|[0-9a-f]{7,}\b|main\b|master\b|latest\b|\W|\Z)")

_Finder = Callable[[str, int], tuple[int, Secret | None]]  # at a needle: where to go on, and what was found


def find(text: str) -> Iterator[Secret]:
    """The secrets in the text, in no order. They may overlap."""
    lower = _lower(text)
    for needle, finder in _finders_for(lower):
        at = lower.find(needle)
        while at >= 0:
            end, secret = finder(text, at)
            if secret and secret.suspicion:
                yield secret
            at = lower.find(needle, max(end, at + 1))
    if "|" in text and "--" in text:
        yield from (secret for secret in _in_columns(text) if secret.suspicion)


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


def _finders_for(lower: str) -> list[tuple[str, _Finder]]:
    """Those whose needles the text's words leave room for. Most are absent, and texts share most of their words."""
    words = set(lower.encode().translate(_LETTERS_ONLY).split())
    return [_FINDERS[index] for index in sorted(set(_ALWAYS_TRIED).union(*filter(None, map(_finders_in, words))))]


@lru_cache(2**15)
def _finders_in(word: bytes) -> list[int]:
    return [index for letters, index in _BY_LETTERS if letters in word] if _ANY_LETTERS.search(word) else []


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


def _by_option(text: str, at: int) -> tuple[int, Secret | None]:
    """`sqlcmd -P x` and its kin, on a command line or in a list of words."""
    if at == 0 or text[at - 1] not in " \t\n'\"" or not (match := _OPTION_VALUE.match(text, at + 2)):
        return at, None
    command = _COMMAND_END.split(text[max(0, at - 400) : at])[-1]
    for option in forms.OPTIONS:
        if not text.startswith(option.flag, at) or (option.attached and match["gap"]):
            continue
        if not re.search(rf"(?<![\w.-])({option.programs})(?![\w:/=])", command):
            continue
        start, end = match.span("quoted" if match["quote"] else "bare")
        if option.after:
            user, sign, _ = text[start:end].partition(option.after)
            start += len(user + sign)
        value = text[start:end]
        if _PORTS.fullmatch(value):
            break  # as in `docker run --name mongo -p 27017:27017`
        return end, Secret(start, end, value, judge("password", value), "a password in a command")
    return at, None


def _by_login(text: str, at: int) -> tuple[int, Secret | None]:
    """`user/password@host` and `user:password@host:5432`, but neither `actions/checkout@v4` nor `mailto:me@host`."""
    if at == 0 or text[at - 1].isspace() or not (match := _LOGIN.search(text, max(0, at - 170), at)):
        return at, None
    value = match["secret"]
    is_random = match["sign"] == ":" and _looks_random(value) and not _ADDRESSEE.match(match[0])
    if _SERVER.match(text, at) or (is_random and not _REVISION.match(text, at)):
        suspicion = judge("password", value)
    elif match["sign"] == "/" and not is_words(value) and not _REVISION.match(text, at):
        suspicion = min(judge("password", value), Suspicion.LIKELY)
    else:
        return at, None
    return at, Secret(match.start("secret"), at, value, suspicion, "a password in a login")


def _by_identity(text: str, at: int) -> tuple[int, Secret | None]:
    """`CREATE USER a IDENTIFIED BY x` with no quotes, but not the sentence "each row is identified by x"."""
    if not (match := _UNQUOTED_IDENTITY.match(text, at)):
        return at, None
    if not text.startswith("IDENTIFIED", at) and not _SQL_ACCOUNT.search(text, max(0, at - 400), at):
        return at, None
    value = match["secret"]
    return match.end(), Secret(*match.span("secret"), value, judge("password", value), "a password in a statement")


def in_lists_of_words(source: str) -> Iterator[Secret]:
    """The passwords in commands such as `["sqlcmd", "-P", "x"]`, which no single string of the source gives away."""
    for flag in re.finditer(r"""-[A-Za-z](?=['"],)""", source):
        _, secret = _by_option(source, flag.start())
        if secret and secret.suspicion:
            yield secret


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


def _by_pair(text: str, at: int) -> tuple[int, Secret | None]:
    begin, end = _word_around(text, at)
    phrase = " ".join(text[max(0, begin - 20) : end].split(" ")[-2:])  # "Access Key" is a key too
    key = text[begin:end] if key_suspicion(text[begin:end]) else phrase
    for before, between in _PAIRS if key_suspicion(key) is Suspicion.LIKELY else ():
        if (lead := between.match(text, end)) and before.search(text, max(0, begin - 12), begin):
            match = _VALUE.match(text, lead.end())
            if match and _looks_random(value := match[form := match.lastgroup or "bare"]):
                suspicion = min(judge(key, value), Suspicion.LIKELY)
                return match.end(), Secret(*match.span(form), value, suspicion, f"the value of `{key}`")
    return at, None


def _looks_random(value: str) -> bool:
    """Unlike `PostgreSQL`, `AES-256` and `99.95%`, which may follow a sensitive word in prose."""
    return any(not (part.isalpha() or part.isdigit()) for part in random_parts(value))


def _in_columns(text: str) -> Iterator[Secret]:
    """The cells of a Markdown table that stand under a sensitive heading."""
    for table in _TABLE.finditer(text):
        headings = table["headings"].split("|")
        for row in _ROW.finditer(text, *table.span("rows")):
            start = row.start()
            for heading, cell in zip(headings, row[0].split("|"), strict=False):
                value = cell.strip(" \t\r`*")
                if key_suspicion(heading) is Suspicion.LIKELY and _looks_random(value):
                    at = start + cell.index(value)
                    yield Secret(at, at + len(value), value, min(judge(heading, value), Suspicion.LIKELY), "a cell")
                start += len(cell) + 1


def _is_assignment(text: str, begin: int, key: str, sign: str, value_at: int) -> bool:
    if sign.endswith("|"):
        return text[max(0, begin - 40) : begin].rstrip(" `*").endswith("|")
    if sign == ">":
        is_blank = text[value_at : value_at + 1] in ("`", '"', "'") and text[begin - 2 : begin - 1] == text[value_at]
        return text[begin - 1 : begin] == "<" and not is_blank  # `"<api_key>"` is for the reader to fill in
    if sign.endswith(","):  # a command as a list of words
        return key.startswith("--") and text[value_at + 1 : value_at + 2] != "-"
    if not sign:
        if key.startswith("-"):
            return text[value_at : value_at + 1] != "-"
        return key.lower() in _SQL_KEYS and text[value_at : value_at + 1] == "'"
    is_in_arn = sign == ":" and text[value_at - 1] == ":" and text[begin - 1 : begin] in (":", "/")
    return not is_in_arn


_FINDERS: list[tuple[str, _Finder]] = [
    *((needle, finder) for needle in _KEY_NEEDLES for finder in (_by_key, _by_pair)),
    *((flag, _by_option) for flag in sorted({option.flag.lower() for option in forms.OPTIONS})),
    ("@", _by_login),
    ("identified ", _by_identity),
    *(
        (needle, _by_pattern(what, pattern, key))
        for table, key in ((forms.SHAPES, None), (forms.PASSWORDS, "password"), (forms.TOKENS, "token"))
        for what, (needles, pattern) in table.items()
        for needle in needles
    ),
]
# The longest run of letters in each needle. One letter, or none, rules nothing out.
_LETTERS = [max(re.split(b"[^a-z]", needle.encode()), key=len) for needle, _ in _FINDERS]
_ALWAYS_TRIED = [index for index, letters in enumerate(_LETTERS) if len(letters) < 2]
_BY_LETTERS = [(letters, index) for index, letters in enumerate(_LETTERS) if len(letters) >= 2]
_ANY_LETTERS = re.compile(b"|".join(letters for letters, _ in _BY_LETTERS))
