"""The source of a file that makes tasks, or defines the functions that they run."""

from typing import ClassVar

from dagdocs.site.page import View


class HelperView(View, frozen=True):
    template: ClassVar[str] = "helper.html"

    file: str
    code: str  # masked
