"""Checking values against the JSON Schemas that scripts give."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from itertools import islice
from typing import Any

from margay_runtime import jsontext, watchdog
from margay_runtime.jsontext import JsonObject
from margay_runtime.providers import schemas

_REPORTED_PROBLEMS = 5
_SECONDS = 1
_CHARACTERS_A_SECOND = 100_000
_MOST_SECONDS = 10
_FENCED = re.compile(r"```(?:json)?+\s*+(.*?)```", re.DOTALL | re.IGNORECASE)


class BadSchemaError(Exception):
    pass


@contextmanager
def _checking(schema: JsonObject, value: object = None) -> Iterator[Any]:
    """A pattern that backtracks, or references that multiply, would take for ever."""
    import jsonschema  # noqa: PLC0415 - slow to import, and a plain chat does not need it

    size = len(jsontext.dumps([schema, value]))
    try:
        with watchdog.time_limit(min(_SECONDS + size / _CHARACTERS_A_SECOND, _MOST_SECONDS)):
            yield _validator(jsonschema, schema)
    except Exception as error:  # A malformed schema can raise nearly anything.
        raise BadSchemaError(getattr(error, "message", None) or str(error)) from None


def _validator(jsonschema: Any, schema: JsonObject) -> Any:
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
        with _checking(schema) as validator:
            validator.check_schema(validator.schema)
            for reference in filter(None, (node.get("$ref") for node in schemas.nodes(schema))):
                validator.resolver.resolve(reference)
    except watchdog.Overrun:
        raise BadSchemaError("it takes too long to read") from None


def problems(value: object, schema: JsonObject) -> str:
    """What is wrong with `value`, in words that a model can act on. Empty if nothing is."""
    try:
        with _checking(schema, value) as validator:
            errors = list(islice(validator.iter_errors(value), _REPORTED_PROBLEMS))
    except watchdog.Overrun:
        return "checking it took too long, as it does where a pattern in the schema backtracks"
    return "; ".join(f"{error.json_path}: {error.message[-300:]}" for error in errors)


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
