"""How long a userscript waits for a skill's script: with a new sandbox, and with one that is kept."""

import json
import statistics

from margay import launch

STARTS = 10
CALLS = 10
SCRIPT = f"""// ==UserScript==
// @name Skill start
// @match http://bench.localhost/*
// @grant CAT.agent.skills
// ==/UserScript==
const times = {{"Python, first call": [], "Python, later calls": [], JavaScript: []}};
async function time(name, script) {{
    const began = performance.now();
    await CAT.agent.skills.call("bench", script, {{n: 1}});
    times[name].push(performance.now() - began);
}}
for (let start = 0; start < {STARTS}; start++) {{
    await CAT.agent.skills.install("---\\nname: bench\\ndescription: Adds one.\\n---", [
        {{name: "python.py", code: "def main(n: int): return n + 1"}},
        {{name: "javascript.js", code: "// ==SkillScript==\\n// ==/SkillScript==\\nreturn args.n + 1;"}},
    ]);
    await time("Python, first call", "python");
    for (let call = 0; call < {CALLS}; call++) await time("Python, later calls", "python");
    await time("JavaScript", "javascript");
}}
document.body.dataset.times = JSON.stringify(times);
"""


def main() -> None:
    with launch() as browser:
        browser.install_script(SCRIPT)
        page = browser.context.new_page()
        page.route("**/*", lambda route: route.fulfill(content_type="text/html", body="<!doctype html>"))
        page.goto("http://bench.localhost/")
        times = json.loads(page.locator("[data-times]").get_attribute("data-times", timeout=120_000) or "")
    print("| Call | Median | Slowest |\n|---|---|---|")
    for name, measured in times.items():
        print(f"| {name} | {statistics.median(measured):.0f} ms | {max(measured):.0f} ms |")


if __name__ == "__main__":
    main()
