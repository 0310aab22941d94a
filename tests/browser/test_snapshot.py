"""Python starts from a snapshot of its memory."""

import pytest

from benchmarks.rig.debugger import debugging
from tests.browser.lab import outcome

TURN = """
    const parameters = { type: "object", properties: { n: { type: "number" } } };
    const conversation = await create({ tools: [{ name: "t", parameters, handler: () => "ok" }] });
    return (await conversation.chat("Go")).content;"""
FILES = """async (change) => {
    const folder = await (await navigator.storageBuckets.open("snapshot")).getDirectory();
    const files = await Array.fromAsync(folder.values());
    if (change === "spoil") await (await files[0].createWritable()).close();
    if (change === "outdate") await files[0].move("of another build");
    return Promise.all(files.map(async (one) => [one.name, (await one.getFile()).lastModified]));
}"""


@pytest.fixture
def restart(lab, model):
    lab.install(TURN)

    def restart():
        lab.end_python()
        model.call("t", n=1)
        model.say("Done")
        assert outcome(lab.open()) == "Done"

    return restart


def test_a_start_reuses_the_snapshot_imports_nothing_and_has_its_own_random_numbers(lab, restart):
    kept, numbers = lab.control().evaluate(FILES), set()
    for _ in range(2):
        restart()
        with debugging(lab.browser, lab.browser.url("python.js")) as worker:
            zips = "['/packages.zip', '/lib/python314.zip'].map((path) => pyodide.FS.lookupPath(path).node.contents)"
            assert worker.evaluate(f"{zips}.map(({{ chunks }}) => chunks.length)") == [0, 0]
            numbers.add(worker.python("import random; random.random()"))
    assert (len(numbers), len(kept), lab.control().evaluate(FILES)) == (2, 1, kept)


@pytest.mark.parametrize("change", ["spoil", "outdate"])
def test_a_snapshot_that_does_not_fit_is_replaced(lab, restart, change):
    [(name, before)] = lab.control().evaluate(FILES)
    lab.control().evaluate(FILES, change)
    restart()
    [(new_name, after)] = lab.control().evaluate(FILES)
    assert (new_name, after > before) == (name, True)
