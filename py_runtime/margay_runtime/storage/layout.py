"""Where things are kept. No name in a path is text that a caller typed."""

from dataclasses import dataclass
from hashlib import sha256
from typing import TypeVar

import msgspec

from margay_runtime.errors import MargayError
from margay_runtime.platform import Disk

T = TypeVar("T")

FORMAT_VERSION = 1
FORMAT = "format.json"
BUDGETS = "budgets.json"
CHANGING_SCRIPT = "changing-script"  # Its id, while Chrome's copy of it may differ from ours.
MCP = "mcp.json"
MODELS = "models.json"
SCRIPTS = "scripts.json"
SEARCH = "search.json"
SKILLS = "skills.json"
SKILL_FILES = "skills"
SOURCES = "sources"
WEIGHTS = "weights"
OWNERS = "owners"
USAGE = "usage"
TRANSFER = "transfer"  # A backup on its way in or out.


def digest_of(data: bytes) -> str:
    return sha256(data).hexdigest()[:32]


def digest(text: str) -> str:
    return digest_of(text.encode())


@dataclass(frozen=True, slots=True)
class Home:
    """The folder of one owner of conversations."""

    owner: str

    @property
    def logs(self) -> str:
        return f"{OWNERS}/{self.owner}/conversations"

    @property
    def index(self) -> str:
        return f"{OWNERS}/{self.owner}/index.jsonl"

    @property
    def workspace(self) -> str:
        return f"{OWNERS}/{self.owner}/workspace"

    def log(self, key: str) -> str:
        return f"{self.logs}/{key}.jsonl"

    def attachment(self, attachment_id: str) -> str:
        return f"{OWNERS}/{self.owner}/attachments/{attachment_id}"


async def read_document(disk: Disk, path: str, shape: type[T]) -> T | None:
    data = await disk.read(path)
    try:
        return msgspec.json.decode(data, type=shape) if data else None
    except ValueError as error:
        raise MargayError("storage_error", f"Margay's {path} is damaged ({error}); it was left as it is.") from None


async def check_format(disk: Disk) -> None:
    stored = await read_document(disk, FORMAT, dict[str, int])
    if stored is None:
        await disk.replace(FORMAT, msgspec.json.encode({"version": FORMAT_VERSION}))
    elif stored.get("version", 0) > FORMAT_VERSION:
        raise MargayError(
            "storage_error",
            f"This profile holds data in format {stored['version']}, from a newer Margay. "
            "Update Margay; nothing was changed.",
        )
