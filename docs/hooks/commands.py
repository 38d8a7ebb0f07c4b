"""A MkDocs hook that completes the command reference with the options that the commands really have."""

import click

from dagdocs.cli import COMMANDS, main
from dagdocs.cli.options import reading_options

MARKER = "<!-- Each command's options follow, written by docs/hooks/commands.py. -->"


def on_page_markdown(markdown: str, **_: object) -> str:
    return markdown.replace(MARKER, reference()) if MARKER in markdown else markdown


def reference() -> str:
    shared = _options(click.command()(reading_options(lambda settings: None)))
    parts = []
    for name in COMMANDS:
        command = main.get_command(click.Context(main), name)
        assert command
        usage = " ".join(["dagdocs", name, *command.collect_usage_pieces(click.Context(command))])
        options = _options(command)
        reads = shared.keys() <= options.keys()
        parts += [f"## {name}", f"```text\n{usage}\n```", _help(command)]
        parts.append(_table({flag: text for flag, text in options.items() if not (reads and flag in shared)}))
        parts.append("It also takes the [reading options](#reading-options)." if reads else "")
    return "\n\n".join([*parts, "## Reading options", _table(shared)])


def _help(command: click.Command) -> str:
    return "\n".join(line.strip() for line in (command.help or "").splitlines() if line.strip() != "\b")


def _options(command: click.Command) -> dict[str, str]:
    return dict(filter(None, (each.get_help_record(click.Context(command)) for each in command.params)))


def _table(options: dict[str, str]) -> str:
    rows = [f"| `{flag}` | {text} |" for flag, text in options.items()]
    return "\n".join(["| Option | Meaning |", "|---|---|", *rows]) if rows else ""
