import pytest
from playwright.sync_api import expect

from margay import MargayError
from tests.browser.lab import outcome

MARKUP = "<img src=x onerror=alert(1)>"


def test_a_person_adds_a_model_pastes_a_script_and_reads_its_conversation(own_lab, model_server):
    page = own_lab.browser.context.new_page()
    page.goto(own_lab.browser.url())
    page.get_by_label("Provider").select_option("anthropic")
    page.get_by_role("textbox", name="Id", exact=True).fill("mine")
    page.get_by_role("button", name="Add model").click()
    expect(page.get_by_role("alert")).to_contain_text("needs the name")
    page.get_by_label("Model name").fill("scripted")
    page.get_by_label("Base URL").fill(f" {model_server.url}/v1/ ")
    page.get_by_label("API key").fill("the-key")
    page.get_by_role("button", name="Add model").click()
    expect(page.get_by_role("listitem")).to_contain_text("mine (default)")

    page.get_by_role("link", name="Scripts").click()
    page.get_by_label("Paste a userscript").fill("alert(1)")
    page.get_by_role("button", name="Review").click()
    expect(page.get_by_role("alert")).to_contain_text("no header")
    expect(page.get_by_label("Paste a userscript")).to_have_value("alert(1)")
    page.get_by_label("Paste a userscript").fill(own_lab.source("""await (await create()).chat("A question");"""))
    page.get_by_role("button", name="Review").click()
    page.get_by_role("button", name="Install").click()
    expect(page.get_by_role("button", name="Remove")).to_be_visible()

    model_server.say(MARKUP)
    outcome(own_lab.open())
    assert model_server.requests[0].headers["x-api-key"] == "the-key"
    page.get_by_role("link", name="Conversations").click()
    page.get_by_role("button", name="Read").click()
    expect(page.get_by_role("listitem")).to_contain_text(["A question", MARKUP])

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("No script has had a conversation yet.")).to_be_visible()


def test_the_page_explains_chromes_switch_while_it_is_off(own_lab):
    page = own_lab.browser.context.new_page()
    page.goto("chrome://extensions")
    page.evaluate(
        "extensionId => chrome.developerPrivate.updateExtensionConfiguration({extensionId, userScriptsAccess: false})",
        own_lab.browser.extension_id,
    )
    page.goto(own_lab.browser.url())
    expect(page.get_by_role("status")).to_contain_text("Allow user scripts")
    with pytest.raises(MargayError, match="Allow user scripts"):
        own_lab.install("")
