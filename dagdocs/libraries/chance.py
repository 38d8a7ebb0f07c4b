"""Values that differ from one parse, or one machine, to the next."""

import uuid

from dagdocs.evaluator.gate import allow
from dagdocs.evaluator.machine import Machine
from dagdocs.evaluator.values import Value
from dagdocs.libraries.kit import delegated, each_of, exports, nothing, unknowable

_RANDOM = unknowable("it is random", "Use a value that is the same each time the file is parsed.")
_LOCAL = unknowable("it depends on the machine")
_DRAWS = "choice choices gauss getrandbits randint random randrange sample uniform"


def _generator(vm: Machine, seed: Value = None) -> Value:
    """It has the same functions as the module."""
    return vm.external("random")


MEMBERS = {
    **exports(
        "uuid",
        delegated(uuid, "NAMESPACE_DNS NAMESPACE_OID NAMESPACE_URL NAMESPACE_X500 uuid3 uuid5")
        | each_of("uuid1 uuid4 uuid6 uuid7", _RANDOM),
        UUID=allow(uuid.UUID, "bytes hex int urn version"),
    ),
    **exports("random", each_of(_DRAWS, _RANDOM), seed=nothing, Random=_generator),
    **exports("secrets", each_of("choice randbelow token_bytes token_hex token_urlsafe", _RANDOM)),
    **exports("tempfile", each_of("mkdtemp mkstemp mktemp", _RANDOM), gettempdir=_LOCAL),
    **exports("socket", each_of("getfqdn gethostname", _LOCAL)),
    **exports("getpass", getuser=_LOCAL),
}
