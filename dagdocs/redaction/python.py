"""Finds secrets in Python source, where `password=name` is innocent and `password=get() or "x"` is not."""

import ast
import re
import warnings
from collections.abc import Iterator
from itertools import accumulate

from dagdocs.redaction import text
from dagdocs.redaction.judging import Suspicion, judge, key_suspicion, random_parts
from dagdocs.redaction.text import Secret

_STRING_OR_COMMENT = re.compile(
    r"""\#(?P<comment>[^\n]*) | (?P<quote>'''|\"\"\"|'|")(?P<string>(?:(?!(?P=quote))(?:\\.|.))*+)(?P=quote)?""",
    re.VERBOSE | re.DOTALL,
)
_LOOKUPS = ("get", "getenv", "setdefault", "set", "putenv", "pop", "Param", "Parameter")  # (key, value or default)
_DEFAULTS = ("default", "default_var", "value")
_WRAPPERS = ("SecretStr", "str", "quote", "quote_plus", "b64decode", "Param", "Field", "field")
_LOGINS = ("HTTPBasicAuth", "HTTPDigestAuth", "BasicAuth", "login")  # (user, password)
_LEAVES = {str, type(None), ast.Constant, ast.Load, ast.Store}

_Pair = tuple[str | None, ast.expr | None]


def find(source: str, tree: ast.AST | None = None) -> list[Secret]:
    """The secrets in source whose lines end in a line feed. Give its tree if that is at hand."""
    keyed = text.mentions_sensitive_key(source.replace(".", " ")) or any(name in source for name in _LOGINS)
    if not keyed and not any(text.find(source)):
        return []
    found = [
        secret._replace(start=secret.start + start, end=secret.end + start)
        for start, inside in _strings_and_comments(source)
        for secret in text.find(inside)
    ]
    found += text.in_lists_of_words(source)
    if not keyed:
        return found
    if not (tree := tree or _parse(source)):
        return found + [_doubted(secret, source) for secret in text.find(source)]
    return found + list(_under_keys(tree, source))


def names(source: str, tree: ast.AST | None = None) -> set[str]:
    """The names of variables, attributes and modules, and the words that are written out as keys, in lower case."""
    found: set[str | None] = set()
    for node in _nodes(tree or _parse(source) or ast.Pass()):
        key: ast.expr | None = None
        match node:
            case ast.Name() | ast.Attribute():
                found.add(_name(node))
            case ast.ImportFrom(module=str(path)) | ast.alias(name=path):
                found.update([path, *path.split(".")])
            case ast.Subscript():
                key = node.slice
            case ast.Call(args=[first, *_]) if _name(node.func) in _LOOKUPS:
                key = first
        if isinstance(key, ast.Constant) and isinstance(key.value, str) and not random_parts(key.value):
            found.add(key.value)
    return {name.lower() for name in found if name}


def _parse(source: str) -> ast.AST | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _nodes(tree: ast.AST) -> list[ast.AST]:
    """As `ast.walk`, in a third of the time, and without constants and the marks of loading and storing."""
    nodes = [tree]
    for node in nodes:
        for field in node._fields:
            value = getattr(node, field, None)
            for child in value if type(value) is list else (value,):
                if type(child) not in _LEAVES and isinstance(child, ast.AST):
                    nodes.append(child)
    return nodes


def _doubted(secret: Secret, source: str) -> Secret:
    """Without a syntax tree, what has no quotes may be the name of a variable."""
    return secret if source[secret.start - 1] in "'\"" else secret._replace(suspicion=Suspicion.POSSIBLE)


def _strings_and_comments(source: str) -> Iterator[tuple[int, str]]:
    for match in _STRING_OR_COMMENT.finditer(source):
        group = "string" if match["quote"] else "comment"
        if len(match[group]) > 6:
            yield match.start(group), match[group]


def _under_keys(tree: ast.AST, source: str) -> Iterator[Secret]:
    lines = source.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int, column: int) -> int:
        row = lines[line - 1]
        return starts[line - 1] + (column if row.isascii() else len(row.encode()[:column].decode(errors="ignore")))

    for key, expression in (pair for node in _nodes(tree) for pair in _pairs(node)):
        if not key or not expression or not key_suspicion(key):
            continue
        for literal, most in _literals(expression):
            value = re.sub(r"^(Bearer|Basic|Token) ", "", _text(literal))
            start = offset(literal.lineno, literal.col_offset)
            end = offset(literal.end_lineno or literal.lineno, literal.end_col_offset or 0)
            if suspicion := min(judge(key, value), most):
                yield Secret(*_inside_quotes(source, start, end), value, suspicion, f"the value of `{key}`")


