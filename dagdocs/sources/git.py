"""What git knows about the files of a work tree."""

import os
from pathlib import Path

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # they may belong to another folder


def environment() -> dict[str, str]:
    """The environment in which git finds the repository from its working directory."""
    return {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}


def list_files(folder: Path, *arguments: str) -> list[str] | None:
    """The paths that `git ls-files` prints in the folder, or None if git is missing or refuses."""
    import subprocess

    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [path.rstrip("/") for path in os.fsdecode(done.stdout).split("\0") if path]
