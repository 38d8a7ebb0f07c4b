"""The named releases, and their source."""

import re
import subprocess
import tomllib
from collections.abc import Iterator
from pathlib import Path

_NEEDS_AIRFLOW = re.compile(r"^Requires-Dist: apache-airflow ?\(?>=(\d+\.\d+)", re.MULTILINE)


def named_releases() -> dict[str, list[str]]:
    named = tomllib.loads(Path(__file__).with_name("releases.toml").read_text(encoding="utf-8"))
    return {name: text.split() for name, text in {"airflow": named["airflow"], **named["providers"]}.items()}


def unpacked(package: str, release: str, cache: Path) -> Path:
    """The folder that holds a release's files. Only wheels are taken, so none of their code runs."""
    folder = cache / f"{package}-{release}"
    if not any(folder.glob("*.dist-info")):
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.11", f"--target={folder}"]
        subprocess.run(["uv", "pip", "install", *options, *_distributions(package, release)], check=True)
    return folder


def _distributions(package: str, release: str) -> list[str]:
    major, _, rest = release.partition(".")
    if package != "airflow":
        return [f"apache-airflow-providers-{package}=={release}"]
    if major == "2":
        return [f"apache-airflow=={release}"]
    return [f"apache-airflow-core=={release}", f"apache-airflow-task-sdk==1.{rest}"]  # they go in step


def modules(folder: Path) -> Iterator[tuple[str, Path]]:
    for path in sorted((folder / "airflow").rglob("*.py")):
        parts = path.relative_to(folder).with_suffix("").parts
        if all(part.isidentifier() for part in parts):
            yield ".".join(parts).removesuffix(".__init__"), path


def oldest_airflow(folder: Path) -> str:
    """The first Airflow that a provider's release can be installed with."""
    match = _NEEDS_AIRFLOW.search(next(folder.glob("*.dist-info/METADATA")).read_text(encoding="utf-8"))
    return match[1] if match else "2.0"