def _inside_quotes(source: str, start: int, end: int) -> tuple[int, int]:
    opening = re.compile(r"""\w{0,2}('''|\"\"\"|'|")""").match(source, start, end)
    return (opening.end(), end - len(opening[1])) if opening and source.endswith(opening[1], 0, end) else (start, end)


def _pairs(node: ast.AST) -> Iterator[_Pair]:
    """The names that the node gives values to."""
    match node:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Tuple(elts=values)):
            yield from zip(map(_name, targets), values, strict=False)
        case ast.Assign():
            yield from ((_name(target), node.value) for target in node.targets)
        case ast.AnnAssign() | ast.NamedExpr():
            yield _name(node.target), node.value
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()]):
            yield _name(node.left), node.comparators[0]
        case ast.arguments():
            named = [argument.arg for argument in node.posonlyargs + node.args]
            yield from zip(reversed(named), reversed(node.defaults), strict=False)
            yield from zip((argument.arg for argument in node.kwonlyargs), node.kw_defaults, strict=True)
        case ast.Dict():
            yield from _entries([(_name(key), value) for key, value in zip(node.keys, node.values, strict=True)])
        case ast.Call():
            yield from _entries([(keyword.arg, keyword.value) for keyword in node.keywords])
            if node.args and isinstance(node.args[0], ast.Constant) and _name(node.func) in _LOOKUPS:
                yield _name(node.args[0]), _default(node)
            if len(node.args) == 2 and _name(node.func) in _LOGINS:
                yield "password", node.args[1]
        case ast.List() | ast.Tuple():
            flags = ((_name(flag), value) for flag, value in zip(node.elts, node.elts[1:], strict=False))
            yield from ((flag, value) for flag, value in flags if flag and flag.startswith("--") and "=" not in flag)


def _entries(entries: list[_Pair]) -> Iterator[_Pair]:
    yield from entries
    named = dict(entries)
    if isinstance(key := named.get("name") or named.get("key"), ast.Constant):  # as Kubernetes lists its variables
        yield from ((_name(key), named.get(name)) for name in _DEFAULTS)
    if isinstance(login := named.get("auth") or named.get("http_auth"), ast.Tuple) and len(login.elts) == 2:
        yield "password", login.elts[1]


def _name(node: ast.expr | None) -> str | None:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.Constant(value=str(name)):
            return name if len(name) < 100 and " " not in name else None
        case ast.Subscript():
            return _name(node.slice) if isinstance(node.slice, ast.Constant) else None
    return None


def _default(call: ast.Call) -> ast.expr | None:
    """The default of a lookup such as `os.getenv("NAME", default)`."""
    for keyword in call.keywords:
        if keyword.arg in _DEFAULTS:
            return keyword.value
    return call.args[1] if len(call.args) > 1 else None


def _literals(expression: ast.expr) -> Iterator[tuple[ast.Constant | ast.JoinedStr, Suspicion]]:
    """The literals in a value, each with a cap on its suspicion: a mere part of a list or sum is never certain."""
    pending: list[tuple[ast.expr | None, Suspicion]] = [(expression, Suspicion.CERTAIN)]
    while pending:
        node, most = pending.pop()
        match node:
            case ast.Constant(value=str() | bytes()):
                yield node, most
            case ast.Constant(value=int(number)) if 10**5 <= number < 10**100:
                yield node, min(most, Suspicion.LIKELY)
            case ast.JoinedStr():
                yield node, most
            case ast.IfExp():
                pending += [(node.body, most), (node.orelse, most)]
            case ast.BoolOp():
                pending += [(value, most) for value in node.values]
            case ast.BinOp():
                pending += [(side, min(most, Suspicion.LIKELY)) for side in (node.left, node.right)]
            case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Set(elts=parts) | ast.Dict(values=parts):
                pending += [(part, min(most, Suspicion.LIKELY)) for part in parts]
            case ast.Call() if _name(node.func) in _WRAPPERS:
                pending.append((node.args[0] if node.args else _default(node), most))
            case ast.Call() if _name(node.func) in _LOOKUPS:
                pending.append((_default(node), most))
            case ast.Call(func=ast.Attribute(value=receiver, attr="encode" | "decode" | "strip")):
                pending.append((receiver, most))


def _text(literal: ast.expr) -> str:
    match literal:
        case ast.Constant(value=bytes(content)):
            return content.decode("latin-1")
        case ast.Constant():
            return str(literal.value)
        case ast.JoinedStr():
            return "".join(map(_text, literal.values))
    return "{}"
