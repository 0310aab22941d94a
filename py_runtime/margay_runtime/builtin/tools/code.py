from base64 import b64decode, b64encode
from typing import Literal

from msgspec import Struct

from margay_runtime import jsontext, limits
from margay_runtime.builtin.bench import Bench, builtin
from margay_runtime.builtin.sandbox import run_sandboxed
from margay_runtime.errors import invalid


class _Ran(Struct):
    """From the sandbox, so whatever the code made of it."""

    output: str = ""
    error: str = ""
    files: dict[str, str | None] = {}  # Base64 of those that changed; None for a deleted one.


@builtin()
async def execute_script(
    bench: Bench,
    code: str,
    target: Literal["page", "sandbox"],
    tab_id: int | None = None,
    world: Literal["ISOLATED", "MAIN"] = "ISOLATED",
) -> str:
    """Run the body of an async JavaScript function and get what it returns. In a page (default: the user's) it can
    click and fill in forms; dispatch input events after setting values. MAIN sees the page's globals.
    The sandbox has no DOM or network. 30 s limit."""
    if target == "page":
        document = await bench.may.document(bench.act, tab_id or bench.tab_id, only_reads=False)
        return jsontext.dumps(await bench.tabs.execute(document, code, world))
    outcome = await run_sandboxed(bench.may.browser, {"language": "javascript", "code": code})
    if "error" in outcome:
        raise invalid(str(outcome["error"]))
    return jsontext.dumps(outcome.get("result"))


@builtin()
async def execute_python(bench: Bench, code: str) -> str:
    """Run Python (standard library, no network) in the workspace folder; files it writes are kept, variables are
    not. Gives the output and the last expression's value. 30 s limit."""
    files, left_out, room = {}, [], limits.SANDBOX_FILE_BYTES
    for path, size in sorted((await bench.workspace.sizes()).items(), key=lambda file: file[1]):
        if (room := room - size) < 0:
            left_out.append(path)
        else:
            files[path] = b64encode(await bench.workspace.read(path)).decode()
    job = {"language": "python", "code": code, "files": files}
    ran = jsontext.checked(await run_sandboxed(bench.may.browser, job), _Ran, "result")
    for path in [path for path, content in ran.files.items() if content is None and path in files]:
        await bench.workspace.delete(path)
    written = {path: content for path, content in ran.files.items() if content is not None}
    for path, content in written.items():
        try:
            await bench.workspace.write(path, b64decode(content))
        except ValueError:
            raise invalid("The code's files cannot be read.") from None
    notes = {"Written": written, "Too large to be in the folder": left_out}
    text = "\n".join(filter(None, [ran.error, ran.output, *(f"[{n}: {', '.join(p)}]" for n, p in notes.items() if p)]))
    if ran.error:
        raise invalid(text)
    return text
