"""Renews the table of operators: `python -m tests.tools.operator_table [PACKAGE...]`. It needs `uv`."""

import gzip
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from msgspec import json

from dagdocs.frameworks.airflow.table.stored import CORE, DATA, Definition, Module, Package, packages
from tests.tools.operator_table.modules import Source, read_release
from tests.tools.operator_table.releases import named_releases, oldest_airflow, unpacked

CACHE = Path.home() / ".cache" / "dagdocs-releases"


def merged(releases: list[dict[str, Source]]) -> dict[str, Module]:
    """Each fact once, with the releases in which it holds."""
    table: dict[str, Module] = {}
    for index, sources in enumerate(releases):
        bit = 1 << index
        for path, source in sources.items():
            module = table.setdefault(path, Module())
            module.releases |= bit
            module.deprecated |= bit if source.deprecated else 0
            for name, definition in source.names.items():
                if definition == Definition():
                    module.plain[name] = module.plain.get(name, 0) | bit
                    continue
                variants = {known: bits for bits, known in module.defined.get(name, [])}
                variants[definition] = variants.get(definition, 0) | bit
                module.defined[name] = [(bits, known) for known, bits in variants.items()]
    return table


def decorators(table: dict[str, Module]) -> dict[str, str]:
    found = {}
    for path, module in sorted(table.items(), key=lambda item: item[1].releases):
        for name, variants in module.defined.items():
            shown = dict(variants[-1][1].constants).get("custom_operator_name", "")
            if shown.startswith("@task"):
                found[shown] = f"{path}.{name}"
    return found


def renew(package: str) -> Package:
    releases = named_releases()[package]
    folders = [unpacked(package, release, CACHE) for release in releases]
    table = merged([read_release(folder) for folder in folders])
    (DATA / f"{package}.json.gz").write_bytes(gzip.compress(json.encode(table, order="deterministic"), mtime=0))
    docs = "apache-airflow" if package == CORE else f"apache-airflow-providers-{package}"
    return Package(tuple(releases), tuple(map(oldest_airflow, folders)), docs, decorators(table))


if __name__ == "__main__":
    wanted = sys.argv[1:] or list(named_releases())
    index = packages() if sys.argv[1:] else {}
    with ProcessPoolExecutor() as pool:
        index |= zip(wanted, pool.map(renew, wanted), strict=True)
    lines = [f'"{name}": {json.encode(index[name], order="deterministic").decode()}' for name in sorted(index)]
    (DATA / "index.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
