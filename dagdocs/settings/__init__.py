"""The settings, whose one home is the plugin's block in `mkdocs.yml`."""

from dagdocs.settings.config_file import discover, plugin_block
from dagdocs.settings.loading import git_top, load
from dagdocs.settings.schema import FIELD, LintSettings, Policy, Section, Settings

__all__ = ["FIELD", "LintSettings", "Policy", "Section", "Settings", "discover", "git_top", "load", "plugin_block"]
