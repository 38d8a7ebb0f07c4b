"""Finds the folders that Python would import from, for what the setting `packages` names."""

import ast
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from dagdocs.errors import UserError

_LAYOUTS = ("lib/*/site-packages", "lib64/*/site-packages", "Lib/site-packages")
_MAPPING = re.compile(r"^MAPPING\b[^=\n]*= *(\{.*\})", re.MULTILINE)  # in the finder that setuptools writes


def import_folders(named: Sequence[Path], root: Path) -> tuple[tuple[Path, ...], tuple[Path, ...]]:
    """The folders of installed packages, and the repository's own folders that are installed as editable."""
    installed, own = [], []
    for folder in named:
        if not folder.is_dir():
            raise UserError(f"The folder {folder} (in `packages`) does not exist. Install the packages first.")
        if root.is_relative_to(folder):
            raise UserError(f"The folder {folder} (in `packages`) holds the repository. Name a narrower one.")
        for site in [path.resolve() for layout in _LAYOUTS for path in sorted(folder.glob(layout))] or [folder]:
            installed.append(site)
            for path in filter(os.path.isdir, _editable(site)):
                if path.is_relative_to(root) and not path.is_relative_to(folder):
                    own.append(path)
                elif not root.is_relative_to(path):
                    installed.append(path)
    return tuple(dict.fromkeys(installed)), tuple(dict.fromkeys(own))


def _editable(site: Path) -> Iterator[Path]:
    """Where editable installs lead. The lines of a `.pth` file that are code name no folder, and are never run."""
    for file in sorted(site.glob("*.pth")):
        with suppress(OSError, ValueError):
            lines = file.read_text("utf-8-sig").splitlines()
            yield from (Path(os.path.realpath(site / line.strip())) for line in lines if line.strip())
    for file in sorted(site.glob("__editable__*_finder.py")):
        with suppress(OSError, ValueError, SyntaxError, TypeError, AttributeError):
            for mapping in _MAPPING.findall(file.read_text("utf-8-sig")):
                yield from (Path(os.path.realpath(path)).parent for path in ast.literal_eval(mapping).values())
