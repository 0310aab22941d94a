"""The lists of a profile: what is secret in each, and how a backup's joins the one that is there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from margay_runtime.addresses import without_tokens
from margay_runtime.builtin import search
from margay_runtime.jsontext import JsonObject
from margay_runtime.mcp import settings as mcp
from margay_runtime.models import StoredModels
from margay_runtime.scripts.registry import new_secret
from margay_runtime.scripts.script import Script
from margay_runtime.skills.skill import Skill
from margay_runtime.storage import layout


def _without(name: str) -> Callable[[JsonObject], JsonObject]:
    return lambda item: {key: value for key, value in item.items() if key != name}


def _without_key(key: str, address: str) -> Callable[[JsonObject], JsonObject]:
    return lambda item: _without(key)(item) | ({address: without_tokens(item[address])} if address in item else {})


def _without_secret_settings(skill: JsonObject) -> JsonObject:
    kept = {name: value for name, value in skill.get("settings", {}).items() if not skill["config"][name]["secret"]}
    return _without("settings")(skill) | ({"settings": kept} if kept else {})


@dataclass(frozen=True, slots=True)
class Document:
    path: str
    shape: Any
    noun: str
    key: str  # What tells its items apart. Without one, the document is its one item.
    keyless: Callable[[JsonObject], JsonObject] = dict
    inside: str = ""  # The field that holds the items.

    def items(self, document: Any) -> list[JsonObject]:
        if not document:
            return []
        return list(document.get(self.inside, []) if self.inside else document if self.key else [document])

    def holding(self, document: Any, items: list[JsonObject]) -> Any:
        return document | {self.inside: items} if self.inside else items if self.key else items[0]

    def name_of(self, item: JsonObject) -> str:
        names = item["header"]["keys"].get("name") if "header" in item else None
        return str(names[0] if names else item.get(self.key or "engine", ""))

    def exported(self, document: Any, *, with_keys: bool) -> Any:
        items = [item if with_keys else self.keyless(item) for item in self.items(document)]
        # A script's secret is good in one profile only.
        return self.holding(document, [item | {"secret": ""} if "secret" in item else item for item in items])

    def merged(self, here: Any, brought: Any) -> tuple[Any, list[str]]:
        """What is here stays, but gains the keys that it lacks. Also gives the names of those that differ."""
        items, kept = {item.get(self.key): item for item in self.items(here)}, []
        for item in self.items(brought):
            old = items.get(item.get(self.key))
            if old is None or (old == self.keyless(item) and "secret" not in item):
                items[item.get(self.key)] = item | {"secret": new_secret()} if "secret" in item else item
            elif _without("secret")(self.keyless(old)) != _without("secret")(self.keyless(item)):
                kept.append(f"{self.noun} {self.name_of(old)}")
        return self.holding(here if self.items(here) else brought, list(items.values())), kept


DOCUMENTS = (
    Document(layout.MODELS, StoredModels, "model", "id", _without_key("apiKey", "baseUrl"), "models"),
    Document(layout.SCRIPTS, list[Script], "script", "id"),
    Document(layout.SKILLS, list[Skill], "skill", "name", _without_secret_settings),
    Document(
        layout.MCP,
        list[mcp.Settings],
        "MCP server",
        "name",
        lambda s: _without_key("headers", "url")(s) | {"headers": {}},
    ),
    Document(layout.SEARCH, search.Settings, "search engine", "", _without_key("apiKey", "url")),
)
FOLDERS = (layout.SOURCES, layout.SKILL_FILES, layout.WEIGHTS, layout.USAGE, layout.OWNERS)
BROWSERS = "browser.json"  # Stored values and approvals, by their key in chrome.storage.
