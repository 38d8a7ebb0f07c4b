"""What is usual where the evaluated code is deployed. Each framework adds what is particular to it."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field

STANDARD = frozenset(sys.stdlib_module_names)
MODELLED = frozenset("attr attrs dateutil jinja2 packaging pendulum pydantic pytz yaml".split())
COMMON = MODELLED | frozenset(
    """
    azure boto3 botocore celery clickhouse cx_Oracle databricks datadog datahub dbt docker dotenv
    duckdb elasticsearch github gitlab google great_expectations grpc jira kafka kubernetes looker mlflow mysql numpy
    openai openlineage oracle pandas paramiko polars psycopg2 pymongo pyspark pytest ray redis requests sagemaker
    salesforce sendgrid sentry_sdk slack slack_sdk snowflake soda sqlalchemy stripe tableau telegram toml trino
    """.split()
)
# Packages that only compute, or speak HTTP as `requests` does. They build no graphs, and open no tables or objects.
UTILITIES = frozenset(
    """
    aiohttp arrow bs4 cattrs cryptography furl geojson holidays httpx humanize inflection jmespath jsonpath_ng
    jsonschema loguru lxml matplotlib nltk openpyxl PIL pyproj requests_oauthlib rich scipy shapely sklearn slugify
    spacy stringcase structlog tabulate tldextract tqdm unidecode urllib3 xmltodict yarl
    """.split()
)


@dataclass(frozen=True, kw_only=True)
class Conventions:
    # Packages. A folder that is named like a common one may be the repository's own, or have nothing to do with the
    # import. A modelled one is never taken from the repository as a whole.
    common: frozenset[str] = COMMON
    modelled: frozenset[str] = MODELLED
    installed: Mapping[str, str] = field(default_factory=dict)  # the package of each distribution that is always there
    extras: Mapping[str, str] = field(default_factory=dict)  # how the distributions below each package are named
    with_lowercase_constants: frozenset[str] = frozenset()  # in other common packages, such a name is a function
    vocabulary: tuple[str, ...] = ()  # an installed package that uses one of these words is read
    integrations: frozenset[str] = frozenset()  # these are known by name, and read only where a graph needs them

    # Folders of the project that modules are imported from.
    path_folders: tuple[str, ...] = ()  # the deployment puts these on `sys.path`, so they are searched first
    source_folders: tuple[str, ...] = ("src",)

    # Where the project lies in a deployment.
    homes: tuple[str, ...] = ()  # the first is the working directory
    home_variable: str | None = None  # the environment variable that names the home
    user_home: str | None = None  # the home, as a path that starts with `~`
    folder_name: str | None = None  # what the scanned folder is called inside a home
    folder_variable: str | None = None  # the environment variable that names the scanned folder
    clone_name: str | None = None  # what a clone of the repository is usually called
