"""Where dagdocs was installed from, in a form that pip can use on another machine."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from dagdocs.errors import UserError
from dagdocs.sources.git import GitRepository

_SCP_ADDRESS = re.compile(r"\A(?:[^@/]+@)?([^:/]{2,}):(?!//)/?")


def installed_from() -> dict[str, Any]:
    """The installer's `direct_url.json`; empty after an installation by name."""
    record: dict[str, Any] = json.loads(distribution("dagdocs").read_text("direct_url.json") or "{}")
    return record


def requirement(record: dict[str, Any], repository: GitRepository) -> str | None:
    """None if only this machine can reach the source. The bare name would do worse: anyone may register it."""
    url, vcs, folder = record.get("url", ""), record.get("vcs_info"), record.get("subdirectory", "")
    if url.startswith("file:"):
        path = Path(url2pathname(urlsplit(url).path), folder).resolve()
        return _local(path, vcs["commit_id"] if vcs else None, repository)
    if vcs:
        return _remote(url, f"{vcs['vcs']}+", f"@{vcs['commit_id']}", folder)
    return _remote(url, "", "", folder)


def _local(path: Path, commit: str | None, repository: GitRepository) -> str | None:
    try:
        clone = GitRepository.around(path if path.is_dir() else path.parent, "") if path.exists() else None
    except UserError:
        return None
    if clone is None or not clone.ask("ls-files", "--", str(path)):
        return None
    inner = path.relative_to(clone.top).as_posix()
    if clone.top == repository.top:
        return inner if inner == "." else f"./{inner}"
    if not path.is_dir():
        return None
    url = _SCP_ADDRESS.sub(r"ssh://\1/", clone.ask("remote", "get-url", "origin"))
    return _remote(url, "git+", f"@{commit or clone.commit('HEAD')}", "" if inner == "." else inner)


def _remote(url: str, before: str, after: str, folder: str) -> str | None:
    """Credentials and queries stay behind. A runner has no SSH key, so it uses HTTPS."""
    parts = urlsplit(url)
    if not parts.hostname or parts.scheme == "file":
        return None
    scheme, host = parts.scheme, parts.netloc.rpartition("@")[2]
    if scheme == "ssh":
        scheme, host = "https", parts.hostname
    return f"dagdocs @ {before}{scheme}://{host}{parts.path}{after}" + (f"#subdirectory={folder}" if folder else "")
