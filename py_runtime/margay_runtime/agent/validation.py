"""Checking values against the JSON Schemas that scripts give."""

import re
from copy import deepcopy
from typing import Any

from margay_runtime import jsontext
from margay_runtime.jsontext import JsonObject
from margay_runtime.providers import schemas

_REPORTED_PROBLEMS = 5
_FENCED = re.compile(r"```(?:json)?\s*(.*?)```", re.DOTALL | re.IGNORECASE)


class BadSchemaError(Exception):
    pass


def _validator(schema: JsonObject) -> Any:
    import jsonschema  # noqa: PLC0415 - slow to import, and a plain chat does not need it

    schema = deepcopy(schema)
    for node in schemas.nodes(schema):
        if isinstance(ref := node.get("$ref"), str) and not ref.startswith("#"):
            raise BadSchemaError("$ref may point only inside the schema")
        if isinstance(pattern := node.get("pattern"), str) and not _python_reads(pattern):
            del node["pattern"]
    has_tuples = any(isinstance(node.get("items"), list) for node in schemas.nodes(schema))
    default = jsonschema.Draft7Validator if has_tuples else jsonschema.Draft202012Validator
    resolver = jsonschema.RefResolver.from_schema(schema)
    resolver.resolve_remote = _refuse_remote
    return jsonschema.validators.validator_for(schema, default)(schema, resolver=resolver)


def _python_reads(pattern: str) -> bool:
    """A pattern in JavaScript's own syntax, such as \\p{L}, is left to the model."""
    try:
        re.compile(pattern)
    except re.error:
        return False
    return True


def _refuse_remote(uri: str) -> None:
    raise BadSchemaError(f"{uri} is outside the schema")


def check_schema(schema: JsonObject) -> None:
    try:
        validator = _validator(schema)
        validator.check_schema(validator.schema)
        for reference in filter(None, (node.get("$ref") for node in schemas.nodes(schema))):
            validator.resolver.resolve(reference)
    except Exception as error:  # A malformed schema can raise nearly anything.
        raise BadSchemaError(getattr(error, "message", None) or str(error)) from None


def problems(value: object, schema: JsonObject) -> str:
    """What is wrong with `value`, in words that a model can act on. Empty if nothing is."""
    try:
        errors = list(_validator(schema).iter_errors(value))
    except Exception as error:
        raise BadSchemaError(str(error)) from None
    return "; ".join(f"{error.json_path}: {error.message[-300:]}" for error in errors[:_REPORTED_PROBLEMS])


def instruction(schema: JsonObject) -> str:
    return f"Give your final answer as JSON only, matching this JSON Schema:\n{jsontext.dumps(schema)}"


def read_answer(text: str, schema: JsonObject) -> tuple[Any, str]:
    """The value in a model's answer, and what is wrong with it."""
    problem = ""
    for candidate in (text, *_FENCED.findall(text)[:1]):
        try:
            value = jsontext.loads(candidate)
        except ValueError as error:
            problem = f"it is not JSON ({error})"
        else:
            return value, problems(value, schema)
    return None, problem
