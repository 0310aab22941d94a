// ==UserScript==
// @name        Site chat
// @namespace   margay.examples
// @version     1.0
// @description Alt+C opens a chat that can read the page, and goes on while you follow links. /new starts afresh.
// @match       *://*/*
// @noframes
// @grant       CAT.agent.conversation
// ==/UserScript==

const OPEN = "margay-chat-is-open";

const panel = document.createElement("aside");
const history = panel.appendChild(document.createElement("div"));
const input = panel.appendChild(document.createElement("input"));
panel.style.cssText = `position: fixed; inset: 0 0 0 auto; z-index: 2147483647; width: 24em; padding: 1em; display: grid;
  grid-template-rows: 1fr auto; border-left: 1px solid gray; background: Canvas; color: CanvasText`;
history.role = "log";
history.style.cssText = "overflow: auto; white-space: pre-wrap";
input.placeholder = "Ask about this site";

const readPage = {
  name: "read_page",
  description: "Gives the address and text of the page that the user is on.",
  handler: () => `${location.href}\n\n${document.body.innerText.slice(0, 20_000)}`,
};

function say(/** @type {string} */ speaker, text = "") {
  const line = history.appendChild(document.createElement("p"));
  line.textContent = `${speaker}: ${text}`;
  line.scrollIntoView();
  return line;
}

async function redraw(/** @type {Margay.Conversation} */ conversation) {
  const messages = await conversation.getMessages();
  history.replaceChildren();
  for (const { role, content, error } of messages) {
    const text = error ? `${content} (${error})` : String(content);
    if (text && (role === "user" || role === "assistant")) say(role === "user" ? "You" : "Model", text);
  }
}

/** @param {Margay.Conversation} conversation @param {AsyncIterable<Margay.SyncChunk | Margay.Chunk>} chunks */
async function follow(conversation, chunks) {
  const line = say("Model");
  for await (const chunk of chunks) {
    if (chunk.type === "sync") line.append(chunk.streamingMessage?.content ?? "");
    if (chunk.type === "content_delta") line.append(chunk.content);
    if (chunk.type === "error") return line.append(` (${chunk.error})`);
  }
  await redraw(conversation);
}

async function show() {
  sessionStorage.setItem(OPEN, "yes");
  document.body.append(panel);
  const conversation = await CAT.agent.conversation.create({ id: location.host, background: true, tools: [readPage] });
  input.onkeydown = async (event) => {
    const question = input.value.trim();
    if (!event.isTrusted || event.key !== "Enter" || event.isComposing || !question) return;
    input.value = "";
    say("You", question);
    await follow(conversation, await conversation.chatStream(question));
  };
  await redraw(conversation);
  input.disabled = false;
  input.focus();
  await follow(conversation, await conversation.attach());
}

function toggle() {
  input.disabled = true;
  if (!panel.isConnected) return void show().catch((error) => say("Margay", error.message));
  sessionStorage.removeItem(OPEN);
  panel.remove();
}

if (sessionStorage.getItem(OPEN)) toggle();
addEventListener("keydown", (event) => event.isTrusted && event.altKey && event.code === "KeyC" && toggle());
