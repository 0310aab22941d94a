"""Conversations, on the management page and in the side panel."""

import base64
import json
import re

import pytest
from playwright.sync_api import expect

from margay.scripted import Call, Failure, Pause, Reply
from tests.browser.lab import happens, open_gate, outcome
from tests.browser.management import (
    button,
    confirm,
    downloaded,
    finished,
    link,
    open_conversation,
    said,
    say,
    view,
    violations,
)
from tests.browser.site import BLANK

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg=="
)
GIVE_FILE = """(target, [kind, name, type, bytes]) => {
    const data = new DataTransfer();
    data.items.add(new File([new Uint8Array(bytes)], name, { type }));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    target.dispatchEvent(new (kind === "paste" ? ClipboardEvent : DragEvent)(kind, options));
}"""


@pytest.fixture
def chat(lab, model):
    return view(lab, "conversations", "new")


def history(request):
    return [message["content"] for message in request.body["messages"] if message["role"] != "system"]


def test_a_reply_streams_as_markdown_and_can_be_stopped(chat, model):
    code = "```python\ndef f():\n    return '<b>'\n```"
    model.say(Reply(["**Bold** start\n\n", first := Pause(), code, second := Pause(), "never"], thinking="Let me see"))
    box = chat.get_by_role("textbox", name="Message", exact=True)
    expect(box).to_be_focused()
    for key in ("a", "Shift+Enter", "b", "Enter"):
        chat.keyboard.press(key)
    expect(chat.locator("article strong")).to_have_text("Bold")
    first.release()
    expect(chat.locator("article .hljs-keyword").first).to_have_text("def")
    expect(chat.get_by_text("Let me see")).to_have_count(0)
    assert violations(chat) == []
    button(chat, "Stop").click()
    happens(second.abandoned)
    expect(chat.get_by_text("Stopped.")).to_be_visible()
    chat.get_by_text("Thinking", exact=True).click()
    expect(chat.get_by_text("Let me see")).to_be_visible()
    button(chat, "Copy").click()
    box.press("Control+V")
    expect(box).to_have_value("def f():\n    return '<b>'")
    assert history(model.requests[0]) == ["a\nb"]


def test_editing_and_regenerating_make_branches_with_a_way_between_them(chat, model):
    model.say("One", "Two", "Two again", "Other", "Last")
    say(chat, "First")
    finished(chat, "First", "One")
    say(chat, "Second")
    finished(chat, "First", "One", "Second", "Two")
    button(chat, "Regenerate").last.click()
    finished(chat, "First", "One", "Second", "Two again")
    button(chat, "Edit").first.click()
    chat.get_by_label("Edited message").fill("Changed")
    button(chat, "Send as a new branch").click()
    finished(chat, "Changed", "Other")
    assert [history(request) for request in model.requests[2:]] == [["First", "One", "Second"], ["Changed"]]

    button(chat, "Previous version").click()
    finished(chat, "First", "One", "Second", "Two again")
    expect(chat.locator(".versions")).to_have_text(["1 / 2", "2 / 2"])
    button(chat, "Previous version").last.click()
    finished(chat, "First", "One", "Second", "Two")
    chat.reload()
    say(chat, "Third")
    finished(chat, "First", "One", "Second", "Two", "Third", "Last")
    assert history(model.requests[-1]) == ["First", "One", "Second", "Two", "Third"]


def test_a_scripts_turn_appears_live_with_its_tools_and_the_user_goes_on(lab, model):
    manage = view(lab, "conversations")
    model.say(Reply(calls=[Call("weather", {"city": "Lima"})]), Reply(["It is ", pause := Pause(), "mild."]), "Yes.")
    page = lab.start(f"""
        const tools = [{{ name: "weather", handler: () => gate("tool").then(() => ({{ celsius: 19 }})) }}];
        const conversation = await create({{ tools, title: "{lab.name}" }});
        await conversation.chat("Weather?");
        await gate("again");
        return (await conversation.getMessages()).at(-1).content;""")
    manage.bring_to_front()
    row = manage.get_by_role("link", name=lab.name)
    expect(row).to_contain_text(re.compile(rf"{lab.name} · site.localhost:\d+Running"))
    row.click()
    tool = manage.locator("details.tool")
    expect(tool).to_contain_text("Running")
    tool.locator("summary").click()
    open_gate(page, "tool")
    expect(tool).to_contain_text(re.compile(r'Done.*"city": "Lima".*"celsius": 19', re.DOTALL))
    expect(said(manage)).to_have_text(["Weather?", "It is"])
    pause.release()
    finished(manage, "Weather?", "It is mild.")
    expect(row).not_to_contain_text("Running")
    say(manage, "Sure?")
    finished(manage, "Weather?", "It is mild.", "Sure?", "Yes.")
    open_gate(page, "again")
    assert outcome(page) == "Yes."


