"""Arguments that dag-factory makes from plain YAML: dates, durations, functions, datasets and schedules."""

from __future__ import annotations

import re
from datetime import date, datetime, timedelta

from dagdocs.evaluator.host_classes import model_class
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import Unknown, Value
from dagdocs.frameworks.airflow.authoring.assets import Condition, Dataset
from dagdocs.frameworks.airflow.authoring.dag_arguments import timetable_class
from dagdocs.frameworks.airflow.authoring.state import state_of
from dagdocs.frameworks.airflow.declarative.building import (
    Config,
    imported,
    known,
    member_of_file,
    now,
    pinned,
    sequence,
    without,
)
from dagdocs.frameworks.airflow.declarative.dagfactory.configs import PACKAGE
from dagdocs.frameworks.airflow.declarative.documents import Document, read_text
from dagdocs.libraries.kit import send
from dagdocs.libraries.system import disk

_CALLBACKS = [
    *(f"on_{event}_callback" for event in "execute failure retry skipped success".split()),
    "sla_miss_callback",
]
_IN_SECONDS = {
    "dagrun_timeout_sec": "dagrun_timeout",
    "execution_delta_secs": "execution_delta",
    "execution_timeout_secs": "execution_timeout",
    "retry_delay_sec": "retry_delay",
    "sla_secs": "sla",
}
_DURATION = re.compile(r"(\d+)\s+(hour|minute|second|day)", re.IGNORECASE)
_TOKEN = re.compile(r"[()&|]|[^\s()&|]+")


def is_from_1(vm: Machine) -> bool:
    """Release 1.0 stopped translating several keys, and passes them on to Airflow as they are."""
    return (pinned(vm, PACKAGE) or ()) >= (1,)


def converted(vm: Machine, config: Config) -> Config:
    """The settings of a DAG or task, or their `default_args`."""
    config = dict(config)
    for key in () if is_from_1(vm) else _IN_SECONDS.keys() & config.keys():
        config[_IN_SECONDS[key]] = call(vm, vm.external("datetime.timedelta"), (), {"seconds": config.pop(key) or 0})
    for key in ("start_date", "end_date"):
        if config.get(key) is not None:
            config[key] = _moment(vm, config[key], config.get("timezone", "UTC"))
    if isinstance(config.get("execution_delta"), str) and (match := _DURATION.match(config["execution_delta"])):
        config["execution_delta"] = timedelta(**{f"{match[2].lower()}s": int(match[1])})
    for key in (*_CALLBACKS, "execution_date_fn"):
        take_function(vm, config, key)
    if isinstance(config.get("default_args"), dict):
        config["default_args"] = converted(vm, config["default_args"])
    return config


def _moment(vm: Machine, value: Value, zone: Value) -> Value:
    if isinstance(value, Unknown):
        return value
    if isinstance(value, str):
        if _DURATION.match(value):
            return now(vm)
        value = call(vm, vm.external("pendulum.parse"), [value])
    elif type(value) is date:
        value = datetime(value.year, value.month, value.day)
    return send(vm, value, "replace", tzinfo=call(vm, vm.external("pendulum.timezone"), [zone]))


def take_function(vm: Machine, config: Config, key: str, stem: str = "") -> None:
    """Sets `key` from an import path, a `callback` with its arguments, `STEM_name` in `STEM_file`, or `STEM_lambda`."""
    name, file, source = (config.pop(f"{stem or key}_{part}", None) for part in ("name", "file", "lambda"))
    given = config.get(key)
    if name is not None and file is not None:
        config[key] = member_of_file(vm, file, name)
    elif source is not None:
        config[key] = call(vm, vm.external("builtins.eval"), [source, {}])
    elif isinstance(given, dict) and "callback" in given:
        function, arguments = imported(vm, given["callback"]), without(given, frozenset({"callback"}))
        config[key] = call(vm, vm.external("functools.partial"), [function], arguments)
    elif given is not None:
        config[key] = imported(vm, given)


def _dataset(vm: Machine, uri: Value) -> Value:
    return call(vm, model_class(vm, Dataset), [uri]) if isinstance(uri, str | Unknown) else uri


def _catalogue(vm: Machine, path: Value) -> Config:
    """URIs by name, from a file that lists datasets."""
    listed = Document(vm, {}).load(read_text(vm, disk.path_text(vm, path))).get("datasets", [])
    return {entry["name"]: entry["uri"] for entry in listed if "uri" in entry}


def datasets(vm: Machine, value: Value) -> Value:
    """The inlets or outlets of a task."""
    if isinstance(value, dict) and "file" in value:
        if isinstance(value["file"], Unknown):
            return value["file"].derive()
        value = [uri for name, uri in _catalogue(vm, value["file"]).items() if name in value["datasets"]]
    return [_dataset(vm, uri) for uri in value] if isinstance(value, list) else value


def schedule(vm: Machine, value: Value) -> Value:
    if isinstance(value, str):
        return None if value.strip().lower() == "none" else value
    if isinstance(value, list):
        return [_dataset(vm, uri) for uri in value if not (uri is None or (isinstance(uri, str) and not uri.strip()))]
    if not isinstance(value, dict) or (is_from_1(vm) and state_of(vm).version.surely_from(3)):
        return value
    for key, needs in (("and", "all"), ("or", "any")):
        if key in value:
            return Condition.of(vm, needs, [schedule(vm, part) for part in value[key]])
    if "callable" in value:
        return call(vm, imported(vm, value["callable"]), (), value.get("params"))
    names = value["datasets"]
    text = names if isinstance(names, str) else " & ".join(map(known, sequence(vm, names, "`datasets`")))
    condition = _Expression(vm, text, _catalogue(vm, value["file"]) if "file" in value else {}).any()
    if value.get("timetable") is None:
        return condition
    both = {"timetable": value["timetable"], "datasets": condition}
    return call(vm, timetable_class(vm, "DatasetOrTimeSchedule"), (), both)


class _Expression:
    """Datasets joined by `&` and `|`."""

    def __init__(self, vm: Machine, text: str, uris: Config) -> None:
        self.vm, self.uris = vm, uris
        self.tokens = _TOKEN.findall(text)[::-1]

    def any(self) -> Value:
        return self._series("|", "any", lambda: self._series("&", "all", self._operand))

    def _series(self, sign: str, needs: str, operand: Value) -> Value:
        parts = [operand()]
        while self.tokens[-1:] == [sign]:
            self.tokens.pop()
            parts.append(operand())
        return Condition.of(self.vm, needs, parts) if len(parts) > 1 else parts[0]

    def _operand(self) -> Value:
        if (token := self.tokens.pop()) != "(":
            return _dataset(self.vm, self.uris.get(token, token))
        inner = self.any()
        self.tokens.pop()
        return inner
