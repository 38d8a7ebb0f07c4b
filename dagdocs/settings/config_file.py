"""Finds the plugin's block in `mkdocs.yml` without MkDocs. The file is data: no Python tag is resolved."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from msgspec.structs import replace

from dagdocs.errors import UserError
from dagdocs.settings.conversion import section
from dagdocs.settings.loading import EXCLUSIONS, checkout_top, git_top, load
from dagdocs.settings.schema import Settings

NAMES = ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "properdocs.yaml")


def discover(dags: Sequence[Path] = (), config_file: Path | None = None, **overrides: Any) -> Settings:
    """The settings for these DAG folders or files, or else for the project around the working directory."""
    dags = tuple(Path(os.path.realpath(path)) for path in dags)
    if config_file:
        if (block := plugin_block(config_file)) is None:
            raise UserError(f"{config_file} does not list `dagdocs` under `plugins`.")
        return load(block, config_file.parent, dags=dags, **overrides)
    found = next(_blocks(dags), ({}, Path.cwd()))
    return load(*found, dags=dags, **overrides)


def plugin_block(file: Path) -> dict[str, Any] | None:
    """The block, or None when the file does not use the plugin. It takes the site's `repo_url` unless it has one."""
    config = _document(file, ())
    plugins = _by_name(config.get("plugins"))
    if "dagdocs" not in plugins:
        return None
    block = plugins["dagdocs"] or {}
    if not isinstance(block, dict):
        raise UserError(f"In {file}, `dagdocs` must be followed by indented settings, such as `dags: dags`.")
    block = {name: value for name, value in block.items() if name != "enabled"}  # MkDocs' own switch
    return {"repo_url": config.get("repo_url"), **block}


def with_former_exclusions(settings: Settings, read: Callable[[str], bytes | None]) -> Settings:
    """The settings, which also exclude what another revision did. `read` gives its files, by path from the root."""
    folders = {folder for path in settings.dags for folder in (path, *path.parents)} | {Path.cwd()}
    files = [folder / name for folder in sorted(folders) if folder.is_relative_to(settings.root) for name in NAMES]
    for name in map(settings.relative, files):
        with suppress(UserError):  # a file that was broken then must not stop the change that mends it
            config = _load(io.BytesIO(read(name) or b""), name)
            block = _by_name(config.get("plugins")).get("dagdocs") if isinstance(config, dict) else None
            if isinstance(block, dict):
                former = section({key: block.get(key) for key in EXCLUSIONS}, Settings, settings.root)
                settings = replace(settings, **{key: getattr(settings, key) + former[key] for key in former})
    return settings


def _blocks(dags: Sequence[Path]) -> Iterator[tuple[dict[str, Any], Path]]:
    """The blocks that may apply, nearest first: above the DAGs, then here if it names them."""
    here = Path.cwd()
    start = dags[0] if dags else here
    top = git_top(start) or checkout_top(here if start.is_relative_to(here) else start.parent)
    for folder in (start, *start.parents):
        if folder.is_relative_to(top) and (block := _block_in(folder)) is not None:
            yield block, folder
    if dags and (block := _block_in(here)) is not None:
        named = block.get("dags") if isinstance(block.get("dags"), list) else [block.get("dags", "dags")]
        if any(start.is_relative_to(os.path.realpath(here / str(path))) for path in named or ()):
            yield block, here


def _block_in(folder: Path) -> dict[str, Any] | None:
    for file in (folder / name for name in NAMES if os.access(folder / name, os.R_OK)):
        try:
            if (block := plugin_block(file)) is not None:
                return block
        except UserError:
            if file.is_file() and b"dagdocs" in file.read_bytes():  # else it is another site's, and not ours to judge
                raise
    return None


def _by_name(plugins: Any) -> dict[Any, Any]:
    if not isinstance(plugins, list):
        return plugins if isinstance(plugins, dict) else {}
    entries = [entry if isinstance(entry, dict) else {str(entry): None} for entry in plugins]
    for entry in entries:
        if "dagdocs" in entry and len(entry) > 1:
            raise UserError("In mkdocs.yml, the settings after `- dagdocs:` must be indented further than its name.")
    return {name: block for entry in entries for name, block in entry.items()}


def _document(file: Path, heirs: tuple[Path, ...]) -> dict[str, Any]:
    config = _parse(file)
    if not isinstance(config, dict):
        return {}
    if "INHERIT" not in config:
        return config
    parent = (file.parent / str(config["INHERIT"])).resolve()
    if parent in heirs:
        raise UserError(f"{parent} inherits from itself.")
    return _merged(_document(parent, (*heirs, parent)), config)


def _merged(parent: dict[str, Any], child: dict[str, Any]) -> dict[str, Any]:
    return parent | {
        name: _merged(parent[name], value) if isinstance(value, dict) and isinstance(parent.get(name), dict) else value
        for name, value in child.items()
    }


def _parse(file: Path) -> Any:
    try:
        with file.open("rb") as stream:  # from a stream, errors quote no line of the file
            return _load(stream, str(file))
    except OSError as error:
        raise UserError(f"{file} cannot be read: {error.strerror}.") from None


def _load(stream: BinaryIO, name: str) -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def from_environment(loader: Loader, node: yaml.Node) -> Any:
        """`!ENV NAME`, or `!ENV [NAME, ..., default]`, whose value is typed as if it had been written in place."""
        names, default = (node.value, None) if isinstance(node, yaml.SequenceNode) else ([node], None)
        if len(names) > 1:
            *names, last = names
            default = loader.construct_object(last, deep=True)
        for name in names:
            if (text := os.environ.get(str(name.value))) is not None:
                tag = loader.resolve(yaml.ScalarNode, text, (True, False))
                return loader.construct_object(yaml.ScalarNode(tag, text))
        return default

    Loader.add_constructor("!ENV", from_environment)
    Loader.add_multi_constructor("", lambda loader, tag, node: None)
    try:
        return yaml.load(stream, Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{name} is not valid YAML: {error}") from None
