import html
import json
import os
from pathlib import Path

import click

from dagdocs.cli.standalone import THEME, site_name
from dagdocs.errors import UserError
from dagdocs.settings.config_file import NAMES, plugin_block

_USUAL_FOLDERS = ("dags", "flows", "*/dags", "*/flows")
_PLUGINS = """\
plugins:
  - search
  - dagdocs:
      dags: {dags}
"""
_CONFIG = """\
site_name: {name}
site_url: !ENV [DAGDOCS_SITE_URL, null]

{theme}
{plugins}"""


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path), required=False)
@click.option(
    "--github", is_flag=True, help="Add the workflows that publish to GitHub Pages and preview pull requests."
)
def init(folder: Path | None, github: bool) -> None:
    """Write a mkdocs.yml for the DAGs in FOLDER, in the working directory. Files that exist are left alone."""
    here = Path.cwd()
    folder = folder or _likely_folder(here)
    plugins = _PLUGINS.format(dags=_quoted(Path(os.path.relpath(folder)).as_posix()))
    config = next((here / name for name in NAMES if os.path.lexists(name)), here / NAMES[0])
    lacks_plugin = config.exists() and plugin_block(config) is None
    files = {config: _CONFIG.format(name=_quoted(html.escape(site_name(here))), theme=THEME, plugins=plugins)}
    takes_docs = not config.exists() and any(not path.name.startswith(".") for path in Path("docs").glob("*"))
    if not config.exists() and not os.path.lexists("docs"):
        files[here / "docs" / ".gitkeep"] = ""  # MkDocs needs the folder, and git keeps no empty one
    if github:
        from dagdocs.cli import workflows

        files |= workflows.files(config)
    for path, text in files.items():
        _create(path, text)
    if takes_docs:
        click.echo(f"\nAll that is in docs/ becomes part of the site. To keep it out, set `docs_dir` in {config.name}.")
    if lacks_plugin:
        click.echo(f"\n{config.name} does not use dagdocs yet. Add this to it:\n\n{plugins}")
    elif not folder.exists():
        click.echo(f"\nThere is no folder {folder}: check that `dags` in {config.name} names your DAG folder.")
    click.echo(f"\n{workflows.next_steps(config)}" if github else "Run `mkdocs serve` to see the site.")


def _likely_folder(here: Path) -> Path:
    usual = (path for pattern in _USUAL_FOLDERS for path in sorted(here.glob(pattern)))
    has_code = any(any(here.glob(f"{folders}*.py")) for folders in ("", "[!.]*/", "[!.]*/*/"))
    return next(usual, here if has_code else Path("dags"))


def _create(path: Path, text: str) -> None:
    name = os.path.relpath(path)
    if os.path.lexists(path):
        same = path.is_file() and path.read_bytes() == text.encode()
        click.echo(f"{name} is up to date." if same else f"{name} exists already, and is left alone.")
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(text.encode())
    except OSError as error:
        raise UserError(f"Cannot write {name}: {error.strerror}.") from None
    click.echo(f"Wrote {name}")


def _quoted(text: str) -> str:
    """The text as a YAML scalar."""
    import yaml

    written = yaml.safe_dump(text, allow_unicode=True)
    return text if written == f"{text}\n...\n" else json.dumps(text, ensure_ascii=False)
