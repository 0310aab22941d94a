"""Search engines, and the user's choice among them."""

import asyncio
import html
import re
from contextlib import closing
from html.parser import HTMLParser
from typing import Literal
from urllib.parse import parse_qs, urlencode, urlsplit

import msgspec
from msgspec import Struct

from margay_runtime import jsontext
from margay_runtime.errors import MargayError, invalid
from margay_runtime.limits import MB
from margay_runtime.platform import Disk, HttpRequest, NetworkError, Platform
from margay_runtime.providers.client import read_body
from margay_runtime.storage import layout

Engine = Literal["duckduckgo", "searxng", "brave", "google"]
Hit = dict[str, str]

_PATIENCE_SECONDS = 30
_ADDRESSES = {
    "duckduckgo": "https://html.duckduckgo.com/html/",
    "brave": "https://api.search.brave.com/res/v1/web/search",
    "google": "https://www.googleapis.com/customsearch/v1",
}


class Settings(Struct, rename="camel", omit_defaults=True, frozen=True):
    engine: Engine = "duckduckgo"
    url: str = ""
    api_key: str = ""
    engine_id: str = ""


async def stored_settings(disk: Disk) -> Settings:
    return await layout.read_document(disk, layout.SEARCH, Settings) or Settings()


async def store_settings(disk: Disk, typed: Settings) -> None:
    settings = Settings(typed.engine, typed.url.strip(), typed.api_key.strip(), typed.engine_id.strip())
    if (settings.url or settings.engine == "searxng") and not re.fullmatch(r"https?://[^\s/]+\S*", settings.url):
        raise invalid("Give the engine's address, such as https://searx.example.")
    if settings.engine in ("brave", "google") and not re.fullmatch("[!-~]+", settings.api_key):
        raise invalid("This engine needs its API key.")
    if settings.engine == "google" and not settings.engine_id:
        raise invalid("Google needs the id of a programmable search engine.")
    await disk.replace(layout.SEARCH, msgspec.json.encode(settings))


def _request(settings: Settings, query: str, count: int) -> HttpRequest:
    url = settings.url.partition("?")[0] or _ADDRESSES[settings.engine]
    fields: dict[str, object] = {"q": query}
    headers = {}
    if settings.engine == "searxng":
        url, fields["format"] = url.rstrip("/").removesuffix("/search") + "/search", "json"
    elif settings.engine == "brave":
        fields["count"], headers = count, {"x-subscription-token": settings.api_key, "accept": "application/json"}
    elif settings.engine == "google":
        fields, headers = fields | {"cx": settings.engine_id, "num": count}, {"x-goog-api-key": settings.api_key}
    return HttpRequest(f"{url}?{urlencode(fields)}", headers)


class _DuckDuckGoPage(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.hits: list[Hit] = []
        self._reading: tuple[str, str] | None = None  # The field, and the tag that ends it.

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        classes, link = (dict(attrs).get(name) or "" for name in ("class", "href"))
        if "result__a" in classes.split():
            self.hits.append({"title": "", "url": parse_qs(urlsplit(link).query).get("uddg", [link])[0], "snippet": ""})
            self._reading = "title", tag
        elif "result__snippet" in classes.split() and self.hits:
            self._reading = "snippet", tag

    def handle_endtag(self, tag: str) -> None:
        if self._reading and self._reading[1] == tag:
            self._reading = None

    def handle_data(self, data: str) -> None:
        if self._reading:
            self.hits[-1][self._reading[0]] += data


def _hits(engine: Engine, body: str) -> list[Hit]:
    if engine == "duckduckgo":
        (page := _DuckDuckGoPage()).feed(body)
        if not page.hits and "anomaly" in body:
            raise NetworkError("it asks for a captcha")
        return [hit for hit in page.hits if "duckduckgo.com/y.js" not in hit["url"]]  # Those are advertisements.
    answer = jsontext.loads(body)
    rows, link, snippet = {
        "searxng": (answer.get("results"), "url", "content"),
        "brave": (answer.get("web", {}).get("results"), "url", "description"),
        "google": (answer.get("items"), "link", "snippet"),
    }[engine]
    hits = [{"title": row["title"], "url": row[link], "snippet": row.get(snippet) or ""} for row in rows or ()]
    if engine == "brave":  # It marks the words that matched.
        return [hit | {"snippet": html.unescape(re.sub("</?strong>", "", hit["snippet"]))} for hit in hits]
    return hits


async def search(platform: Platform, query: str, count: int) -> list[Hit]:
    settings = await stored_settings(platform.disk)
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            with closing(await platform.http.send(_request(settings, query, count))) as response:
                if response.status != 200:
                    raise NetworkError(f"HTTP {response.status}")
                hits = _hits(settings.engine, (await read_body(response, 2 * MB)).decode(errors="replace"))
        return [{name: " ".join(text.split()) for name, text in hit.items()} for hit in hits[:count]]
    except (NetworkError, TimeoutError, ValueError, LookupError, TypeError, AttributeError) as error:
        why = str(error) if isinstance(error, NetworkError) else "its answer was late or unreadable"
        message = f"The search with {settings.engine} failed: {why}. The user can change it on Margay's Search page."
        raise MargayError("api_error", message) from None
