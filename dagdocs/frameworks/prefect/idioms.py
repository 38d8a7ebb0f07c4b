"""How Prefect's users name Variables, and the blocks and secrets that stand where Airflow has connections."""

from collections.abc import Iterator, Mapping, Sequence

from dagdocs.extract.fields import as_label
from dagdocs.extract.idioms import Idioms, T, UseKind, argument
from dagdocs.extract.values import Call
from dagdocs.frameworks import FRAMEWORKS
from dagdocs.model import Link, Unknown, has_holes

_CHOSEN_LATER = Unknown("the flow is chosen as this one runs")
_USES_A_VARIABLE = (".variables.get", *(f".Variable.{verb}" for verb in "get aget set aset unset aunset".split()))


class Prefect1Idioms(Idioms):
    framework = "prefect1"
    public_arguments = FRAMEWORKS[framework].public_arguments
    linking_calls = frozenset({"create_flow_run"})

    def links_in(self, call: Call) -> Iterator[Link]:
        name = call.kwargs.get("flow_name")
        yield Link("triggers", name if isinstance(name, str) else _CHOSEN_LATER)

    def in_call(self, path: str, args: Sequence[T], kwargs: Mapping[str, T]) -> Iterator[tuple[UseKind, T]]:
        if not path.startswith("prefect."):
            return
        if path.endswith((".Secret", ".PrefectSecret")):
            yield from (("connections", name) for name in argument(args, kwargs, 0, "name"))
        elif path.endswith((".get_key_value", ".set_key_value")):
            yield from (("variables", key) for key in argument(args, kwargs, 0, "key"))


class Prefect3Idioms(Idioms):
    framework = "prefect3"
    public_arguments = FRAMEWORKS[framework].public_arguments
    follows_results = True  # a flow's body runs with its tasks
    linking_calls = frozenset({"arun_deployment", "run_deployment"})

    def links_in(self, call: Call) -> Iterator[Link]:
        for name in argument(call.args, call.kwargs, 0, "name"):
            flow, slash, _ = (as_label(name) or "").partition("/")
            target = flow if slash and not has_holes(flow) else _CHOSEN_LATER
            yield Link("triggers", target, awaited=call.kwargs.get("timeout") is None)

    def in_call(self, path: str, args: Sequence[T], kwargs: Mapping[str, T]) -> Iterator[tuple[UseKind, T]]:
        if not path.startswith(("prefect.", "prefect_")):  # the second is an integration, such as `prefect_aws`
            return
        if path.endswith(_USES_A_VARIABLE):
            yield from (("variables", name) for name in argument(args, kwargs, 0, "name"))
        elif path.endswith((".load", ".aload")):
            yield from (("connections", name) for name in argument(args, kwargs, 0, "name"))
