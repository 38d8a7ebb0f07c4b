"""Ways to build a site in a test, and to read it back."""

import json
from html.parser import HTMLParser
from pathlib import Path
from unittest import mock
from urllib.parse import unquote, urljoin, urlsplit

import yaml
from click.testing import CliRunner
from mkdocs.commands.build import build
from mkdocs.config import load_config

from dagdocs import pipeline
from dagdocs.cli import main
from dagdocs.readers import Reading
from tests.builders import write


def reading_of(catalog):
    """Makes a model stand in for the repository, for what is easier to state than to write as a DAG file."""
    return mock.patch.object(pipeline, "read", return_value=Reading(catalog))


def mkdocs_build(root, block=None, files=None, **config):
    """Build through the plugin, strictly unless told otherwise, and give the site's folder."""
    plugins = ["search", {"dagdocs": {"dags": "dags", **(block or {})}}]
    theme = {"name": "material", "font": False}
    config = {"site_name": "Test", "theme": theme, "plugins": plugins, "strict": True, **config}
    write(root, {"mkdocs.yml": yaml.safe_dump(config), "docs/.keep": "", "dags/.keep": "", **(files or {})})
    build(load_config(str(root / "mkdocs.yml")))
    return root / "site"


def build_catalog(root, catalog, block=None, files=None, **config):
    with reading_of(catalog):
        return mkdocs_build(root, block, files, **config)


def dagdocs(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)


def dag_file(id, extra="", body='EmptyOperator(task_id="start") >> EmptyOperator(task_id="load_orders")'):
    return f"""
        from airflow.providers.standard.operators.empty import EmptyOperator
        from airflow.sdk import DAG

        with DAG({id!r}, {extra}):
            {body}
    """


class Document(HTMLParser):
    """A page's elements and ids, and the text of its body."""

    def __init__(self, path):
        super().__init__()
        self.elements, self._pieces = [], []
        self.html = Path(path).read_text("utf-8")
        self.feed(self.html)
        self.text = " ".join("".join(self._pieces).split())
        self.ids = [attributes["id"] for _, attributes in self.elements if "id" in attributes]

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self._pieces.append(" " if tag in ("dt", "dd", "td", "th", "li", "p", "div", "h2", "h3") else "")

    def handle_data(self, data):
        self._pieces.append(data)

    def values(self, *names):
        return [attributes[name] for _, attributes in self.elements for name in names if attributes.get(name)]

    def between(self, start, end):
        return self.text.partition(start)[2].partition(end)[0].strip()


def broken_links(site):
    """Every relative link, on any page, whose file or anchor does not exist."""
    pages = {path.relative_to(site).as_posix(): Document(path) for path in site.rglob("*.html")}
    del pages["404.html"]  # its links are absolute
    broken = []
    for name, page in pages.items():
        for link in page.values("href", "src", "action"):
            if urlsplit(link).scheme:
                continue
            url = urlsplit(urljoin(f"http://site/sub/{name}", link))
            target = unquote(url.path).removeprefix("/sub/") + "index.html" * url.path.endswith("/")
            if not (site / target).is_file() or (url.fragment and unquote(url.fragment) not in pages[target].ids):
                broken.append((name, link))
    return broken


def search_index(site):
    entries = json.loads((site / "search/search_index.json").read_text())["docs"]
    return {entry["location"]: f"{entry['title']} {entry['text']}" for entry in entries}
