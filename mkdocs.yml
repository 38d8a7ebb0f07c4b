site_name: dagdocs
site_description: A catalog site for Airflow DAGs and Prefect flows, read from source without running it
site_url: !ENV [DAGDOCS_SITE_URL, null]

theme:
  name: material
  font: false
  icon:
    logo: material/graph-outline
  features: [content.code.copy, navigation.instant, navigation.sections, navigation.top, search.suggest]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light mode}

plugins:
  - search
  - dagdocs:
      dags: [docs/examples/dags, docs/examples/flows]
      runs: docs/examples/runs
      show_source: true
      show_values: true

hooks: [docs/hooks/commands.py, docs/hooks/rules.py]

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

exclude_docs: |
  /examples/
  /hooks/
not_in_nav: /rules/

validation:
  omitted_files: warn
  anchors: warn

nav:
  - Home: index.md
  - getting-started.md
  - Example catalog: dags/index.md
  - Guides:
      - guides/onboarding.md
      - guides/prefect.md
      - guides/graphs.md
      - guides/data.md
      - guides/runs.md
      - guides/publishing.md
      - guides/pull-requests.md
      - guides/linting.md
      - guides/testing.md
      - guides/upgrading.md
      - guides/declarative.md
      - guides/live.md
      - guides/secrets.md
      - guides/customising.md
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - rules/index.md
      - reference/manifest.md
      - reference/understood.md
      - reference/operators.md
      - reference/speed.md
  - architecture.md
