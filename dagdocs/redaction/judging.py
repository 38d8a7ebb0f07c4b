"""Judges names and values: which keys hold secrets, and which values are no secret wherever they stand."""

import re
from enum import IntEnum
from functools import lru_cache


class Suspicion(IntEnum):
    """How far a value is taken for a secret. Each degree includes the ones before it."""

    NONE = 0
    POSSIBLE = 1  # masked where it stands
    LIKELY = 2  # masked in every text that it flows into
    CERTAIN = 3  # masked in ids and names too, and reported


# Airflow masks the values of all keys that contain one of these; the last line is ours.
_SENSITIVE = re.compile(
    r"access_?key|api_?key|auth_header|authorization|bearer|connection_?string|(^|_)dsn|keyfile_dict|passphrase|passwd"
    r"|password|private_?key|proxy|proxies|secret|service_account|service_key|token"
    r"|credential|signature|(^|_)(sig|auth|creds)$"
)
_PASSWORD = r"password|passwd|passphrase|pass_phrase|_pwd|^pwd|(^|_)pw|(ssh|store|key|pg|db)pass"
_KEY = (
    "access|account|api|app|auth|consumer|encryption|fernet|license|master|private|secret|service|signing|subscription"
)
_QUALIFIERS = r"(_(\d+|v\d|prod|production|dev|staging|stage|test|qa|value|str|string|b64|base64|default|new|old))*$"
_NAMES_PASSWORD = re.compile(rf"({_PASSWORD})s?{_QUALIFIERS}")
_NAMES_SECRET = re.compile(rf"(secret|token|authorization|auth_header|bearer|(^|_)pass|({_KEY})_?keys?){_QUALIFIERS}")
# These say which secret, where it is or what it is like, as `service_account_name` and `token_type` do.
_ABOUT_SECRET = re.compile(
    r"_(names?|namespace|email|conn_id|arn|path|file|dir|stdin|type|method|backend|prefix|column|field|length|count"
    r"|ttl|expiry)$"
)
_CURSOR = re.compile(r"(page|next|continuation|request|client|idempotency|sync|start|starting|pad|eos)_token")

_REFERENCE = re.compile(
    r"\{\{.*\}\}|\{%.*|\$?\{[^{}:]*(:[-?])?\}|\$\(.*|\$([A-Z_][A-Z0-9_]*|[a-z_]+|\d)|%(\(\w+\))?s|%\w+%|<[^<>]*>"
    r"|\{[A-Za-z_][\w.]*[\[(][bfr]?"  # a field of an f-string, as far as its first quote
    r"|[*x.…_?|>-]*|X+|VALUE|(?i:none|null|true|false|yes|no|str|bearer|basic)",
    re.DOTALL,
)
_DEFAULT = re.compile(
    r"(?i)airflow|changeit|default|disabled|enabled|minioadmin|optional|oracle|password|postgres(ql)?|required|secret"
    r"|string|testing|unknown"
)
_BLANK = re.compile(r"(^|_)your_|placeholder|change_?(me|this)|replace_?(me|this|with)|xxxx")
_STAND_IN = re.compile(
    r"(^|_)(my|some|example|sample|test|todo|tbd|insert|enter|here|foo|redacted|unset)(_|$)|dummy|fake"
)
_NOT_A_LITERAL = re.compile(r"\{[^{}]*\}|\$\{|%s|%\(|<\w[^<>]*>|\*\*\*|\.\.\.")
_LOCATION = re.compile(
    r"(\w+://|arn:|projects/|~?\.{0,2}/[\w.-]+/).*|[\w./-]+\.(json|ya?ml|txt|pem|key|p8|p12|cfg|ini)|0x[0-9a-fA-F]{40}",
    re.DOTALL,
)
_WORDS = re.compile(r"([a-z]+\d?|[a-z]\d[a-z]?|\d{1,2})([-_./: ]+([a-z]+\d?|[a-z]\d[a-z]?|\d{1,2}))*+_?")
_STORED_NAME = re.compile(r"[a-z0-9]+([-_./][a-z0-9]+)+")
_LONG_RUN = re.compile(r"[A-Za-z0-9]{8,}")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]{2})")


@lru_cache(maxsize=4096)
def key_suspicion(key: str) -> Suspicion:
    """LIKELY for a key that names a secret (`db_password`), POSSIBLE for one that mentions it (`secret_id`)."""
    key = _snake(key[-100:])
    if _NAMES_PASSWORD.search(key) or (_NAMES_SECRET.search(key) and not _CURSOR.search(key)):
        return Suspicion.LIKELY
    return Suspicion.POSSIBLE if _SENSITIVE.search(key) and not _ABOUT_SECRET.search(key) else Suspicion.NONE


def judge(key: str, value: str) -> Suspicion:
    """How far a literal that stands under a key is taken for a secret."""
    suspicion = key_suspicion(key)
    if not suspicion or _REFERENCE.fullmatch(value := value.strip()):
        return Suspicion.NONE
    if suspicion is Suspicion.POSSIBLE or not can_be_traced(value) or _NOT_A_LITERAL.search(value[:1000]):
        return Suspicion.POSSIBLE
    if _LOCATION.fullmatch(value):
        return Suspicion.POSSIBLE
    key, words = _snake(key), _snake(value[:200])
    if words.removesuffix("s") in key:  # API_KEY = "API_KEY" holds the name of a Variable
        return Suspicion.POSSIBLE
    innocent = _is_no_password(value, words) if _NAMES_PASSWORD.search(key) else _is_no_token(key, value)
    return Suspicion.LIKELY if innocent or _BLANK.search(words) else Suspicion.CERTAIN


def _is_no_password(value: str, words: str) -> bool:
    """A password may well consist of words, unless they are a label, a stand-in or the name of a secret."""
    if not is_words(value):
        return False
    named = ("pass" in words and len(value) < 18) or (key_suspicion(words) and re.search("[_ ]", value))
    return bool(named or _STAND_IN.search(words) or "/" in value or value.count(" ") > 3)


def _is_no_token(key: str, value: str) -> bool:
    """Tokens are random. A bare `secret` is what Kubernetes and the clouds call a stored one, by its name."""
    stored = _STORED_NAME.fullmatch(value) and not re.search(r"[0-9][a-z]+[0-9]|[-_](?!20\d\d$)\d{3,}$", value)
    named = stored and (key == "secret" or "/" in value)
    return bool(named or " " in value or (is_words(value) and (len(value) < 14 or "_" in _snake(value))))


def can_be_traced(value: str) -> bool:
    """Whether text that contains the value can be taken to have got it from there. Not so for `1` or `airflow`."""
    return len(value) >= 6 and not _DEFAULT.fullmatch(value)


def is_words(value: str) -> bool:
    """Whether it reads as `db-password`, `SLACK_TOKEN` or `Api key` do, and not as random characters."""
    words = _CAMEL.sub("_", value[:200])
    parts = re.split(r"[-_./: ]+", words)
    regular = all(part.islower() or part.isupper() or part.istitle() or not part.isalpha() for part in parts)
    return regular and max(map(len, parts)) < 20 and bool(_WORDS.fullmatch(words.lower()))


def random_parts(text: str) -> set[str]:
    """The long runs of letters and digits that read as no words."""
    return {run for run in set(_LONG_RUN.findall(text)) if not is_words(run)}


def _snake(name: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", _CAMEL.sub("_", name).lower()).strip("_")
