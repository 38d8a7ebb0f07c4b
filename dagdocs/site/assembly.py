"""Puts a catalog's pages and files together."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import replace

from dagdocs import graph, manifest
from dagdocs.diff import Diff
from dagdocs.errors import UserError
from dagdocs.model import Catalog, Run
from dagdocs.phrases import capital, listing, plural, spelled_out
from dagdocs.readers import Reading, why_empty
from dagdocs.settings import Settings
from dagdocs.site import plain_text, search
from dagdocs.site.addresses import Addresses, slug
from dagdocs.site.bodies import Bodies
from dagdocs.site.forge import find_forge
from dagdocs.site.listings import Listing, listings
from dagdocs.site.page import Page, View
from dagdocs.site.published import Published
from dagdocs.site.rendering import Setup, read_overrides
from dagdocs.site.survey import Survey
from dagdocs.site.team_docs import TeamDocs
from dagdocs.site.views.catalog import catalog_view
from dagdocs.site.views.changes import ChangesView
from dagdocs.site.views.dag import DagView, dag_view, former_page, live_url
from dagdocs.site.views.data import data_view
from dagdocs.site.views.health import health_view
from dagdocs.site.views.indexes import IndexView, index_views
from dagdocs.site.views.lineage import lineage_view
from dagdocs.site.views.schedule import schedule_view
from dagdocs.site.views.start import start_view

STYLES = "-/dagdocs.css"
SCRIPT = "-/dagdocs.js"
MANIFEST = "manifest.json"
LLMS = "llms.txt"


class Site:
    """Making one starts the workers that render its bodies; `close` ends them."""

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
        self._docs = TeamDocs(settings, reading)
        self.warnings: list[str] = [] if reading.catalog.dags else [why_empty(reading.catalog, settings)]
        self.survey = Survey(reading.catalog, self._docs.owners)
        former = [change for change in diff.dags if change.dag.key not in self.survey.cards] if diff else []
        self.addresses = Addresses.of([*self.survey.cards, *(change.dag.key for change in former)], settings.prefix)
        sections = self._sections()
        self.dag_views = dict(self._dag_views())
        # The pages that a preview leaves to the published site, by address, each with its URL there.
        self.elsewhere = self._unchanged(diff, published) if diff and published else {}
        tabs = [(name, page.title) for name, page in sections.items() if not isinstance(page.view, IndexView)]
        indexes = [(name, page.title) for name, page in sections.items() if _is_filled_index(page.view)]
        if indexes:
            tabs.append((indexes[0][0], "Indexes"))
        self.setup = Setup(
            self.addresses,
            self.survey.nouns,
            tuple(tabs),
            tuple(indexes),
            directory_urls,
            find_forge(settings),
            read_overrides(settings.templates),
            self._docs.images(),
            ".md.txt" if exported else ".md",  # another generator would make a page of Markdown
            {view.dag.file: key for key, view in self.dag_views.items() if view.listing and view.listing.whole},
            is_excerpt=bool(self.elsewhere),
        )
        self.dag_pages = {
            key: Page(self.addresses.dag(key), view.dag.id, view, search.of_dag(view.dag))
            for key, view in self.dag_views.items()
        }
        self.pages = [*self.dag_pages.values(), *(former_page(c, self.addresses) for c in former), *sections.values()]
        self.is_preview = diff is not None
        front = replace(sections["changes" if diff else "start"], address="index", search="")
        self.home = front if self.addresses.prefix else None  # for a site that has no home page of its own
        own = [page for page in self.pages if page.address not in self.elsewhere]
        self.bodies = Bodies([*own, *filter(None, [self.home])], self.setup, settings, self.warnings)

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

    def files(self) -> dict[str, bytes]:
        """The content of everything but the pages, by path."""
        sources = {path.name: path.read_text("utf-8") for path in sorted(Path(__file__).with_name("assets").iterdir())}
        parts = graph.assets() | sources
        styles = "\n".join(text for name, text in parts.items() if name.endswith(".css"))
        script = "\n".join(text for name, text in parts.items() if name.endswith(".js"))
        texts = {
            STYLES: styles,
            # Exported pages each load the script, and instant navigation would run it again.
            SCRIPT: f'"use strict";\nif (!window.dagdocsLoaded) {{\nwindow.dagdocsLoaded = true;\n{script}}}\n',
            MANIFEST: manifest.dumps(self._own_catalog()),
            LLMS: self.llms_txt(self.addresses.prefix),
        }
        named = {name: text.encode() for name, text in texts.items()} | self._docs.image_files
        files = {self.addresses.file(name): content for name, content in named.items()}
        for key, view in self._own_views.items():
            files[self.setup.text_path(key)] = plain_text.of_dag(view).encode()
        return files

    def llms_txt(self, folder: str) -> str:
        """The list of the DAGs' Markdown, for the site's root or the catalog's folder."""

        def url(path: str) -> str:
            return quote(path.removeprefix(f"{folder}/"))

        entries = ((url(self.setup.text_path(key)), view) for key, view in self._own_views.items())
        return plain_text.llms_txt(self.title, self._counts, entries, url(self.addresses.file(MANIFEST)))

    def close(self) -> None:
        self.bodies.close()

    def _unchanged(self, diff: Diff, published: Published) -> dict[str, str]:
        found = {finding.subject for finding in (*diff.new_findings, *diff.fixed_findings)}
        views = (view for view in self.dag_views.values() if not view.change and found.isdisjoint(view.dag.subjects))
        addresses = (self.addresses.dag(view.dag.key) for view in views)
        return {address: url for address in addresses if (url := published.page_url(address))}

    @cached_property
    def _own_views(self) -> dict[str, DagView]:
        return {key: view for key, view in self.dag_views.items() if self.addresses.dag(key) not in self.elsewhere}

    def _own_catalog(self) -> Catalog:
        catalog = self._reading.catalog
        if not self.elsewhere:
            return catalog
        dags = tuple(dag for dag in catalog.dags if dag.key in self._own_views)
        subjects = {subject for dag in dags for subject in dag.subjects}
        findings = tuple(finding for finding in catalog.findings if finding.subject in subjects)
        return Catalog(dags, findings, tuple(sorted({dag.file for dag in dags})))

    def _sections(self) -> dict[str, Page]:
        survey, diff = self.survey, self._diff
        indexes = index_views(survey, self._reading)
        sizes = {index.name: len(index.entries) for index in indexes}
        data, lineage = data_view(survey), lineage_view(survey)
        sizes |= {"data": len(data.entries), "connected": sum(len(sheet.cards) for sheet in lineage.sheets)}
        views: dict[str, tuple[str, View]] = {"changes": ("Changes", ChangesView(diff))} if diff else {}
        views |= {
            "start": ("Start here", start_view(survey, self._docs, sizes)),
            "catalog": ("Catalog", catalog_view(survey, diff.kinds if diff else {})),
            "lineage": ("Lineage", lineage),
            "data": ("Data", data),
            "schedule": ("Schedule", schedule_view(survey)),
            "health": ("Health", health_view(survey)),
        }
        pages = {
            name: Page(self.addresses.section(name), title, view, search.entry(title))
            for name, (title, view) in views.items()
        }
        pages["data"] = replace(pages["data"], search=data.search_text())
        for index in indexes:
            pages[index.name] = Page(self.addresses.section(index.name), index.title, index, index.search_text())
        return pages

    def _dag_views(self) -> Iterator[tuple[str, DagView]]:
        changes = {change.dag.key: change for change in self._diff.dags} if self._diff else {}
        sources = dict(self._listings())
        for dag in self.survey.dags:
            view = replace(
                dag_view(dag, self.survey, self._docs),
                runs=self._runs.get(dag.key, ()),
                live_url=live_url(dag, self._settings.airflow_url),
                listing=sources.get(dag.key),
                change=changes.get(dag.key),
            )
            yield dag.key, view

    def _listings(self) -> Iterator[tuple[str, Listing]]:
        if not self._settings.show_source:
            return
        for file, dags in self.survey.by_file.items():
            if file not in self._reading.excluded.files and (content := self._docs.sources.read(file)):
                yield from listings(dags, content, self._docs.masker)

    @cached_property
    def _runs(self) -> dict[str, tuple[Run, ...]]:
        if not self._settings.runs:
            return {}
        from dagdocs import runs

        found = runs.load(self._settings.runs, self._reading.catalog.dags)
        self.warnings += found.messages
        return {key: tuple(map(self._docs.masker.record, each)) for key, each in found.by_dag.items()}


def _is_filled_index(view: View) -> bool:
    return isinstance(view, IndexView) and bool(view.entries)


def _check(settings: Settings) -> None:
    prefix = settings.prefix.strip("/")
    if prefix and any(slug(step) != step for step in prefix.split("/")):
        raise UserError(f"The setting `prefix` must be a plain path such as `dags` or `data/dags`, not {prefix!r}.")
    url = settings.airflow_url
    if url and (not url.lower().startswith(("http://", "https://")) or "@" in url):
        raise UserError("The setting `airflow_url` must start with https:// or http://, and hold no user or password.")
