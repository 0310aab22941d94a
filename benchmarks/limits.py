"""For each limit: time and memory at a quarter, a half and all of it, and the time to refuse what is just over."""

import random
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.rig import pages
from benchmarks.rig.debugger import debugging
from margay import MargayError, launch
from margay.browser import Browser
from margay.scripted import Call, Heard, Reply
from margay.scripted.server import ModelServer

MB = 1 << 20
_WORK = """
const create = (options) => CAT.agent.conversation.create({ builtinTools: false, ...options });
const tool = (name, handler, parameters) => ({ name, handler, parameters });
const nested = (depth) => (depth ? { not: nested(depth - 1) } : {});
const CASES = {
  id: async (size) => (await create({ id: "i".repeat(size) })).chat("Hi"),
  message: async (size) => (await create()).chat("word".repeat(size).slice(0, size)),
  async result(size) {
    const { toolCalls } = await (await create({ tools: [tool("t", () => "x".repeat(size))] })).chat("Call");
    if (toolCalls[0].status === "error") throw new Error(toolCalls[0].result);
  },
  attachment: async (size) => (await create()).upload(new Blob([new Uint8Array(size)])),
  // The options, the list, the tool and the innermost object are four levels.
  depth: async (size) => (await create({ tools: [tool("t", () => "", nested(size - 4))] })).chat("Call"),
  tools: async (size) =>
    (await create({ tools: Array.from({ length: size }, (_, n) => tool(`t${n}`, () => "")) })).chat("Hi"),
  turns: (size) => Promise.all(Array.from({ length: size }, async () => (await create()).chat("Hi"))),
};
const work = ({ name, size }) => CASES[name](size).then(() => null, (error) => error.message);"""

Try = Callable[[int], str | None]  # From a size to why it was refused.


def _refusal(action: Callable[[], object]) -> str | None:
    try:
        action()
    except MargayError as error:
        return str(error)
    return None


def _install_script(browser: Browser, size: int) -> str | None:
    header = "// ==UserScript==\n// @name Large\n// @match http://large.localhost/*\n// ==/UserScript==\n"
    return _refusal(partial(browser.install_script, (header + "void 0;\n" * size)[: size - 8].ljust(size)))


def _install_skill(browser: Browser, size: int) -> str | None:
    with TemporaryDirectory() as folder:
        written = Path(folder, "SKILL.md").write_text("---\nname: large\ndescription: Large.\n---\n")
        Path(folder, "data.bin").write_bytes(
            random.Random(size).randbytes(size // 2).hex().encode().ljust(size)[written:]
        )
        return _refusal(partial(browser.install_skill, folder))


def _measure(browser: Browser, attempt: Try, size: int) -> tuple[str | None, float, int]:
    """In a new Python, whose memory never shrinks, so that its growth is the peak."""

    def memory() -> int:
        with debugging(browser, browser.url("python.js")) as worker:
            return int(worker.evaluate("pyodide._module.HEAPU8.length"))

    with browser.context.new_page() as control:
        control.goto(browser.url("control.html"))
        control.evaluate("chrome.offscreen.closeDocument()")
    warm_up = partial(attempt, 5 if size < MB else 200)
    if refusal := warm_up() and warm_up():  # The first may reach the Python that is ending.
        raise RuntimeError(refusal)
    before, started = memory(), time.monotonic()
    refusal, seconds = attempt(size), time.monotonic() - started
    return refusal, seconds, memory() - before


def _answer(heard: Heard) -> Reply:
    return Reply(calls=[Call("t")]) if heard.texts[-1] == "Call" else Reply("Fine")


def main() -> None:
    with launch() as browser, ModelServer() as model:
        model.window, model.otherwise = 100_000_000, _answer
        browser.add_model(**model.settings())
        pages.install(browser, "limits", _WORK)
        page = pages.open_page(browser, "limits")

        def in_script(name: str, size: int) -> str | None:
            model.requests.clear()
            pages.order(page, name=name, size=size)
            return str(refusal) if (refusal := pages.result(page)) else None

        cases: list[tuple[str, int, Try]] = [
            ("An id of 1,024 characters", 1024, partial(in_script, "id")),
            ("A message of 8 MB", 8 * MB, partial(in_script, "message")),
            ("A tool result of 8 MB", 8 * MB, partial(in_script, "result")),
            ("An attachment of 50 MB", 50 * MB, partial(in_script, "attachment")),
            ("JSON 200 deep", 200, partial(in_script, "depth")),
            ("128 tools", 128, partial(in_script, "tools")),
            ("64 turns at once", 64, partial(in_script, "turns")),
            ("A userscript of 10 MB", 10 * MB, partial(_install_script, browser)),
            ("A skill of 50 MB", 50 * MB, partial(_install_skill, browser)),
        ]
        print("| Limit | A quarter | Half | All | One more |\n|---|---|---|---|---|")
        for label, limit, attempt in cases:
            cells = []
            for size in (limit // 4, limit // 2, limit, limit + 1):
                refusal, seconds, growth = _measure(browser, attempt, size)
                cells.append(f"{'refused in ' * bool(refusal)}{seconds * 1000:,.0f} ms, {growth / MB:.0f} MB")
            print(f"| {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
