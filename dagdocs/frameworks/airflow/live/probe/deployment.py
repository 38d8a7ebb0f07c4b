"""Starts Airflow with its own configuration, but with everything that it writes sent to a scratch folder."""

import contextlib
import importlib
import logging
import os
import re
import sys
import traceback
import warnings
from typing import Any

from .channel import Refusal
from .checkout import config_file, configured

_DATABASE_SECTIONS = ("database", "core")
_AIRFLOW_IMPORT = re.compile(r"^(?:from|import) +(airflow\.[\w.]+)", re.MULTILINE)


def configure(request: dict[str, Any], scratch: str, folder: str) -> None:
    os.environ.update(request["env"])
    if not os.path.isfile(config_file()):  # Airflow would create it
        os.environ["AIRFLOW_CONFIG"] = os.path.join(scratch, "airflow.cfg")
        os.environ.setdefault("AIRFLOW_HOME", scratch)
        os.environ.setdefault("AIRFLOW__CORE__PLUGINS_FOLDER", os.path.join(os.path.dirname(folder), "plugins"))
    if not _has_database():
        for section in _DATABASE_SECTIONS:
            os.environ[f"AIRFLOW__{section.upper()}__SQL_ALCHEMY_CONN"] = f"sqlite:///{scratch}/airflow.db"
    os.environ.update(
        PYTHONDONTWRITEBYTECODE="1",
        AIRFLOW__CORE__DAGS_FOLDER=folder,
        AIRFLOW__CORE__LOAD_EXAMPLES="False",
        AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT="0",  # the probe keeps the time
        AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACKS="True",
        AIRFLOW__CORE__DAGBAG_IMPORT_ERROR_TRACEBACK_DEPTH="1000",
        AIRFLOW__LOGGING__BASE_LOG_FOLDER=scratch,
        AIRFLOW__LOGGING__DAG_PROCESSOR_CHILD_PROCESS_LOG_DIRECTORY=scratch,
        AIRFLOW__LOGGING__DAG_PROCESSOR_MANAGER_LOG_LOCATION=os.path.join(scratch, "manager.log"),
        AIRFLOW__SCHEDULER__CHILD_PROCESS_LOG_DIRECTORY=scratch,
        AIRFLOW__WEBSERVER__CONFIG_FILE=os.path.join(scratch, "webserver_config.py"),
    )


def _has_database() -> bool:
    """False for an SQLite file that was never initialised."""
    if any(
        configured(section, f"sql_alchemy_conn_{way}") for section in _DATABASE_SECTIONS for way in ("cmd", "secret")
    ):
        return True
    url = configured("database", "sql_alchemy_conn") or configured("core", "sql_alchemy_conn")
    path = url[len("sqlite:///") :] if url else os.path.join(os.path.dirname(config_file()), "airflow.db")
    return bool(url and not url.startswith("sqlite:")) or (os.path.isfile(path) and os.path.getsize(path) > 0)


def _create_tables(scratch: str) -> None:
    """Airflow 2 queries its database for SubDAGs and aliases. Empty tables are enough."""
    engine = importlib.import_module("airflow.settings").engine
    if version().startswith("2.") and scratch in str(engine.url):
        for name in ("pool", "variable", "connection", "dataset"):
            with contextlib.suppress(ImportError):
                importlib.import_module(f"airflow.models.{name}")
        create = importlib.import_module("sqlalchemy.schema").CreateTable
        with engine.begin() as connection:
            for table in importlib.import_module("airflow.models.base").Base.metadata.tables.values():
                if table.name.startswith(("slot_pool", "variable", "connection", "dataset")):
                    connection.execute(create(table, include_foreign_key_constraints=[]))


def _serve_variables() -> None:
    """In 3.0 the SDK's `Variable.get` fails outside a DAG processor, so ask the backends directly."""
    if version().startswith("3.0."):
        direct = importlib.import_module("airflow.models").Variable.get

        def get(key: str, *args: Any, **kwargs: Any) -> Any:
            return direct(key, *args, **{name.replace("default", "default_var"): kwargs[name] for name in kwargs})

        importlib.import_module("airflow.sdk").Variable.get = staticmethod(get)


def start(scratch: str) -> Any:
    """An empty DagBag."""
    warnings.simplefilter("ignore")
    logging.disable(logging.CRITICAL)
    try:
        importlib.import_module("airflow.models")
        try:
            module = importlib.import_module("airflow.dag_processing.dagbag")
        except ImportError:
            module = importlib.import_module("airflow.models.dagbag")
        _create_tables(scratch)
        _serve_variables()
        return module.DagBag(dag_folder=os.devnull)
    except Exception as error:
        if isinstance(error, ImportError) and error.name in ("airflow", "airflow.models"):
            raise Refusal(f"Airflow is not installed in {sys.executable}. Name a Python that has it.") from None
        problem = traceback.format_exception_only(type(error), error)[-1].strip()
        raise Refusal(f"its Airflow does not start: {problem}") from None


def version() -> str:
    return str(importlib.import_module("airflow").__version__)


def dag_files(bag: Any, folder: str) -> list[str]:
    """The files that Airflow would load, by its own rules and settings."""
    safe_mode = importlib.import_module("airflow.configuration").conf.getboolean("core", "dag_discovery_safe_mode")
    listing = importlib.import_module("airflow.utils.file")
    if hasattr(listing, "list_py_file_paths"):
        return sorted(listing.list_py_file_paths(folder, safe_mode=safe_mode))
    path = importlib.import_module("pathlib").Path(folder)
    return sorted(repr(definition) for _, definition in bag._find_definitions(path, safe_mode=safe_mode))


def warm_up(files: list[str]) -> None:
    """Import Airflow's own modules once, as its DAG processor does, and not again for each file."""
    names = set()
    for path in files:
        with contextlib.suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
            names.update(_AIRFLOW_IMPORT.findall(file.read()))
    for name in sorted(names):
        with contextlib.suppress(Exception):  # the file that needs it will report the error
            importlib.import_module(name)
    with contextlib.suppress(Exception):
        _ = importlib.import_module("airflow.decorators").task.python  # the first use looks up every provider