def test_a_long_conversation_is_searched_scrolled_renamed_exported_and_deleted(lab, model):
    model.say(*(f"Answer {number}" for number in range(70)))
    lab.run(f"""
        const conversation = await create({{ id: "a/b #%", title: "{lab.name}", builtinTools: false }});
        for (let n = 0; n < 70; n++) await conversation.chat(n === 3 ? "Where is Ürümqi?" : `Question ${{n}}`);""")
    page = open_conversation(lab, lab.name)
    expect(page.get_by_text("Answer 69")).to_be_in_viewport()
    assert page.get_by_role("article").count() < 140
    page.get_by_role("region", name="Messages").focus()
    while not page.get_by_text("Question 0").count():
        page.keyboard.press("Home")
    expect(page.get_by_role("article")).to_have_count(140)

    page = view(lab, "conversations")
    page.get_by_role("searchbox").fill(f"nowhere {lab.name}")
    expect(page.get_by_text("Nothing matches.")).to_be_visible()
    page.get_by_role("searchbox").fill(f"ürümqi {lab.name}")
    page.get_by_role("link", name="Where is Ürümqi?").click()
    expect(page.get_by_role("article").filter(has_text="Ürümqi")).to_be_in_viewport()
    page.get_by_role("searchbox").fill("")

    button(page, "More").click()
    button(page, "Rename").click()
    page.keyboard.type(title := f"New {lab.name}\n")
    expect(page.get_by_role("link", name=(title := title.strip()))).to_be_visible()
    button(page, "More").click()
    name, path = downloaded(page, button(page, "Export as Markdown"))
    assert (name, path.read_text("utf-8").count("Answer ")) == (f"{title}.md", 70)
    button(page, "More").click()
    assert len(json.loads(downloaded(page, button(page, "Export as JSON"))[1].read_bytes())["messages"]) == 140
    button(page, "More").click()
    button(page, "Delete").click()
    confirm(page, "Delete")
    expect(page.get_by_role("link", name=title)).to_have_count(0)
    assert not any("Ürümqi" in text for path, text in lab.files().items() if path.startswith("owners/"))
    page.go_back()
    expect(page.get_by_role("alert")).to_be_visible()


def test_files_are_pasted_and_dropped_and_a_refused_message_stays_in_the_box(lab, chat, model):
    box = chat.get_by_role("textbox", name="Message", exact=True)
    box.evaluate(GIVE_FILE, ["paste", "dot.png", "image/png", list(PNG)])
    box.evaluate(GIVE_FILE, ["drop", "notes.txt", "text/plain", list(b"Feed the cat")])
    chat.get_by_label("Attach files").set_input_files({"name": "x.txt", "mimeType": "text/plain", "buffer": b"x"})
    button(chat, "Remove x.txt").click()
    box.fill("Look")
    link(chat, "Models").click()
    lab.browser.manage("models.remove", id="scripted")
    lab.browser.add_model(**model.settings(id="fleeting"))
    link(chat, "Conversations").click()
    expect(chat.get_by_label("Model", exact=True)).to_have_value("fleeting")
    lab.browser.manage("models.remove", id="fleeting")
    button(chat, "Send").click()
    expect(chat.get_by_role("alert")).to_contain_text("model")
    expect(box).to_have_value("Look")

    lab.browser.add_model(**model.settings())
    link(chat, "Models").click()
    link(chat, "Conversations").click()
    model.say(Failure(401, "Wrong key"), "Seen")
    button(chat, "Send").click()
    expect(chat.get_by_role("article").last).to_contain_text("Wrong key")
    button(chat, "Regenerate").click()
    finished(chat, "Look", "Seen")
    sent = json.dumps(model.requests[-1].body)
    assert ("Feed the cat" in sent, "data:image/png" in sent, "x.txt" in sent) == (True, True, False)
    expect(chat.get_by_role("img", name="dot.png")).to_have_js_property("naturalWidth", 1)
    assert downloaded(chat, button(chat, "notes.txt"))[1].read_bytes() == b"Feed the cat"


