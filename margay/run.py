"""`margay run`: one script on one page, with its console printed as it goes."""

import argparse
import json
import re
import sys
import time
from pathlib import Path
from typing import Any

from playwright.sync_api import ConsoleMessage, Error, Page

from margay.browser import Browser, launch
from margay.errors import MargayError
from margay.model_choice import MODEL_ID, STARTER_NOTE, chosen_model

# js_shim/src/watch.ts logs these.
_STARTED = "margay: script started"
_FINISHED = "margay: script finished"
_GAINED = "margay: followed text "
# Logging keeps the followed text in order with the script's own lines.
_FOLLOW = """(selector, mark) => {
    let shown = "";
    new MutationObserver(() => {
        const text = [...document.querySelectorAll(selector)].map((element) => element.textContent).join("");
        if (text !== shown) console.debug(mark + (text.startsWith(shown) ? text.slice(shown.length) : `\\n${text}`));
        shown = text;
    }).observe(document, {subtree: true, childList: true, characterData: true});
}"""
_SAMPLE_PAGE = Path(__file__).with_name("sample_page.html")
_TICK_MS = 50
_START_SECONDS = 10


class Console:
    """Prints what the page logs, and learns from it how the script is doing."""

    def __init__(self, page: Page, follow: str | None) -> None:
        self.started = self.finished = self.threw = False
        self._page = page
        self._mid_line = False
        if follow:
            page.add_init_script(f"({_FOLLOW})(...{json.dumps([follow, _GAINED])})")
        page.on("console", self._logged)
        page.on("pageerror", self._uncaught)

    def _logged(self, message: ConsoleMessage) -> None:
        if message.text in (_STARTED, _FINISHED):
            self.started, self.finished = True, message.text == _FINISHED
        elif message.text.startswith(_GAINED):
            print(message.text.removeprefix(_GAINED), end="", flush=True)
            self._mid_line = True
        elif not message.location["url"].endswith("/favicon.ico"):
            self._print(message.text.removeprefix("%s "), is_problem=message.type in ("error", "warning"))

    def _uncaught(self, error: Error) -> None:
        self.threw = True
        self._print(f"Uncaught {error.stack or f'{error.name}: {error.message}'}", is_problem=True)

    def _print(self, line: str, *, is_problem: bool) -> None:
        self.end_line()
        print(line, file=sys.stderr if is_problem else sys.stdout, flush=True)

    def end_line(self) -> None:
        if self._mid_line:
            print(flush=True)
        self._mid_line = False

    def tick(self) -> None:
        """Lets events arrive."""
        self._page.wait_for_timeout(_TICK_MS)


def read_script(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except OSError as error:
        raise MargayError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeError:
        raise MargayError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None


def _provide_model(browser: Browser, model: dict[str, Any] | None, script: dict[str, Any]) -> None:
    if model:
        browser.add_model(**model)
    elif "CAT.agent.conversation" in script["grants"] and not browser.manage("models.list"):
        print(f"{STARTER_NOTE}\n", file=sys.stderr, flush=True)
        browser.add_model(id=MODEL_ID, provider="on-device")


def _open(page: Page, url: str | None, script: dict[str, Any]) -> None:
    if url is None:
        url = (
            re.sub(r"^\*:", "http:", script["matches"][0])
            .replace("//*/", "//localhost/")
            .replace("*.", "")
            .replace("*", "")
        )
        page.route(lambda asked: asked == url, lambda route: route.fulfill(path=_SAMPLE_PAGE))
    try:
        page.goto(url, wait_until="domcontentloaded")
    except Error as error:
        raise MargayError(f"Could not open {url}: {error.message.splitlines()[0]}") from None


def run(flags: argparse.Namespace) -> int:
    source, model = read_script(flags.script), chosen_model(flags)
    with launch(flags.profile, headless=not flags.headed) as browser:
        script = browser.manage("scripts.install", source=source, watched=True)
        _provide_model(browser, model, script)
        page = browser.context.pages[0]
        console = Console(page, flags.follow)
        _open(page, flags.url, script)
        deadline = time.monotonic() + _START_SECONDS
        while not (console.finished or (console.threw and not console.started)):
            console.tick()
            if not console.started and time.monotonic() > deadline:
                raise MargayError(f"The script did not run on {page.url}. Check its @match.")
        console.tick()
        console.end_line()
        return int(console.threw)
