"""`json`."""

import json

from dagdocs.evaluator.builtin_types import callback
from dagdocs.evaluator.gate import call_host, exception_type, plain, pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import exports, give_up
from dagdocs.libraries.system.streams import content_of, emit

_DUMPS = pure(json.dumps)


def _load(vm: Machine, source: Value, /, **options: Value) -> Value:
    if options.pop("cls", None) is not None:
        give_up(vm, "a JSON decoder of the code's own")
    hooks = {name: callback(vm, options.pop(name)) for name in list(options) if name != "strict" and options[name]}
    return call_host(vm, json.loads, [content_of(vm, source)], plain(vm, options) | hooks)


MEMBERS = exports(
    "json json.decoder simplejson ujson",
    load=_load,
    loads=_load,
    dumps=_DUMPS,
    dump=lambda vm, obj, fp, **options: emit(vm, fp, _DUMPS, obj, **options),
    JSONDecodeError=exception_type(json.JSONDecodeError),
)
