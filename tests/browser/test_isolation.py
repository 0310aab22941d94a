from tests.browser.lab import marked, outcome
from tests.browser.site import BLANK, STRICT_CSP


def test_a_conversation_works_under_a_strict_csp(lab, model):
    lab.site.serve("/", BLANK, STRICT_CSP)
    model.say("Through")
    assert lab.run("""return (await (await create()).chat("Go")).content;""") == "Through"


def test_only_the_granted_script_sees_cat(lab):
    lab.install("""mark("granted", typeof CAT);""", name="granted")
    lab.install("""mark("plain", [typeof CAT, typeof globalThis.CAT]);""", "@grant GM_addStyle", name="plain")
    page = lab.open()
    assert (marked(page, "granted"), marked(page, "plain")) == ("object", "undefined,undefined")
    assert page.evaluate("[typeof CAT, typeof __margay, typeof chrome.runtime]") == ["undefined"] * 3


def test_a_script_cannot_speak_as_the_user_or_as_another_script(lab, model):
    answers = lab.run("""
        const greet = (name) => new Promise((answered) => {
            const port = chrome.runtime.connect({ name });
            port.onMessage.addListener(answered);
            port.postMessage("0 0 hello ");
        });
        return [await greet("agent"), await greet("agent guess")];""")
    assert all(answer.startswith('0 0 refused {"code":"permission_denied"') for answer in answers)


def test_two_scripts_with_one_conversation_id_have_a_conversation_each(lab, model):
    model.say("a")
    lab.run("""await (await create({ id: "c" })).chat("Mine");""")
    lab.install(
        """return CAT.agent.conversation.get("c");""",
        f"@match {lab.site.url('/other')}",
        "@grant CAT.agent.conversation",
        name="2",
    )
    lab.install("", "@match http://nowhere.localhost/*")
    assert outcome(lab.open("/other")) is None
