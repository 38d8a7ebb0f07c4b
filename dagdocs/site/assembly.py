"""Puts a catalog's pages and files together."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import cached_property, partial
from pathlib import Path
from typing import cast
from urllib.parse import quote

from msgspec.structs import replace

from dagdocs import graph, manifest
from dagdocs.cache import Bundle, Cache
from dagdocs.diff import Diff
from dagdocs.errors import UserError
from dagdocs.model import Catalog, Dag, Run
from dagdocs.phrases import capital, listing, plural, spelled_out
from dagdocs.readers import Reading, why_empty
from dagdocs.settings import Settings
from dagdocs.site import plain_text
from dagdocs.site.addresses import Addresses, slug
from dagdocs.site.bodies import Bodies
from dagdocs.site.forge import find_forge
from dagdocs.site.listings import Listing, helper_code, helper_files, listings
from dagdocs.site.page import Page, View
from dagdocs.site.published import Published
from dagdocs.site.rendering import Setup, read_overrides
from dagdocs.site.survey import Survey
from dagdocs.site.team_docs import TeamDocs
from dagdocs.site.views.catalog import catalog_view
from dagdocs.site.views.changes import ChangesView
from dagdocs.site.views.dag import DagView, dag_view, former_page, live_url
from dagdocs.site.views.data import DataView, data_view
from dagdocs.site.views.health import health_view
from dagdocs.site.views.helper import HelperView
from dagdocs.site.views.indexes import Indexes, IndexView
from dagdocs.site.views.lineage import LineageView, lineage_view
from dagdocs.site.views.schedule import schedule_view
from dagdocs.site.views.start import overview, start_view
from dagdocs.sources import text_of

STYLES = "-/dagdocs.css"
SCRIPT = "-/dagdocs.js"
MANIFEST = "manifest.json"
LLMS = "llms.txt"
HOME = "index"

_TABS = {
    "changes": "Changes",
    "start": "Start here",
    "catalog": "Catalog",
    "lineage": "Lineage",
    "data": "Data",
    "schedule": "Schedule",
    "health": "Health",
}
# Exported pages each load the script, and instant navigation would run it again.
_ONCE = '"use strict";\nif (!window.dagdocsLoaded) {{\nwindow.dagdocsLoaded = true;\n{}}}\n'


class Site:
    """Its pages and files are made when first asked for. Asking for `bodies` starts workers, which `close` ends."""

    def __init__(
        self,
        settings: Settings,
        reading: Reading,
        diff: Diff | None,
        *,
        directory_urls: bool = True,
        exported: bool = False,
        published: Published | None = None,
    ) -> None:
        _check(settings)
        self._settings, self._reading, self._diff = settings, reading, diff
        self.run_exports: set[Path] = set()
        self._docs = TeamDocs(settings, reading)
        self._workers = ExitStack()
        self.cache = Cache.open(settings, "pages")
        self.is_preview = diff is not None
        self.warnings: list[str] = [] if reading.catalog.dags else [why_empty(reading.catalog, settings)]
        self.survey = Survey(reading.catalog, self._docs.owners)
        self._changes = {change.dag.key: change for change in diff.dags} if diff else {}
        self._former = [change for key, change in self._changes.items() if key not in self.survey.cards]
        keys = [*self.survey.cards, *(change.dag.key for change in self._former)]
        self.addresses = Addresses.of(keys, settings.prefix)
        # Every README is read now, since the setup lists their images.
        self._overview = overview(self.survey, self._docs)
        for dag in self.survey.dags:
            self._docs.beside(dag)
        self._listings = dict(self._read_listings())
        forge = find_forge(settings)
        self._helpers = dict(self._read_helpers()) if settings.show_source and not forge else {}
        listed = {dag.file: self.addresses.dag(dag.key) for dag in self.survey.dags if self._shows_whole_file(dag)}
        self._runs = self._read_runs()
        self._indexes = Indexes(self.survey, reading)
        self._tabs = {name: title for name, title in _TABS.items() if diff or name != "changes"}
        # The pages that a preview leaves to the published site, by address, each with its URL there.
        self.elsewhere = self._unchanged(diff, published) if diff and published else {}
        indexes = [(name, title) for name, title in self._indexes.titles.items() if self._indexes.is_filled(name)]
        tabs = [*self._tabs.items(), (indexes[0][0], "Indexes")] if indexes else self._tabs.items()
        self.setup = Setup(
            self.addresses,
            self.survey.nouns,
            tuple(tabs),
            tuple(indexes),
            directory_urls,
            forge,
            read_overrides(settings.templates),
            self._docs.images(),
            ".md.txt" if exported else ".md",  # another generator would make a page of Markdown
            listed | {file: self.addresses.helper(file) for file in self._helpers},
            is_excerpt=bool(self.elsewhere),
        )
        self._views: dict[str, DagView] = {}
        self._sections: dict[str, Page] = {}

    @cached_property
    def page_makers(self) -> dict[str, Callable[[], Page]]:
        """By address, for those who need only some of the `pages`."""
        addresses = self.addresses
        return {
            **{addresses.dag(dag.key): partial(self._dag_page, dag) for dag in self.survey.dags},
            **{addresses.dag(each.dag.key): partial(former_page, each, addresses) for each in self._former},
            **{addresses.section(name): partial(self._section, name) for name in self._tabs | self._indexes.titles},
            **{addresses.helper(file): partial(self._helper_page, file) for file in self._helpers},
        }

    @cached_property
    def pages(self) -> list[Page]:
        return [make() for make in self.page_makers.values()]

    @cached_property
    def home(self) -> Page | None:
        """For a site that has no home page of its own."""
        if not self.addresses.prefix:
            return None
        return replace(self._section("changes" if self._diff else "start"), address=HOME, is_searched=False)

    @property
    def pages_and_home(self) -> list[Page]:
        return [*self.pages, self.home] if self.home else self.pages

    @cached_property
    def dag_views(self) -> dict[str, DagView]:
        return {dag.key: self._view(dag) for dag in self.survey.dags}

    @cached_property
    def bodies(self) -> Bodies:
        """The workers start on the DAGs' pages before the other pages' views are worked out."""
        bodies = self._workers.enter_context(closing(self.new_bodies()))
        bodies.expect(map(self._dag_page, self._own_dags), is_last=False)
        bodies.expect(page for page in self.pages_and_home if not isinstance(page.view, DagView))
        return bodies

    def new_bodies(self) -> Bodies:
        return Bodies(self.setup, self.cache, self._settings.workers, self.warnings)

    @property
    def title(self) -> str:
        return capital(self.survey.nouns.many)

    @property
    def outline(self) -> str:
        """What the site holds, in a line for the person who builds it."""
        if left_out := self._docs.left_out:
            return f"{self._counts}. Left out because of what is excluded: {listing(left_out, show=spelled_out)}"
        return self._counts

    @property
    def _counts(self) -> str:
        catalog = self._reading.catalog
        levels: Counter[str] = Counter(finding.level for finding in self.survey.merged_findings)
        counts = [plural(levels[level], level) for level in ("error", "warning")]
        return f"{self.survey.nouns.count(sum(not dag.stand_in for dag in catalog.dags))}, {', '.join(counts)}"

    def watched(self) -> set[Path]:
        """Every file and folder that the site was made from."""
        settings = self._settings
        named = [settings.variables_file, settings.lint.baseline, *settings.lint.custom_rules]
        trees = [settings.templates, *settings.runs, *settings.lint.custom_rules]
        inside = [path for tree in filter(None, trees) for path in tree.rglob("*") if "__pycache__" not in path.parts]
        docs = [settings.root / path for path in self._docs.asked]
        return {*self._reading.watched, *filter(None, named + trees), *inside, *docs}

    @cached_property
    def file_makers(self) -> dict[str, Callable[[], bytes]]:
        """By path, each file that is neither a page nor a DAG's text."""
        named: dict[str, Callable[[], bytes]] = {
            STYLES: lambda: _joined_assets(".css").encode(),
            SCRIPT: lambda: _ONCE.format(_joined_assets(".js")).encode(),
            MANIFEST: lambda: manifest.encode(self._own_catalog()),
            LLMS: lambda: self.llms_txt(self.addresses.prefix).encode(),
            **{name: partial(bytes, content) for name, content in self._docs.image_files.items()},
        }
        return {self.addresses.file(name): make for name, make in named.items()}

    @cached_property
    def texts(self) -> dict[str, Dag]:
        """By path, the DAG that each text is about."""
        return {self.setup.text_path(dag.key): dag for dag in self._own_dags}

    def text(self, dag: Dag) -> str:
        return plain_text.of_dag(self._view(dag))

    def files(self) -> dict[str, bytes]:
        """The content of everything but the pages, by path."""
        files = {path: make() for path, make in self.file_makers.items()}
        with Bundle(self.cache, self.cache.key("texts", self.setup), str) as texts:
            for path, dag in self.texts.items():
                key = self.bodies.keys[self.addresses.dag(dag.key)]  # a DAG's text is made from the same as its page
                files[path] = texts.get(key, partial(self.text, dag)).encode()
        return files

    def llms_txt(self, folder: str) -> str:
        """The list of the DAGs' Markdown, for the site's root or the catalog's folder."""

        def url(path: str) -> str:
            return quote(path.removeprefix(f"{folder}/"))

        entries = ((url(self.setup.text_path(dag.key)), self._view(dag)) for dag in self._own_dags)
        return plain_text.llms_txt(self.title, self._counts, entries, url(self.addresses.file(MANIFEST)))

    def close(self) -> None:
        self._workers.close()

    def _unchanged(self, diff: Diff, published: Published) -> dict[str, str]:
        found = {finding.subject for finding in (*diff.new_findings, *diff.fixed_findings)}
        dags = (dag for dag in self.survey.dags if dag.key not in self._changes and found.isdisjoint(dag.subjects))
        addresses = (self.addresses.dag(dag.key) for dag in dags)
        return {address: url for address in addresses if (url := published.page_url(address))}

    @cached_property
    def _own_dags(self) -> list[Dag]:
        return [dag for dag in self.survey.dags if self.addresses.dag(dag.key) not in self.elsewhere]

    def _own_catalog(self) -> Catalog:
        catalog = self._reading.catalog
        if not self.elsewhere:
            return catalog
        own = {dag.key for dag in self._own_dags}
        dags = tuple(dag for dag in catalog.dags if dag.key in own)
        subjects = {subject for dag in dags for subject in dag.subjects}
        findings = tuple(finding for finding in catalog.findings if finding.subject in subjects)
        return Catalog(dags, findings, tuple(sorted({dag.file for dag in dags})))

    def _section(self, name: str) -> Page:
        if name not in self._sections:
            title = (self._tabs | self._indexes.titles)[name]
            self._sections[name] = Page(self.addresses.section(name), title, self._section_view(name))
        return self._sections[name]

    def _section_view(self, name: str) -> View:
        survey, diff = self.survey, self._diff
        match name:
            case "changes" if diff:
                return ChangesView(diff)
            case "start":
                return start_view(survey, self._overview, self._sizes())
            case "catalog":
                return catalog_view(survey, diff.kinds if diff else {})
            case "lineage":
                return lineage_view(survey)
            case "data":
                return data_view(survey)
            case "schedule":
                return schedule_view(survey)
            case "health":
                return health_view(survey)
        return self._indexes.view(name)

    def _sizes(self) -> dict[str, int]:
        sizes = {}
        for name in (*self._indexes.titles, "data"):
            sizes[name] = len(cast(DataView | IndexView, self._section(name).view).entries)
        sheets = cast(LineageView, self._section("lineage").view).sheets
        return sizes | {"connected": sum(len(sheet.cards) for sheet in sheets)}

    def _dag_page(self, dag: Dag) -> Page:
        return Page(self.addresses.dag(dag.key), dag.id, self._view(dag))

    def _helper_page(self, file: str) -> Page:
        return Page(self.addresses.helper(file), file, HelperView(file, self._helpers[file]), is_searched=False)

    def _view(self, dag: Dag) -> DagView:
        if dag.key not in self._views:
            self._views[dag.key] = replace(
                dag_view(dag, self.survey, self._docs),
                runs=self._runs.get(dag.key, ()),
                live_url=live_url(dag, self._settings.airflow_url),
                listing=self._listings.get(dag.key),
                change=self._changes.get(dag.key),
            )
        return self._views[dag.key]

    def _shows_whole_file(self, dag: Dag) -> bool:
        return dag.key in self._listings and self._listings[dag.key].whole

    def _read_listings(self) -> Iterator[tuple[str, Listing]]:
        if not self._settings.show_source:
            return
        for file, dags in self.survey.by_file.items():
            if file not in self._reading.excluded.files and (content := self._docs.sources.read(file)):
                yield from listings(dags, content, self._docs.masker)

    def _read_helpers(self) -> Iterator[tuple[str, str]]:
        docs = self._docs
        for file in sorted(helper_files(self.survey.dags) - {*self.survey.by_file, *self._reading.excluded.files}):
            content = docs.sources.read(file)
            if content and not docs.is_excluded(file, text_of(content)) and (code := helper_code(content, docs.masker)):
                yield file, code

    def _read_runs(self) -> dict[str, tuple[Run, ...]]:
        if not self._settings.runs:
            return {}
        from dagdocs import runs

        found = runs.load(self._settings.runs, self._reading.catalog.dags)
        self.warnings += found.messages
        self.run_exports.update(file.resolve() for file in found.files)
        return {key: tuple(map(self._docs.masker.record, each)) for key, each in found.by_dag.items()}


def _joined_assets(suffix: str) -> str:
    own = {path.name: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("assets").iterdir())}
    return "\n".join(text for name, text in (graph.assets() | own).items() if name.endswith(suffix))


def _check(settings: Settings) -> None:
    prefix = settings.prefix.strip("/")
    if prefix and any(slug(step) != step for step in prefix.split("/")):
        raise UserError(f"The setting `prefix` must be a plain path such as `dags` or `data/dags`, not {prefix!r}.")
    url = settings.airflow_url
    if url and (not url.lower().startswith(("http://", "https://")) or "@" in url):
        raise UserError("The setting `airflow_url` must start with https:// or http://, and hold no user or password.")
