import re
from contextlib import suppress
from fnmatch import fnmatchcase

from margay_runtime.builtin.bench import Bench, builtin
from margay_runtime.errors import MargayError, invalid
from margay_runtime.jsontext import JsonObject
from margay_runtime.tabs import PATIENCE_SECONDS, origin_of


def _fits(text: str, pattern: str | None) -> bool:
    """Models often write a simple regex. A real one could keep Python busy for ever."""
    glob = re.sub(r"[\\^$()]|(?<=\*)\?", "", (pattern or "").replace(".*", "*").lower())
    return (pattern or "").lower() in text.lower() or any(
        fnmatchcase(text.lower(), f"*{choice}*") for choice in glob.split("|")
    )


@builtin(read_only=True)
async def get_tab_content(
    bench: Bench,
    tab_id: int | None = None,
    selector: str | None = None,
    prompt: str | None = None,
    max_length: int = 20_000,
) -> str:
    """Read a tab (default: the user's page) as Markdown, with a CSS selector for each field and button.
    selector picks a part. With prompt, gives only the answer to it."""
    document = await bench.may.document(bench.act, tab_id or bench.tab_id, only_reads=True)
    return await bench.presented(await bench.tabs.act(document, "markdown", {"selector": selector}), prompt, max_length)


@builtin(read_only=True)
async def list_tabs(
    bench: Bench,
    url_pattern: str | None = None,
    title_pattern: str | None = None,
    active: bool | None = None,
    window_id: int | None = None,
    audible: bool | None = None,
) -> list[JsonObject]:
    """List open tabs. A pattern is text to look for; * matches anything."""
    await bench.may.list_tabs(bench.act)
    return [
        {"tab_id": tab.tab_id, "url": tab.url, "title": tab.title, "active": tab.active, "window_id": tab.window_id}
        for tab in await bench.tabs.all()
        if _fits(tab.url, url_pattern) and _fits(tab.title, title_pattern)
        if active in (None, tab.active) and window_id in (None, tab.window_id) and audible in (None, tab.audible)
    ]


@builtin()
async def open_tab(
    bench: Bench,
    url: str,
    tab_id: int | None = None,
    active: bool | None = None,
    window_id: int | None = None,
    wait_until_loaded: bool = True,
) -> JsonObject:
    """Open a URL in a new tab, or in tab_id."""
    url = await bench.tabs.address(url, bench.may.sender.url)
    former = None if tab_id is None else await bench.may.tab(bench.act, tab_id)
    if former is None or origin_of(former) != origin_of(url):
        await bench.may.touch_tab(bench.act, url)
    opened = await bench.tabs.open(url, tab_id, active=active, window_id=window_id)
    try:
        tab = await bench.tabs.settled(opened, PATIENCE_SECONDS, loaded=wait_until_loaded)
        if tab is None or tab.leaving:
            raise invalid("That address led to no web page in time.")
        if origin_of(tab.url) != origin_of(url):
            await bench.may.touch_tab(bench.act.leading_to(tab.url), tab.url)
        await bench.tabs.check_loaded(opened)
    except MargayError:
        with suppress(MargayError):  # The user may have closed it.
            await (bench.tabs.open(former, opened) if former else bench.tabs.call("tabs.close", opened))
        raise
    return {"tab_id": opened, "url": tab.url, "title": tab.title}


@builtin()
async def close_tab(bench: Bench, tab_id: int) -> str:
    """Close a tab."""
    await bench.may.tab(bench.act, tab_id)
    await bench.tabs.call("tabs.close", tab_id)
    return "Closed."


@builtin()
async def activate_tab(bench: Bench, tab_id: int) -> str:
    """Bring a tab to the front."""
    await bench.may.tab(bench.act, tab_id)
    await bench.tabs.call("tabs.activate", tab_id)
    return "Done."