def test_a_models_text_runs_nothing_and_loads_nothing_unasked(lab, chat, model):
    image = lab.site.serve("/secret.png", PNG)
    markup = [
        f"<img src={image} onerror=alert(1)>",
        f"<code><img src={image}></code>",
        f"<style>@import '{image}';</style>",
        "<form action=x><button>Pay</button></form>",
    ]
    links = "[one](javascript:alert(1)) [two](control.html) [three](//a.test) [four](https://a.test/)"
    model.say("\n\n".join([*markup, links, f"![a dot]({image})", "- [x] done"]))
    say(chat, markup[0])
    reply = chat.get_by_role("article", name="Model")
    expect(button(reply, "Regenerate")).to_be_visible()
    for text in [*markup, "one two three four", "☑ done"]:
        expect(reply).to_contain_text(text)
    expect(reply.locator("p", has_text="one two").get_by_role("link")).to_have_text(["four"])
    expect(chat.get_by_role("heading", name="<img src=")).to_be_visible()
    assert (chat.get_by_role("main").locator("img, style, article form").count(), lab.site.asked) == (0, [])
    reply.get_by_role("button", name="Load image “a dot” from site.localhost").click()
    expect(reply.get_by_role("img", name="a dot")).to_have_js_property("naturalWidth", 1)


@pytest.mark.parametrize(
    "text", [">" * 20_000 + " deep", "*a " * 30_000, "[a](" * 20_000], ids=["quotes", "stars", "links"]
)
def test_markdown_that_would_tie_the_parser_up_is_shown_as_text(chat, model, text):
    model.say(text)
    say(chat, "Go")
    expect(chat.get_by_role("article", name="Model").locator(".said")).to_contain_text(text[:100].strip())


def test_each_paragraph_runs_in_its_own_direction(chat, model):
    model.say("مرحبا بالعالم `x = 1` أهلا\n\n- قطة\n\nHello, عالم\n\n```\n# تعليق\n```")
    say(chat, "سؤال قصير\nand a much longer line that is in English")
    expect(button(chat, "Regenerate")).to_be_visible()
    blocks = chat.locator(".markdown").locator("p, ul, pre")
    assert blocks.evaluate_all("all => all.map((one) => getComputedStyle(one).direction)") == [
        "rtl",
        "rtl",
        "ltr",
        "ltr",
    ]
    gaps = chat.locator(".bubble p").evaluate("""(p) => {
        const range = new Range();
        range.setStart(p.firstChild, 0);
        range.setEnd(p.firstChild, 9);
        const [line, all] = [range.getBoundingClientRect(), p.getBoundingClientRect()];
        return [line.left - all.left > 50, all.right - line.right < 2];
    }""")
    assert gaps == [True, True]


def test_a_mark_shows_where_history_was_compacted(lab, model):
    lab.browser.add_model(**model.settings(context_window=2000))
    model.say(*["word " * 300] * 12)
    lab.run(f"""
        const conversation = await create({{ title: "{lab.name}", builtinTools: false }});
        do await conversation.chat("More");
        while (!(await conversation.getMessages()).some(({{ role }}) => role === "system"));""")
    page = open_conversation(lab, lab.name)
    page.get_by_text("History was compacted here").click()
    expect(page.get_by_role("article", name="Summary")).to_contain_text("word word")


def test_the_same_chat_opens_in_the_side_panel(lab, chat, model):
    model.say("One")
    say(chat, lab.name)
    finished(chat, lab.name, "One")
    button(chat, "Open in the side panel").click()
    panel = """chrome.extension.getViews().find(({ location }) => location.pathname === "/panel.html")"""
    text = lab.wait_until(chat, f"""() => {panel}?.document.querySelector(".markdown p")?.textContent""")
    contexts = chat.evaluate("chrome.runtime.getContexts({ contextTypes: ['SIDE_PANEL'] })")
    assert (text, len(contexts)) == ("One", 1)
    chat.evaluate(f"{panel}.close()")


def test_beside_a_page_the_model_reads_it_once_allowed_and_never_margays_own(lab, model):
    lab.site.serve("/", f"{BLANK}The page's own words")
    panel = view(lab, name="panel.html")
    lab.open().bring_to_front()
    for answer, heard in [("No", False), ("Once", True)]:
        model.say(Reply(calls=[Call("get_tab_content")]), f"Read: {heard}")
        panel.get_by_role("textbox", name="Message", exact=True).fill("Read this")
        button(panel, "Send").dispatch_event("click")
        button(panel.get_by_role("region", name="Let the model use"), answer).dispatch_event("click")
        expect(panel.get_by_text(f"Read: {heard}")).to_be_attached()
        assert ("own words" in history(model.requests[-1])[-1]) is heard

    lab.browser.answer_in_advance(allow="*")
    chat = view(lab, "conversations", "new")
    calls = [Call("get_tab_content"), Call("execute_script", {"code": "return location.href", "target": "page"})]
    model.say(Reply(calls=calls), "Done")
    say(chat, "Read this")
    finished(chat, "Read this", "Done")
    expect(chat.locator(".tool .badge")).to_have_text(["Failed", "Failed"])
