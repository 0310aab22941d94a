"""Skills for tests to install."""

import io
import zipfile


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
