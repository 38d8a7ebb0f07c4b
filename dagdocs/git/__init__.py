"""A repository's past, read from git's objects. Nothing here writes to the checkout or its index."""

from dagdocs.git.repository import Repository
from dagdocs.git.tree import GitTree

__all__ = ["GitTree", "Repository"]
