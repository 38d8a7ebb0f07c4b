"""Runs git, and finds the commit to compare with. Nothing here writes to the checkout or its index."""

import os
import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import Self

from msgspec import Struct

from dagdocs.errors import UserError

_SET_BY_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")  # they may belong to another folder
_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.M)
_DEEPEN = "Run `git fetch --unshallow`; in GitHub Actions, give actions/checkout `fetch-depth: 0`."


def environment() -> dict[str, str]:
    """The environment in which git finds the repository from its working directory."""
    return {name: value for name, value in os.environ.items() if name not in _SET_BY_HOOKS}


def list_files(folder: Path, *arguments: str) -> list[str] | None:
    """The paths that `git ls-files` prints in the folder, or None if git is missing or refuses."""
    command = ["git", "-c", "core.fsmonitor=false", "ls-files", "-z", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment(), capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return None
    return [path.rstrip("/") for path in os.fsdecode(done.stdout).split("\0") if path]


def edited_files(folder: Path, commit: str) -> frozenset[str]:
    """The files in the folder that may differ from the commit, new ones too. Some were only saved again."""
    differing = GitRepository(folder).ask("diff-index", "-z", "--name-only", "--relative", commit, "--").split("\0")
    return frozenset(filter(None, (*differing, *(list_files(folder, "--others", "--exclude-standard") or ()))))


def not_checked_out(folder: Path) -> frozenset[str]:
    """The files in the folder that a sparse checkout leaves out."""
    skipped = (entry.removeprefix("S ") for entry in list_files(folder, "-t") or () if entry.startswith("S "))
    return frozenset(path for path in skipped if not os.path.lexists(folder / path))


class GitRepository(Struct, frozen=True):
    """A git work tree."""

    top: Path

    @classmethod
    def around(cls, folder: Path, remedy: str) -> Self:
        """The repository that holds `folder`. `remedy` ends the message if there is none."""
        if not shutil.which("git"):
            raise UserError(f"git is not installed, or not on PATH. {remedy}")
        result = cls(folder).run("rev-parse", "--show-toplevel")
        if result.returncode:
            raise UserError(f"{folder} is not in a git work tree ({os.fsdecode(result.stderr).strip()}). {remedy}")
        return cls(Path(os.fsdecode(result.stdout).removesuffix("\n")).resolve())

    def start(self, *arguments: str) -> subprocess.Popen[bytes]:
        pipe = subprocess.PIPE
        command = ["git", *arguments]
        return subprocess.Popen(
            command, cwd=self.top, env=environment(), stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    def run(self, *arguments: str) -> subprocess.CompletedProcess[bytes]:
        command = ["git", *arguments]
        return subprocess.run(command, cwd=self.top, env=environment(), stdin=subprocess.DEVNULL, capture_output=True)

    def ask(self, *arguments: str) -> str:
        """What git prints, or nothing if it fails."""
        result = self.run(*arguments)
        return "" if result.returncode else os.fsdecode(result.stdout).strip()

    def commit(self, revision: str) -> str:
        """The id of the commit that a revision names, or nothing."""
        if revision.startswith("-") or "\0" in revision or not shutil.which("git"):
            return ""
        found = self.ask("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")
        return found if found.isalnum() else ""  # git also accepts `^main`

    def merge_base(self, revision: str) -> str:
        """The last commit that the work tree shares with `revision`."""
        commit = self.commit(revision)
        if not commit:
            raise UserError(
                f"git knows no revision {revision!r}, and there is no such manifest. {self._hint(revision)}"
            )
        heads = filter(None, map(self.commit, ("HEAD", "MERGE_HEAD")))
        if base := self.ask("merge-base", commit, *heads):
            return base
        if self._is_shallow():
            raise UserError(f"This clone is shallow, and does not reach back to where it left {revision!r}. {_DEEPEN}")
        raise UserError(f"HEAD shares no history with {revision!r}. Name the branch that this one started from.")

    def former_path(self, path: Path, commit: str) -> Path | None:
        """Where a file or folder that `commit` lacks was moved from, going by git's renames."""
        now = path.relative_to(self.top).as_posix()
        fields = self.ask("diff-index", "-z", "--name-status", "-M", "--diff-filter=R", commit, "--").split("\0")
        origins = Counter(
            old.removesuffix(new.removeprefix(now))
            for old, new in zip(fields[1::3], fields[2::3], strict=False)
            if (new == now or new.startswith(f"{now}/")) and old.endswith(new.removeprefix(now))
        )
        return self.top / origins.most_common(1)[0][0] if origins else None

    def line_in(self, commit: str, file: str, line: int) -> int:
        """Where a line of the work tree stands in `commit`. For one that it lacks, the nearest line above."""
        patch = self.ask("diff-index", "--unified=0", commit, "--", f":(literal){file}")
        shift = 0
        for hunk in _HUNK.finditer(patch):
            old_start, old_length, start, length = map(int, hunk.groups(default="1"))
            if line < start or (line == start and length == 0):  # a deletion names the line before it
                break
            if line < start + length:
                return max(old_start, 1)
            shift += old_length - length
        return line + shift

    def _hint(self, revision: str) -> str:
        if self.commit(f"origin/{revision}"):
            return f"Did you mean 'origin/{revision}'?"
        if self._is_shallow():
            return f"This clone is shallow, so it may lack the revision. {_DEEPEN}"
        return "Check the name, or fetch it first with `git fetch`."

    def _is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository") == "true"
