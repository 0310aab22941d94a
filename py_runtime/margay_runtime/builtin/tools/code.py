from typing import Literal

from margay_runtime import jsontext, limits
from margay_runtime.builtin.bench import Bench, builtin
from margay_runtime.builtin.sandbox import run_python, run_sandboxed
from margay_runtime.errors import MargayError, invalid
from margay_runtime.storage.workspace import clean_path

_NAMED_FILES = 20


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
            files[path] = await bench.workspace.read(path)
    ran = await run_python(bench.may.browser, code, files)
    written = {path: data for path, data in ran.files.items() if data is not None}
    notes = [ran.error, ran.output, _listed("Too large to be in the folder", left_out)]
    try:
        if unseen := set(left_out).intersection(map(clean_path, written)):
            raise invalid(f"{min(unseen)} exists, but was too large to be in the folder.")
        if len(written) > limits.SANDBOX_WRITTEN_FILES:
            raise invalid(f"The limit is {limits.SANDBOX_WRITTEN_FILES:,} files in a run.")
        await bench.workspace.change(written, files.keys() & ran.files.keys() - written.keys())
    except MargayError as error:
        raise invalid("\n".join(filter(None, [f"No file was changed. {error.message}", *notes]))) from None
    text = "\n".join(filter(None, [*notes, _listed("Written", list(written))]))
    if ran.error:
        raise invalid(text)
    return text


def _listed(label: str, paths: list[str]) -> str:
    more = f" and {len(paths) - _NAMED_FILES} more" if len(paths) > _NAMED_FILES else ""
    return f"[{label}: {', '.join(paths[:_NAMED_FILES])}{more}]" if paths else ""
