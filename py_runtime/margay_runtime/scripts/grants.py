"""What each `@grant` gives, and how the install page puts it."""

from dataclasses import dataclass

CONVERSATION = "CAT.agent.conversation"
DOM = "CAT.agent.dom"
OPFS = "CAT.agent.opfs"
MODEL = "CAT.agent.model"
SKILLS = "CAT.agent.skills"


@dataclass(frozen=True, slots=True)
class Grant:
    words: str
    methods: tuple[str, ...] = ()  # What it lets the script ask of the service worker.


_READ, _WRITE = Grant("Store data of its own", ("values.all",)), Grant("Store data of its own", ("values.set",))
_MENU = Grant("Add commands to Margay's menu", ("menus.set",))
_RESOURCES = Grant("Read the files that come with it")

GRANTS = {
    CONVERSATION: Grant("Talk to your AI models and send them what it reads. This spends your tokens, at your cost"),
    DOM: Grant("Read and control all of your tabs, and let the model do so on the site where it runs"),
    OPFS: Grant("Keep files of its own"),
    MODEL: Grant("See which AI models you have, but not their keys"),
    SKILLS: Grant("Run your skills, with all that they may do, and install skills of its own"),
    "GM_getValue": _READ,
    "GM_listValues": _READ,
    "GM_addValueChangeListener": _READ,
    "GM_removeValueChangeListener": _READ,
    "GM_setValue": _WRITE,
    "GM_deleteValue": _WRITE,
    "GM_addStyle": Grant("Change how pages look"),
    "GM_addElement": Grant("Add elements and scripts to pages, past their security policy"),
    "GM_registerMenuCommand": _MENU,
    "GM_unregisterMenuCommand": _MENU,
    "GM_xmlhttpRequest": Grant("Send requests to other sites, with your cookies", ("request", "request.abort")),
    "GM_setClipboard": Grant("Write to your clipboard", ("clipboard.write",)),
    "GM_notification": Grant("Show notifications", ("notifications.show", "notifications.remove")),
    "GM_openInTab": Grant("Open tabs, and close those that it opened", ("tabs.open", "tabs.close")),
    "GM_getResourceText": _RESOURCES,
    "GM_getResourceURL": _RESOURCES,
    "GM_log": Grant("Write to the console"),
}
NEEDLESS = ("none", "unsafeWindow", "GM_info", "GM.info")

_SPELLINGS = {spelling.lower(): name for name in GRANTS for spelling in (name, name.replace("GM_", "GM."))}


def known_as(grant: str) -> str | None:
    """`GM.xmlHttpRequest` and `GM_xmlhttpRequest` are one grant."""
    return _SPELLINGS.get(grant.lower())


def variable_of(grant: str) -> str:
    """The name under which a script finds it."""
    return grant.partition(".")[0]
