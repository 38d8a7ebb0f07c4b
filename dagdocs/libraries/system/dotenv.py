"""`dotenv`, `environs` and `decouple`. They read the declared environment, since dotenv files are never opened."""

import json
from collections.abc import Callable

from dagdocs.evaluator.gate import pure
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.objects import call
from dagdocs.evaluator.values import MISSING, Unknown, Value
from dagdocs.libraries.kit import Model, each_of, exports, give_up, nothing, unknowable
from dagdocs.libraries.system.environment import getenv
from dagdocs.libraries.text import truth_of_text

_WITHHELD = unknowable("dotenv files are not read", "Declare the values under `env` in the settings.", "withheld")
_BOOLEAN = pure(lambda value: bool(value != "" and truth_of_text(str(value))), "bool")


def _config(vm: Machine, option: Value, default: Value = MISSING, cast: Value = None) -> Value:
    value = getenv(vm, option, default)
    if cast is None:
        return value
    return call(vm, _BOOLEAN if cast is vm.external("builtins.bool") else cast, [value])


def _typed(convert: Value) -> Callable[..., Value]:
    def read(vm: Machine, self: Value, name: Value, default: Value = MISSING, **options: Value) -> Value:
        if options.keys() - {"validate"}:
            give_up(vm, "these options of `environs`")
        value = getenv(vm, name, default)
        return call(vm, convert, [value]) if isinstance(value, str | Unknown) else value

    return read


_ENV = Model(
    "Env",
    read_env=nothing,
    seal=nothing,
    bool=_typed(_BOOLEAN),
    int=_typed(pure(int)),
    float=_typed(pure(float)),
    json=_typed(pure(json.loads)),
    list=_typed(pure(lambda text: text.split(",") if text else [], "list")),
    **each_of("__call__ str", _typed(pure(str))),
)

MEMBERS = {
    **exports("dotenv", each_of("dotenv_values find_dotenv load_dotenv", _WITHHELD)),
    **exports("decouple", config=_config),
    **exports("environs", Env=_ENV),
}
