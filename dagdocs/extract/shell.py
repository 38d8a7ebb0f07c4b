"""The simple commands of a shell script. A variable whose value is not known becomes a hole."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from itertools import takewhile

from msgspec import Struct

MAX_CHARACTERS = 200_000

_NESTED_SUBSTITUTIONS = _NESTED_LOOPS = 3
_MAX_UNROLLED = 5000  # commands
_TESTS = frozenset("[ [[ case if test".split())
_PLAIN = re.compile(r"[\w./:=-]+")
_OPERATORS = "();<>|&\n"
_SYNTAX = re.compile(r"""[();<>|&\n'"`$#\\]""")
_COMMENT = re.compile(r"""(\\.|'[^']*'|"(?:[^"\\]|\\.|\\\n)*+")|^[ \t]*#.*|[ \t]#\s.*""", re.MULTILINE)  # or a string
_HERE_DOCUMENT = re.compile(r"""<<-?[ \t]*['"]?(\w+)['"]?(.{0,500})\n((?s:.*?))(?:^[ \t]*\1[ \t]*$|\Z)""", re.M)
_SUBSTITUTION = re.compile(r"(?:\$|(?<!\S)[<>])\(([^()]*)\)")
_DESCRIPTOR = re.compile(r"\s\d(?=>)")
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*|\d)(?::?-([^{}]*))?\}|\$([A-Za-z_]\w*|\d)")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_LEADING = frozenset("! do elif else export if then until while {".split())
# Programs that start the rest of their line, each with its flags that take a value.
_STARTERS = {
    **dict.fromkeys(("command", "exec", "nohup", "time"), ""),
    "env": "-u -C",
    "nice": "-n",
    "sudo": "-u -g",
    "timeout": "-k -s",
    "xargs": "-a -d -I -L -n -P",
}

_Command = tuple[list[str], str | None]  # its words and its input


class Simple(Struct, frozen=True):
    words: list[str]
    stdin: str | None = None  # the text that it is fed, or the name of the file
    folder: str = ""  # where earlier `cd` commands led


def simple_commands(script: str, environment: Mapping[str, str]) -> list[Simple]:
    """Raises `ValueError` for a script that is too long, or whose quotes do not close."""
    if len(script) > MAX_CHARACTERS:
        raise ValueError
    if not _SYNTAX.search(script) and "=" not in script:
        return [Simple(words) for words in _started(script.split())]
    variables, folder = dict(environment), ""
    found: list[Simple] = []

    def value_of(variable: re.Match[str]) -> str:
        name = variable[1] or variable[3]
        return variables.get(name, variable[2] or f"{{{name}}}")

    def expanded(word: str) -> str:
        return _VARIABLE.sub(value_of, word)[:MAX_CHARACTERS].replace("\\`", "`")

    for words, stdin in _unrolled(list(_split(script))):
        words = words.copy()  # a loop's turns share theirs
        while words and (words[0] in _LEADING or _ASSIGNMENT.match(words[0])):
            if assigned := _ASSIGNMENT.match(words.pop(0)):
                variables[assigned[1]] = expanded(assigned[2])
        if words and _VARIABLE.fullmatch(words[0]):  # a variable may hold a program with its options
            words[:1] = expanded(words[0]).split()
        words = [expanded(word) for word in words]
        if words[:1] == ["cd"]:
            folder = posixpath.join(folder, *words[1:2])
        else:
            found += [Simple(each, stdin and expanded(stdin), folder) for each in _started(words)]
    return found


def _unrolled(commands: list[_Command]) -> list[_Command]:
    """A loop over plain words becomes one copy of its body for each, unless a test may spare some of them."""
    done: list[_Command] = []
    loops: list[tuple[int, list[str]]] = []  # where each open one starts, and the words after its keyword
    for words, stdin in commands:
        own = words[1:] if words[:1] in (["do"], ["then"], ["else"]) else words
        if own[:1] in (["for"], ["while"], ["until"]):
            loops.append((len(done), own[1:]))
        done.append((words, stdin))
        if own[:1] == ["done"] and loops:
            start, head = loops.pop()
            if len(loops) >= _NESTED_LOOPS:
                continue
            body, items = done[start:], head[2:] if head[1:2] == ["in"] else []
            is_plain = all(map(_PLAIN.fullmatch, items)) and all(_TESTS.isdisjoint(each[:2]) for each, _ in body)
            if items and is_plain and len(done) + len(items) * len(body) <= _MAX_UNROLLED:
                done[start:] = [each for item in items for each in (([f"{head[0]}={item}"], None), *body)]
    return done


def _started(words: list[str]) -> Iterator[list[str]]:
    """The commands that these words run, past programs such as `sudo` and `xargs`."""
    if words[:2] in (["command", "-v"], ["trap", "-"]):  # these only look a program up, or remove a handler
        return
    start, takes_items = 0, False
    while start < len(words) and words[start] in _STARTERS:
        starter, start = words[start], start + 1
        takes_items |= starter == "xargs"
        while start < len(words) and (words[start].startswith("-") or _ASSIGNMENT.match(words[start])):
            start += 2 if words[start] in _STARTERS[starter].split() else 1
        start += starter == "timeout"  # its duration
    if takes_items and "-I" in words[: start - 1]:
        placeholder = words[words.index("-I") + 1]
        words = [word.replace(placeholder, "{}") if placeholder else word for word in words]
    words = words[start:]
    if words[:1] == ["find"]:
        actions = [index + 1 for index, word in enumerate(words) if word in ("-exec", "-execdir")]
        for first, end in zip(actions, [*actions[1:], None], strict=False):
            yield _with_items(list(takewhile(lambda word: word not in (";", "+"), words[first:end])))
    elif words[:1] in (["eval"], ["trap"]):
        yield ["sh", "-c", " ".join(words[1:] if words[0] == "eval" else words[1:2])]
    elif words:
        yield _with_items(words) if takes_items else words


def _with_items(words: list[str]) -> list[str]:
    """The items go where `{}` stands, or else at the end."""
    filled = [word.replace("{}", "{item}") for word in words]
    return [*words, "{item}"] if filled == words else filled


def _split(script: str) -> Iterator[_Command]:
    inner: list[str] = []

    def quoted(document: re.Match[str]) -> str:
        return f" < {shlex.quote(document[3])} {document[2]}"

    def output(substitution: re.Match[str]) -> str:
        words = substitution[1].split()
        if len(words) == 2 and words[0] in ("cat", "<"):
            return words[1]  # the file's name stands for its text
        inner.append(substitution[1])
        return "{output}"

    script = _HERE_DOCUMENT.sub(quoted, script.replace("\r\n", "\n"))
    script = _DESCRIPTOR.sub(" ", _COMMENT.sub(r"\1", script)).replace("\\\n", " ")
    for _ in range(_NESTED_SUBSTITUTIONS):  # from the inside out
        script = _SUBSTITUTION.sub(output, script)
    lexer = shlex.shlex("\n".join([script, *inner, ""]), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t", True, ""
    words: list[str] = []
    stdin, redirection = None, ""
    for word in list(lexer):
        if not word or word.strip(_OPERATORS):
            if "<" in redirection:
                stdin = word
            elif not redirection:
                words.append(word)
            redirection = ""
        elif "<" in word or ">" in word:
            redirection = word
        else:
            is_piped = word.strip() == "|" and words[:1] in (["cat"], ["echo"])
            passed = (words[-1] if len(words) > 1 else stdin) if is_piped else None
            yield words, stdin
            words, stdin = [], passed
