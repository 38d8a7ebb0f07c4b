"""The site, as pages and files that any generator can publish. `Site` is in `dagdocs.site.assembly`."""
