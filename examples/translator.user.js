// ==UserScript==
// @name        Selection translator
// @namespace   margay.examples
// @version     1.0
// @description Select some text and press Alt+T to read it in your browser's language.
// @match       *://*/*
// @grant       CAT.agent.conversation
// ==/UserScript==

const box = document.createElement("div");
box.role = "status";
box.style.cssText = `position: fixed; inset: auto 1em 1em auto; z-index: 2147483647; max-width: 30em; padding: 1em;
  border: 1px solid gray; border-radius: 8px; background: Canvas; color: CanvasText; white-space: pre-wrap`;
let running = new AbortController();

async function translate(/** @type {string} */ selection, /** @type {AbortSignal} */ signal) {
  const conversation = await CAT.agent.conversation.create({
    ephemeral: true,
    system: `Translate the user's selection into ${navigator.language}. Answer with the translation alone.`,
    tools: [{ name: "get_selection", description: "Gives the text that the user selected.", handler: () => selection }],
  });
  let translation = "";
  for await (const chunk of await conversation.chatStream("Translate my selection.", { signal })) {
    if (signal.aborted) return;
    if (chunk.type === "tool_call") translation = ""; // What came before it was only an announcement.
    if (chunk.type === "content_delta") translation += chunk.content;
    if (chunk.type === "error") throw new Error(chunk.error);
    box.textContent = translation || "Translating…";
  }
}

addEventListener("keydown", (event) => {
  if (!event.isTrusted) return; // The page must not spend the user's tokens.
  const selection = String(getSelection()).trim();
  const asked = event.altKey && event.code === "KeyT" && selection;
  if (!asked && event.key !== "Escape") return;
  running.abort();
  box.remove();
  if (!asked) return;
  event.preventDefault();
  running = new AbortController();
  box.textContent = "Translating…";
  document.body.append(box);
  translate(selection, running.signal).catch((error) => box.replaceChildren(error.message));
});
