"""The Changes page of a preview."""

from markupsafe import Markup

from dagdocs.diff import Diff
from dagdocs.site.page import View
from dagdocs.site.rendering import Renderer


class ChangesView(View, frozen=True):
    diff: Diff

    def render(self, html: Renderer) -> Markup:
        from dagdocs.site import changes

        return html.render("preview.html", body=Markup(changes.page(self.diff, html)))
