"""Links to the repository's files on GitHub, GitLab and their kin."""

import re
from pathlib import Path
from urllib.parse import quote, urlsplit

from dagdocs.errors import UserError
from dagdocs.model import Record
from dagdocs.settings import Settings
from dagdocs.sources.git import GitRepository

_SCP_STYLE = re.compile(r"(?:[^/]*@)?([\w.-]{2,}):(?!//)(.+)")
# By a word in the host's name: what follows the repository's address, and what marks a line.
_LAYOUTS = {
    "gitlab": ("/-/blob/{branch}/", "#L{line}"),
    "bitbucket": ("/src/{branch}/", "#lines-{line}"),
    "codeberg": ("/src/{branch}/", "#L{line}"),
    "gitea": ("/src/{branch}/", "#L{line}"),
    "dev.azure": ("?path=/", "&line={line}&lineEnd={line}&lineStartColumn=1"),
    "": ("/blob/{branch}/", "#L{line}"),
}


class Forge(Record, frozen=True):
    base: str  # the address of the root, ready for a path
    line_mark: str

    def url(self, file: str, line: int | None = None) -> str:
        return self.base + quote(file) + (self.line_mark.format(line=line) if line else "")


def find_forge(settings: Settings) -> Forge | None:
    """The forge that `repo_url` names, or else the git remote."""
    try:
        git = GitRepository.around(settings.root, "")
    except UserError:
        git = None
    home = web_address(settings.repo_url or (_remote(git) if git else ""))
    if home is None:
        return None
    # HEAD is the default branch, which lacks what a preview shows.
    branch = settings.repo_branch or (git and settings.diff_base and git.commit("HEAD")) or "HEAD"
    host = urlsplit(home).netloc
    files, line_mark = next(layout for word, layout in _LAYOUTS.items() if word in host)
    inside = git and git.top != settings.root and settings.root.is_relative_to(git.top)
    folder = settings.root.relative_to(git.top) if git and inside else Path()
    return Forge(home + files.format(branch=quote(branch)) + "".join(f"{quote(p)}/" for p in folder.parts), line_mark)


def web_address(remote: str) -> str | None:
    """A remote's address in a browser, without user, password or query. A local remote has none."""
    scp = _SCP_STYLE.fullmatch(remote)
    try:
        parts = urlsplit(f"ssh://{scp[1]}/{scp[2].lstrip('/')}" if scp else remote)
        port = parts.port
    except ValueError:
        return None
    # An `@` past the host is the end of a password that holds a slash.
    if not parts.hostname or "@" in parts.path + parts.query + parts.fragment:
        return None
    path = parts.path.rstrip("/").removesuffix(".git")
    if parts.scheme in ("http", "https"):
        return f"{parts.scheme}://{parts.hostname}{f':{port}' if port else ''}{path}"
    return f"https://{parts.hostname}{path}" if parts.scheme in ("ssh", "git", "git+ssh") else None


def _remote(git: GitRepository) -> str:
    """The address of `origin`, or else of the first remote, as configured: `insteadOf` rewrites are private."""
    lines = git.ask("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    remotes = dict(line.partition(" ")[::2] for line in lines)
    return remotes.get("remote.origin.url") or next(iter(remotes.values()), "")
