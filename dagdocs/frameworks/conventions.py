"""How each framework is usually deployed, as far as the evaluator must know."""

from dagdocs.evaluator.conventions import COMMON, MODELLED, Conventions

# One repository may use several frameworks, so each knows the packages of all.
_MODELLED = MODELLED | {"airflow", "cosmos", "dagfactory", "gusty", "prefect"}
_COMMON = COMMON | _MODELLED | {"astro", "astronomer"}

AIRFLOW = Conventions(
    common=_COMMON,
    modelled=_MODELLED,
    installed={"apache-airflow": "airflow", "apache-airflow-core": "airflow"},
    extras={"airflow.providers": "apache-airflow-providers"},
    with_lowercase_constants=frozenset({"airflow"}),
    vocabulary=("airflow", "dag_id", "default_args"),
    path_folders=("plugins",),
    source_folders=("include", "src"),
    homes=(
        "/opt/airflow",
        "/usr/local/airflow",
        "/home/airflow/gcs",
        "/home/airflow/airflow",
        "/root/airflow",
        "/home/airflow",
    ),
    home_variable="AIRFLOW_HOME",
    user_home="~/airflow",
    folder_name="dags",
    folder_variable="AIRFLOW__CORE__DAGS_FOLDER",
    clone_name="repo",
)

_INTEGRATIONS = "airbyte aws azure databricks dbt docker email gcp github kubernetes shell slack snowflake sqlalchemy"
PREFECT = Conventions(
    common=_COMMON,
    modelled=_MODELLED,
    installed={"prefect": "prefect"},
    vocabulary=("prefect",),
    integrations=frozenset(f"prefect_{name}" for name in _INTEGRATIONS.split()),
    source_folders=("plugins", "include", "src"),
)
