"""Functions from text to text."""

import textwrap

from dagdocs.evaluator.strings import with_holes
from dagdocs.stdlib.kit import delegated, exports

MEMBERS = exports("textwrap", delegated(textwrap, "fill indent shorten wrap"), dedent=with_holes(textwrap.dedent))
