"""What an empty script costs a page: the code injected, and the time for which its injection holds the page up."""

import statistics

from playwright.sync_api import Page

from margay import launch

LOADS = 100
KINDS = {
    "No grants": ["@grant none"],
    "`GM_getValue`": ["@grant GM_getValue"],
    "`CAT.agent.conversation`": ["@grant CAT.agent.conversation"],
    "Both, in the page's world": ["@grant GM_getValue", "@grant CAT.agent.conversation", "@inject-into page"],
}
SIZE = """async () => {
    const scripts = (await chrome.userScripts.getScripts()).filter(({id}) => !id.startsWith("clock"));
    return new Blob(scripts.flatMap(({js}) => js.map(({code}) => code))).size;
}"""
# Chrome injects scripts in the order of their registration, so two clocks enclose Margay's.
CLOCK = """async (id) => {
    await chrome.userScripts.unregister({ids: [id]}).catch(() => {});
    const js = [{code: `(globalThis.clocks ??= []).push(performance.now())`}];
    await chrome.userScripts.register([{id, js, matches: ["<all_urls>"], world: "MAIN", runAt: "document_start"}]);
}"""


def time_of_a_load(page: Page) -> float:
    page.goto("http://bench.localhost/")
    return float(page.evaluate("clocks[1] - clocks[0]"))


def main() -> None:
    print("| Script | Injected | Median | 95th percentile |\n|---|---|---|---|")
    with launch() as browser:
        control, page = browser.context.new_page(), browser.context.new_page()
        control.goto(browser.url("control.html"))
        control.evaluate(CLOCK, "clock before")
        page.route("**/*", lambda route: route.fulfill(content_type="text/html", body="<!doctype html>"))
        for kind, lines in KINDS.items():
            header = ["==UserScript==", "@name Empty", "@match http://bench.localhost/*", *lines, "==/UserScript=="]
            browser.install_script("".join(f"// {line}\n" for line in header))
            control.evaluate(CLOCK, "clock after")
            times = [time_of_a_load(page) for _ in range(LOADS)]
            median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"| {kind} | {control.evaluate(SIZE) / 1000:.1f} kB | {median:.1f} ms | {slow:.1f} ms |")


if __name__ == "__main__":
    main()
