"""Skills for tests to install."""

import io
import zipfile

# From a depth to source that deep.
DEEP_PYTHON = {
    "sum": lambda n: "1 + " * n + "1",
    "signs": lambda n: "-" * n + "1",
    "calls": lambda n: "f" + ".a()" * n,
    "lists": lambda n: "[" * n + "]" * n,
    "sums of sums": lambda n: "(" * 20 + "1" + (" + 1" * (n // 20) + ")") * 20,
    "lambdas": lambda n: "lambda a, b: " * n + "1",
    "choices": lambda n: "1 if a else " * n + "1",
    "branches": lambda n: "if a: pass\n" + "elif a:\n if b: pass\n" * n,
}


def skill_md(name="demo", *lines, body="Do it well."):
    return "\n".join(["---", f"name: {name}", f"description: About {name}.", *lines, "---", body])


def skill_script(body="", *lines):
    return "".join(f"// {line}\n" for line in ["==SkillScript==", *lines, "==/SkillScript=="]) + body


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for path, content in files.items():
            packed.writestr(zipfile.ZipInfo(path), content, zipfile.ZIP_DEFLATED)
    return archive.getvalue()


def review(world, files):
    blobs = [content.encode() if isinstance(content, str) else content for content in files.values()]
    return world.user.start("skills.review", {"paths": list(files)}, blobs).result()


def install(world, files):
    return world.user.call("skills.install", token=review(world, files)["token"])
