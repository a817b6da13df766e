"""The manifest's JSON Schema, for editors."""

from typing import Any

from pydantic.json_schema import models_json_schema

from leakline.manifest.expansion import FOR_EACH, VARIABLE
from leakline.manifest.schema import ManifestSpec, VariantSpec

__all__ = ["json_schema"]

_Json = dict[str, Any]

_HAS_VARIABLE = r"\$\{"
_VARIABLE = {"$ref": "#/$defs/Variable"}
_FOR_EACH = {
    "description": "Repeats the entry for every combination of the variables' values.",
    "type": "object",
    "minProperties": 1,
    "propertyNames": {"pattern": f"^{VARIABLE}$"},
    "additionalProperties": {
        "anyOf": [
            {"type": "array", "minItems": 1, "items": {"type": ["string", "number", "boolean"]}},
            {
                "type": "object",
                "minProperties": 1,
                "additionalProperties": {"anyOf": [{"type": ["object", "null"]}, _VARIABLE]},
            },
            _VARIABLE,
        ]
    },
}


def json_schema() -> _Json:
    """Looser than the manifest's reader, as keys may be inherited and values may be variables."""
    _, schema = models_json_schema([(ManifestSpec, "validation"), (VariantSpec, "validation")])
    definitions = schema["$defs"]
    top = definitions.pop("ManifestSpec")
    for name in definitions.keys() - {"Import", "Library"}:
        _admit_variables(definitions[name])
    for name in ("VariantSpec", "LeakageTest", "Attack"):
        definitions[name].pop("required", None)
        definitions[name]["properties"][FOR_EACH] = {
            "anyOf": [{"$ref": "#/$defs/ForEach"}, _VARIABLE]
        }
    definitions["ForEach"] = _FOR_EACH
    definitions["Variable"] = {
        "description": "Inside a for_each: ${name} or ${name.field}.",
        "type": "string",
        "pattern": _HAS_VARIABLE,
    }
    variant = {"$ref": "#/$defs/VariantSpec"}
    top["properties"]["variants"] = {
        "type": "object",
        # A template that nothing extends may hold anything, such as tables with anchors.
        "patternProperties": {r"^\.": {"anyOf": [variant, {"type": "object"}]}},
        "additionalProperties": variant,
    }
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **top, "$defs": definitions}


def _admit_variables(schema: _Json) -> None:
    """In every key and value below it."""
    if "properties" in schema:
        schema["properties"] = {key: _or_variable(it) for key, it in schema["properties"].items()}
        schema["patternProperties"] = {_HAS_VARIABLE: {}}
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = _or_variable(schema[key])
    for choice in schema.get("anyOf", ()):
        _admit_variables(choice)


def _or_variable(schema: _Json) -> _Json:
    _admit_variables(schema)
    about: _Json = {
        key: schema[key] for key in ("default", "description", "title") if key in schema
    }
    rules = {key: value for key, value in schema.items() if key not in about}
    choices = rules["anyOf"] if rules.keys() == {"anyOf"} else [rules]
    if any(choice.keys() == {"type"} and "string" in choice["type"] for choice in choices):
        return schema
    return {"anyOf": [*choices, _VARIABLE], **about}
