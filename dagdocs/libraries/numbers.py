"""Arithmetic, hashes and encodings."""

import base64
import binascii
import decimal
import hashlib
import math
import numbers
import zlib
from collections.abc import Callable

from dagdocs.evaluator.classes import Instance
from dagdocs.evaluator.gate import HostType, allow, call_host, plain
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.object_and_type import OBJECT
from dagdocs.evaluator.operators import binary
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import Model, delegated, exports


def _digest(method: str) -> Callable[..., Value]:
    def run(vm: Machine, self: Instance) -> Value:
        state = hashlib.new(plain(vm, self.attrs["name"]), plain(vm, self.attrs["_data"]), **self.attrs["_options"])
        return call_host(vm, getattr(state, method), [])

    return run


_HASH = Model(
    "HASH",
    update=lambda vm, self, data: vm.store(self.attrs, "_data", binary(vm, "add", self.attrs["_data"], data)),
    digest=_digest("digest"),
    hexdigest=_digest("hexdigest"),
)


def _new_hash(vm: Machine, name: Value, data: Value = b"", **options: Value) -> Instance:
    return _HASH.new(vm, name=name, _data=data, _options=plain(vm, options))


def _hash_maker(name: str) -> Callable[..., Value]:
    return lambda vm, /, *args, **options: _new_hash(vm, name, *args, **options)


# Left out: those whose cost grows without bound, such as `factorial`.
_MATH = """ceil copysign cos e exp fabs floor fmod fsum gcd inf isclose isfinite isinf isnan isqrt log log10 log2 modf
nan pi pow sin sqrt tan tau trunc"""
_ENCODINGS = "b16decode b16encode b32decode b32encode b64decode b64encode urlsafe_b64decode urlsafe_b64encode"

MEMBERS = {
    **exports("math", delegated(math, _MATH)),
    **exports(
        "decimal",
        delegated(decimal, "ROUND_CEILING ROUND_DOWN ROUND_FLOOR ROUND_HALF_EVEN ROUND_HALF_UP ROUND_UP"),
        Decimal=allow(decimal.Decimal, "is_finite is_nan is_zero normalize quantize to_integral_value"),
    ),
    **exports("numbers", {name: HostType(getattr(numbers, name), [OBJECT], None, (), {}) for name in numbers.__all__}),
    **exports("hashlib", {name: _hash_maker(name) for name in hashlib.algorithms_guaranteed}, new=_new_hash),
    **exports("base64", delegated(base64, _ENCODINGS)),
    **exports("binascii", delegated(binascii, "crc32 hexlify unhexlify")),
    **exports("zlib", delegated(zlib, "adler32 crc32")),
}
