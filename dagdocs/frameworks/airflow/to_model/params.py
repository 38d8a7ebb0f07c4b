"""What a DAG's Params accept. A reader gives each `Param` of a DAG as `Attributes`: value, description and schema."""

import json
from typing import Any

from dagdocs.extract.fields import as_doc, as_list
from dagdocs.extract.values import Attributes, TextWithHoles
from dagdocs.model import Parameter

PARAM = "airflow.Param"  # no class of a repository has a dot in its name

_JSON_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    TextWithHoles: "string",
    list: "array",
    dict: "object",
}


def default_of(param: Any) -> Any:
    return _fields(param).get("value")


def parameter(name: str, param: Any) -> Parameter:
    fields = _fields(param)
    default, schema = fields.get("value"), fields.get("schema")
    if not isinstance(schema, dict):
        schema = {}
    types = [each for each in as_list(schema.get("type")) if isinstance(each, str)]
    described = " or ".join(types) or _JSON_TYPES.get(type(default))
    if described and isinstance(schema.get("format"), str):
        described += f" ({schema['format']})"
    return Parameter(
        name,
        described,
        _choices(schema),
        as_doc(schema.get("description_md")) or as_doc(fields.get("description")) or as_doc(schema.get("title")),
        required=default is None and bool(types) and "null" not in types,
    )


def _fields(param: Any) -> dict[str, Any]:
    return param.values if isinstance(param, Attributes) and param.name == PARAM else {"value": param}


def _choices(schema: dict[str, Any]) -> tuple[str, ...]:
    """None if one is unknown, and none if there is only one, since that would give away the default."""
    items = schema.get("items")
    choices = schema.get("enum") or (items.get("enum") if isinstance(items, dict) else None)
    if not isinstance(choices, list) or len(choices) < 2:
        return ()
    if not all(isinstance(each, str | int | float | None) for each in choices):
        return ()
    return tuple(each if isinstance(each, str) else json.dumps(each) for each in choices)
