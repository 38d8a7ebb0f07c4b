- id: dagdocs
  name: dagdocs lint
  description: Find faults in Airflow DAGs and Prefect flows without running them.
  entry: dagdocs lint
  language: python
  # A change to a helper, a config file or one DAG can break another DAG, so every run reads the whole folder.
  pass_filenames: false
  always_run: true
