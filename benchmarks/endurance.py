"""Many turns of every kind, with a count of what is alive between them."""

import argparse
import time
from collections.abc import Iterator

from benchmarks.rig import pages
from benchmarks.rig.debugger import debugging
from margay import launch
from margay.browser import Browser
from margay.scripted import Call, Failure, Heard, Pause, Reply
from margay.scripted.server import ModelServer

NAME = "endurance"
TURNS_IN_A_CONVERSATION = 5
_WORK = """
const tools = [{ name: "echo", handler: ({ text }) => text }];
async function converse(ephemeral) {
  const conversation = await CAT.agent.conversation.create({ ephemeral, tools });
  const file = await conversation.upload(new Blob([conversation.id], { type: "text/plain" }));
  const replies = [await conversation.chat([file]), await conversation.chat("tool")];
  for await (const _ of await conversation.chatStream("stall")) break;
  replies.push(await conversation.chat("fail").catch((error) => ({ content: error.errorCode })));
  replies.push((await Array.fromAsync(await conversation.chatStream("plain")))[0]);
  const said = replies.map(({ content }) => content).join();
  if (said !== "Fine,Fine,auth,Fine") throw new Error(said);
}
async function work({ conversations }) {
  const lane = async () => {
    while (conversations > 0) await converse(conversations-- % 4 === 0);
  };
  await Promise.all([lane(), lane(), lane(), lane()]);
}"""
_IN_THE_WORKER = {
    "Proxies of Python objects": "system / JSProxy",
    "Timers": "DOMTimer",
    "Open files": "FileSystemSyncAccessHandle",
    "Folder handles": "FileSystemDirectoryHandle",
    "Message ports": "MessagePort",
    "Responses": "Response",
}
LEAKS = ("Proxies of Python objects", "Timers", "Message ports", "Responses", "Peers and their ports")
_PEERS = "sum(type(one).__name__ in ('Peer', '_Port') for one in gc.get_objects())"


def _answer(heard: Heard) -> Reply | Failure:
    match heard.texts[-1].rpartition("\n")[2]:
        case "tool":
            return Reply(calls=[Call("echo", {"text": "echoed"})])
        case "stall":
            return Reply(["Half", Pause()])
        case "fail":
            return Failure(401)
    return Reply("Fine")


def census(browser: Browser) -> dict[str, int]:
    with debugging(browser, browser.url("python.js")) as worker:
        worker.python("import gc; gc.collect()")
        classes, size = worker.heap()
        counts = {name: classes[known_as] for name, known_as in _IN_THE_WORKER.items()}
        counts["Peers and their ports"] = worker.python(f"gc.collect(); {_PEERS}")
        counts["Python objects"] = worker.python("len(gc.get_objects())")
        counts["Python's memory, kB"] = worker.evaluate("pyodide._module.HEAPU8.length") // 1000
        counts["The Python worker's JavaScript heap, kB"] = size
    for name, address in (("service worker", browser.url("service")), ("page", f"http://{NAME}.localhost/")):
        with debugging(browser, address) as target:
            counts[f"The {name}'s heap, kB"] = target.heap()[1]
    return counts


def trial(browser: Browser, model: ModelServer, steps: list[int]) -> Iterator[dict[str, int]]:
    """A census after each step's turns. One page stays throughout; others come and go."""
    model.otherwise = _answer
    pages.install(browser, NAME, _WORK)
    lasting = pages.open_page(browser, NAME)
    for turns in steps:
        conversations = turns // TURNS_IN_A_CONVERSATION
        passing = pages.open_page(browser, NAME)
        pages.order(lasting, conversations=conversations - conversations // 10)
        for _ in range(conversations // 10):
            pages.order(passing, conversations=1)
            pages.result(passing)
            passing.reload()
        passing.close()
        pages.result(lasting)
        model.requests.clear()
        yield census(browser)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=10_000)
    tenth = parser.parse_args().turns // 10
    with launch() as browser, ModelServer() as model:
        browser.add_model(**model.settings())
        started = time.monotonic()
        columns = list(trial(browser, model, [tenth, 4 * tenth, 5 * tenth]))
        print(f"{time.monotonic() - started:.0f} s\n")
    print(f"| After turns | {tenth:,} | {5 * tenth:,} | {10 * tenth:,} |\n|---|---|---|---|")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{column[name]:,}' for column in columns)} |")


if __name__ == "__main__":
    main()
