"""The limits that docs/api.md states."""

from margay_runtime.errors import MargayError, invalid

MB = 1024 * 1024

ID_CHARACTERS = 1024
MESSAGE_BYTES = 8 * MB
ATTACHMENT_BYTES = 50 * MB
JSON_DEPTH = 200
TOOLS = 128
RUNNING_TURNS = 64
SCRIPT_BYTES = 10 * MB
SCRIPT_ASSET_BYTES = 30 * MB


def too_large(what: str, limit: int) -> MargayError:
    return invalid(f"{what} is over the limit of {limit // MB} MB.")
