import io
import json
import zipfile

import pytest

from margay.scripted import Raw
from tests.core.fakes import png
from tests.core.skill_files import install, skill_md, zipped
from tests.core.world import World, fails

SECRETS = (b"model-secret", b"search-secret", b"header-secret", b"skill-secret")


def export(world, *, with_keys=False):
    world.host.answers["stored.all"] = lambda _: {"value:a:n": "1"}
    world.user.call("backup.export", withKeys=with_keys)
    return world.disk.files["transfer/outgoing.zip"]


def unzipped(data):
    archive = zipfile.ZipFile(io.BytesIO(data))
    return {name: archive.read(name) for name in archive.namelist()}


def restore(world, data):
    world.disk.files["transfer/incoming.zip"] = data
    return world.user.call("backup.import")


def kept(world):
    """All that is stored, but for caches and what is good in one profile only."""
    files = {path: data for path, data in world.disk.files.items() if "index" not in path and "transfer" not in path}
    files = {path: json.loads(data) if path.endswith(".json") else data for path, data in files.items()}
    return files | {"scripts.json": [script | {"secret": ""} for script in files["scripts.json"]]}


@pytest.fixture
def full(world, model, script):
    world.network.pages["https://x.test/m.gguf"] = Raw([b"GGUF" + bytes(100)])
    world.add_model("on-device", id="local", baseUrl="https://x.test/m.gguf")
    world.add_model(apiKey="model-secret")
    world.user.call("search.set", engine="brave", apiKey="search-secret")
    world.user.call("mcp.add", name="s", url="https://mcp.test", headers={"x-key": "header-secret"})
    world.user.call("mcp.switch", name="s", enabled=False)
    install(world, {"SKILL.md": skill_md("a", "config:", "  K: {secret: true}", "  N: {type: number}")})
    world.user.call("skills.configure", name="a", settings={"K": "skill-secret", "N": 2})
    script_id = world.user.call("scripts.list")[0]["id"]
    world.user.call("budgets.set", id=script_id, tokens=99_999)
    world.user.start("files.write", {"owner": script_id, "path": "a/b.txt"}, [b"A file"]).result()
    model.say("A picture")
    conversation = script.create(id="c")
    conversation.chat([conversation.upload(png(), "image/png")])
    return world


@pytest.fixture
def fresh():
    world = World()
    yield world
    world.close()


def test_a_new_profile_gets_everything_and_a_second_import_changes_nothing(full, fresh):
    for _ in range(2):
        assert restore(fresh, export(full, with_keys=True)) == {}
        assert kept(fresh) == kept(full)
    assert ("stored.add", {"value:a:n": "1"}) in fresh.host.calls
    assert "scripts.register" in dict(fresh.host.calls)
    fresh.model.say("Still here")
    assert fresh.open().get("c").chat("And now?")["content"] == "Still here"
    assert fresh.heard.headers["authorization"] == "Bearer model-secret"


def test_keys_are_left_out_unless_asked_and_can_follow_later(full, fresh):
    everything = b"".join(unzipped(data := export(full)).values())
    script_secret = json.loads(full.disk.files["scripts.json"])[0]["secret"].encode()
    assert [secret for secret in (*SECRETS, script_secret) if secret in everything] == []
    restore(fresh, data)
    assert fresh.user.call("skills.list")[0]["settings"] == {"N": 2}
    assert len(json.loads(fresh.disk.files["scripts.json"])[0]["secret"]) == len(script_secret)
    restore(fresh, export(full, with_keys=True))
    assert kept(fresh) == kept(full)


def test_what_is_there_stays_and_is_reported(full, fresh):
    fresh.add_model(model="another")
    fresh.model.say("Mine")
    fresh.open().create(id="c").chat("Hello")
    fresh.user.call("budgets.set", id=fresh.user.call("scripts.list")[0]["id"], tokens=None)
    fresh.host.answers["stored.all"] = lambda _: {"value:a:n": "2"}
    differing = ["a conversation", "a budget", "a stored value", "model m", "script Test"]
    assert restore(fresh, export(full)) == dict.fromkeys(differing, 1)
    assert [model["model"] for model in fresh.user.call("models.list")] == ["another", "scripted"]
    assert fresh.open().get("c").contents() == ["Hello", "Mine"]
    assert fresh.user.call("usage.report", days=1)["rows"][0]["calls"] == 2


def test_one_that_was_unpacked_and_packed_again_imports_alike(full, fresh):
    files = {f"My backup/{path}": data for path, data in unzipped(export(full, with_keys=True)).items()}
    litter = ("__MACOSX/My backup/._format.json", "My backup/owners/.DS_Store", "My backup/owners/../evil", "/evil")
    restore(fresh, zipped(files | dict.fromkeys(litter, b"x")))
    assert kept(fresh) == kept(full)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda data: b"", "not a zip"),
        (lambda data: data[: len(data) // 2], "not a zip"),
        (lambda data: data.replace(b"GGUF\0", b"GGUF\1"), "damaged"),
        (lambda data: zipped({"a.txt": "a"}), "not a backup"),
        (lambda data: zipped(unzipped(data) | {"format.json": '{"version": 2}'}), "newer Margay"),
        (lambda data: zipped(unzipped(data) | {"skills.json": "[1]"}), "skills.json is damaged"),
    ],
)
def test_a_bad_backup_is_refused_before_anything_is_written(full, fresh, spoil, words):
    with fails("invalid_request", words):
        restore(fresh, spoil(export(full)))
    assert set(fresh.disk.files) == {"format.json", "transfer/incoming.zip"}
