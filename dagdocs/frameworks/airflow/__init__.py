"""A model of the authoring API of Airflow 1.10, 2 and 3."""
