"""Mends a file with syntax errors, or drops its broken statements, so that the rest can be read on the same lines."""

import ast
import re
from collections.abc import Iterator

MAX_ATTEMPTS = 400
MAX_CHARACTERS = 4_000_000  # compiled over all attempts

Edit = dict[int, str]  # new text, by the index of a line
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_COMMENT = re.compile(r"""\s*(#[^'"]*)?$""")
_TAIL = re.compile(r"""\s*(\bas \w+\s*)?[,:]?$""")  # what follows the last bracket of a line
_REACH = 6  # how many lines from the reported one a mistake is looked for


def problem(source: str | bytes) -> SyntaxError | None:
    """The error that importing would raise. Some, such as a repeated keyword, only the compiler finds."""
    try:
        compile(source, "", "exec", dont_inherit=True)
    except SyntaxError as error:
        return error
    except ValueError as error:  # a null byte, in early releases of 3.11
        return SyntaxError(str(error))
    return None


def repaired(text: str) -> ast.Module:
    lines = text.replace("\0", "").split("\n")
    attempts = iter(range(min(MAX_ATTEMPTS, MAX_CHARACTERS // (len(text) + 1))))
    error = problem("\n".join(lines))
    while error:
        for edit, _ in zip(_edits(lines, error), attempts, strict=False):
            changed = [edit.get(index, line) for index, line in enumerate(lines)]
            remaining = problem("\n".join(changed))
            if remaining is None or _row(lines, remaining) > max(_row(lines, error), *edit):
                lines, error = changed, remaining
                break
        else:
            return _beginning(lines, error)
    return ast.parse("\n".join(lines))


def _beginning(lines: list[str], error: SyntaxError) -> ast.Module:
    """What stands before the error."""
    starts = [row for row in range(_row(lines, error), -1, -1) if lines[row].strip()]
    outermost = [row for row in starts if not _margin(lines[row])]
    for row in [*starts[:_REACH], *outermost[:_REACH], *outermost[-2:]]:
        if problem(text := "\n".join(lines[:row])) is None:
            return ast.parse(text)
    return ast.Module([], [])


def _row(lines: list[str], error: SyntaxError) -> int:
    return min(max(error.lineno or 1, 1), len(lines)) - 1


def _code(line: str) -> str:
    return line[: match.start()] if len(line) < 1000 and (match := _COMMENT.search(line)) else line


def _margin(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _margin_after(line: str) -> str:
    return _margin(line) + "    " if _code(line).endswith(":") else _margin(line)


def _above(lines: list[str], row: int) -> Iterator[int]:
    return (index for index in range(row - 1, -1, -1) if _code(lines[index]))


def _last_row(lines: list[str], row: int) -> int:
    """Where the statement that starts on a line ends, going by indentation."""
    depth, last = len(_margin(lines[row])), row
    for index in range(row + 1, len(lines)):
        if code := _code(lines[index]):
            if _code(lines[last]).endswith(":") or (len(_margin(code)) <= depth and code.lstrip()[0] not in ")]}"):
                break
            last = index
    return last


def _edits(lines: list[str], error: SyntaxError) -> Iterator[Edit]:
    """Edits to try, from the likeliest small one to the dropping of whole statements.

    Python tells kinds of syntax error apart only in its message. That picks the edits; the compiler judges each.
    """
    row = _row(lines, error)
    if isinstance(error, IndentationError):
        yield from _indentations(lines, row)
    elif "unterminated" in error.msg:
        yield from _quotes(lines, row, (error.offset or 1) - 1)
    else:
        yield from _brackets(lines, row, error)
        yield from _punctuation(lines, row, min((error.end_lineno or 0) - 1, len(lines) - 1))
    yield from _omissions(lines, row)


def _indentations(lines: list[str], row: int) -> Iterator[Edit]:
    yield {index: line.expandtabs(4) for index, line in enumerate(lines[: row + 1])} | {row: lines[row].expandtabs(4)}
    margins = dict.fromkeys(_margin_after(lines[index]) for index in _above(lines, row))
    for margin in sorted(margins, key=lambda margin: abs(len(margin) - len(_margin(lines[row]))))[:_REACH]:
        yield {row: margin + lines[row].lstrip()}
    for index in list(_above(lines, row))[:1]:
        yield {index: lines[index].replace(_margin(lines[index]), _margin(lines[row]), 1)}
        yield {index: _code(lines[index]) + " pass"}


def _quotes(lines: list[str], row: int, column: int) -> Iterator[Edit]:
    """A missing quote pairs the later ones wrongly, so it may belong anywhere on the line."""
    line = lines[row]
    quote = next((character for character in line[column:] if character in "\"'"), '"')
    for match in list(re.finditer(r"[,)\]}:]|$", line))[:20]:
        yield {row: line[: match.start()] + quote + line[match.start() :]}
    for match in list(re.finditer(r"[=(\[]", line))[:20]:
        yield {row: line[: match.end()] + quote + line[match.end() :]}


def _closed(line: str, closer: str) -> str:
    code = _code(line)
    end = match.start() if (match := _TAIL.search(code, max(0, len(code) - 200))) else len(code)
    return f"{code[:end]}{closer} {code[end:]}"


def _brackets(lines: list[str], row: int, error: SyntaxError) -> Iterator[Edit]:
    line, column = lines[row], (error.offset or 1) - 1
    if opened := re.search(r"(?:^|opening parenthesis )'([(\[{])'(?: on line (\d+))?", error.msg):
        closer, first = _CLOSERS[opened[1]], int(opened[2] or row + 1) - 1
        inner = range(first + 1, _last_row(lines, first) + 1)[:40]
        names_its_line = opened[2] is not None
        if inner and not names_its_line:
            yield {inner[-1]: _code(lines[inner[-1]]) + closer}
        likeliest = [first, *inner[-1:]] if names_its_line else [*inner[-1:], first]
        for index in dict.fromkeys([*likeliest, *inner]):
            yield {index: _closed(lines[index], closer)}
        yield {row: line[:column] + closer + line[column:]}
        yield {row: line[:column] + closer + line[column + 1 :]}
    if error.msg.startswith(("unmatched", "closing")):
        yield {row: line[:column] + line[column + 1 :]}


def _punctuation(lines: list[str], row: int, last: int) -> Iterator[Edit]:
    yield {row: _code(lines[row]) + ":"}
    near = [*range(row, last + 1)[-_REACH:], row, *list(_above(lines, row))[:1]]
    for index in dict.fromkeys(near):
        yield {index: _code(lines[index]) + ","}
    for space in list(re.finditer(r"""(?<=[\w"')\]}]) +(?=[\w"'])""", lines[row]))[::-1][:20]:
        yield {row: lines[row][: space.start()] + ", " + lines[row][space.end() :]}
    for index in [row, *list(_above(lines, row))[:_REACH]]:  # an open bracket makes the next statement look wrong
        yield {index: _closed(lines[index], ")")}


def _omissions(lines: list[str], row: int) -> Iterator[Edit]:
    yield {row: _margin(lines[row]) + "pass"}
    yield {row: ""}
    starts, depth = [row], len(_margin(lines[row]))
    if lines[row].lstrip().startswith((")", "]", "}")):  # its statement starts at the same margin
        depth += 1
    for index in _above(lines, row):
        if len(_margin(lines[index])) < depth:
            starts.append(index)
            depth = len(_margin(lines[index]))
    for start in starts:
        last = max(row, _last_row(lines, start))
        for filler in ("pass", "if 1:"):
            yield dict.fromkeys(range(start, last + 1), "") | {start: _margin(lines[start]) + filler}
