"""How fast the management page opens a long list and a long conversation, and how smoothly it scrolls."""

import json
import statistics
from hashlib import sha256

from playwright.sync_api import Page

from margay import Browser, launch

CONVERSATIONS = 1000
MESSAGES = 5000
RUNS = 9
SCROLLED_FRAMES = 600
SLOW_FRAME_MS = 50
REPLY = """A **margay** is a small wild cat. It climbs down a tree head first, as its ankles turn half a circle.

- It hunts at night.
- It weighs about 3 kg.

```python
def weight(cats: int) -> float:
    return 3.0 * cats
```"""
WRITE = """async (files) => {
    for (const [path, text] of Object.entries(files)) {
        const names = path.split("/");
        let folder = await navigator.storage.getDirectory();
        for (const name of names.slice(0, -1)) folder = await folder.getDirectoryHandle(name, { create: true });
        const file = await folder.getFileHandle(names.at(-1), { create: true });
        await new Blob([text]).stream().pipeTo(await file.createWritable());
    }
}"""
# The second frame begins once the first has been painted.
SHOWN = """async (selector) => {
    while (!document.querySelector(selector)) await new Promise(requestAnimationFrame);
    await new Promise(requestAnimationFrame);
    return performance.now();
}"""
CLOCK = f"""window.listed = ({SHOWN})(".rows a");"""
OPEN = f"""async (address) => {{
    const start = performance.now();
    location.hash = address;
    return (await ({SHOWN})(".markdown")) - start;
}}"""
SCROLL = """async (frames) => {
    const scroller = document.querySelector(".scroller");
    const times = [await new Promise(requestAnimationFrame)];
    while (times.length <= frames) {
        scroller.scrollBy(0, -100);
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, index) => time - times[index]);
}"""


def log_of(name: str, messages: int) -> dict[str, str]:
    """Its path and its text, as docs/storage.md describes them."""
    lines: list[object] = [{"type": "settings", "id": name, "createtime": 0, "model": "any"}]
    for number in range(messages // 2):
        lines.append({"type": "user", "id": f"q{number}", "content": f"Question {number}: what is a margay?"})
        parts = [{"type": "text", "text": REPLY}]
        lines.append({"type": "assistant", "id": f"a{number}", "parts": parts, "modelId": "any"})
    path = f"owners/user/conversations/{sha256(name.encode()).hexdigest()[:32]}.jsonl"
    return {path: "".join(f"{json.dumps(line)}\n" for line in lines)}


def fresh_page(browser: Browser) -> Page:
    page = browser.context.new_page()
    page.add_init_script(CLOCK)
    page.goto(browser.url("manage.html#conversations"))
    return page


def main() -> None:
    with launch() as browser:
        control = browser.context.pages[0]
        control.goto(browser.url("control.html"))
        for number in range(CONVERSATIONS):  # Each run opens a long one that Python has not read yet.
            control.evaluate(WRITE, log_of(f"c{number}", MESSAGES if number < RUNS else 4))
        browser.manage("conversations.list")
        listing, opening, frames = [], [], []
        for run in range(RUNS):
            page = fresh_page(browser)
            listing.append(page.evaluate("listed"))
            opening.append(page.evaluate(OPEN, f"conversations/user/c{run}"))
            if run == 0:
                frames = page.evaluate(SCROLL, SCROLLED_FRAMES)
                read = page.get_by_role("article").count()
            page.close()
    print("| Measure | Median | Slowest |\n|---|---|---|")
    for name, times in {
        f"The page and a list of {CONVERSATIONS:,} conversations": listing,
        f"A conversation of {MESSAGES:,} messages": opening,
        f"A frame while scrolling back through {read} of them": frames,
    }.items():
        print(f"| {name} | {statistics.median(times):.0f} ms | {max(times):.0f} ms |")
    print(f"\n{sum(time > SLOW_FRAME_MS for time in frames)} of {len(frames)} frames took over {SLOW_FRAME_MS} ms.")


if __name__ == "__main__":
    main()
