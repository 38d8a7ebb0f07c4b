from contextlib import closing

import pytest
from markupsafe import Markup

from dagdocs.cache import Cache
from dagdocs.frameworks import Nouns
from dagdocs.site.addresses import Addresses
from dagdocs.site.bodies import Bodies
from dagdocs.site.page import Page, View
from dagdocs.site.rendering import Setup


class Greeting(View, frozen=True):
    name: str

    def render(self, html):
        return Markup("<p>{}</p>").format(self.name)


@pytest.mark.parametrize("folder", [".", "cannot/be/written", None])
def test_a_body_arrives_whether_or_not_the_cache_can_hold_it(tmp_path, folder):
    pages = [Page(name, name, Greeting(name)) for name in ("a", "b")]
    setup, warnings = Setup(Addresses.of([], ""), Nouns("DAG", "DAGs", "operator")), []
    with closing(Bodies(setup, Cache(folder and tmp_path / folder), 1, warnings)) as bodies:
        bodies.expect(pages)
        assert [bodies.take(page) for page in pages] == [b"<p>a</p>", b"<p>b</p>"]
    assert not warnings
