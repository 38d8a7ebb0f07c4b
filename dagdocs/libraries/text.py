"""Functions from text to text."""

import html
import keyword
import re
import shlex
import string
import textwrap
import unicodedata
from urllib import parse

from dagdocs.evaluator.builtin_types import make_mapping
from dagdocs.evaluator.gate import allow, call_host, plain, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.strings import to_text, with_holes
from dagdocs.evaluator.values import Text, Unknown, Value
from dagdocs.libraries.kit import delegated, exports, give_up, stored


def _substitution(name: str) -> Value:
    def run(vm: Machine, self: Value, /, *args: Value, **kwargs: Value) -> Value:
        template, given = plain(vm, self), make_mapping(vm, *args, **kwargs)
        if type(self) is not string.Template:
            give_up(vm, "a subclass of `Template`")
        wanted = template.get_identifiers()
        texts = {key: to_text(vm, value, "s") for key, value in given.items() if plain(vm, key) in wanted}
        shown = {key: text.shown if isinstance(text, Unknown) else text for key, text in texts.items()}
        result = call_host(vm, getattr(template, name), [shown])
        return next((Text(result, text) for text in texts.values() if isinstance(text, Unknown)), result)

    return run


def _slugify(vm: Machine, text: Value, *, separator: Value = "-", lowercase: Value = True) -> str:
    text = plain(vm, text)
    if not text.isascii() or re.search(r"&#?\w+;", text):
        give_up(vm, "how `slugify` spells accents and entities")
    words = re.findall(r"[a-zA-Z0-9]+", re.sub(r"(?<=\d),(?=\d)", "", text.lower() if lowercase else text))
    return str(plain(vm, separator).join(words))


def truth_of_text(value: str) -> int:
    if value.lower() not in "y yes t true on 1 n no f false off 0".split():
        raise ValueError(f"invalid truth value {value!r}")
    return int(value.lower() in "y yes t true on 1".split())


for result in (parse.ParseResult, parse.SplitResult):
    allow(result, "* -encode -count -index", _replace=pure(result._replace, binds=True))

_CHARACTERS = (
    "ascii_letters ascii_lowercase ascii_uppercase digits hexdigits octdigits printable punctuation whitespace"
)
_URLS = """parse_qs parse_qsl quote quote_plus unquote unquote_plus urlencode urljoin urlparse urlsplit urlunparse
urlunsplit"""

MEMBERS = {
    **exports("textwrap", delegated(textwrap, "fill indent shorten wrap"), dedent=with_holes(textwrap.dedent)),
    **exports(
        "string",
        delegated(string, f"{_CHARACTERS} capwords"),
        Template=allow(
            string.Template,
            "get_identifiers",
            **stored("template"),
            **{name: _substitution(name) for name in ("safe_substitute", "substitute")},
        ),
    ),
    **exports("urllib.parse", delegated(parse, _URLS)),
    **exports("shlex", delegated(shlex, "join quote split")),
    **exports("html", delegated(html, "escape unescape")),
    **exports("keyword", delegated(keyword, "iskeyword")),
    **exports("unicodedata", delegated(unicodedata, "category combining lookup name normalize")),
    **exports("slugify", slugify=_slugify),
    **exports("distutils.util", strtobool=pure(truth_of_text, "strtobool")),
}
