// ==UserScript==
// @name        Page summariser
// @namespace   margay.examples
// @version     1.0
// @description Press Alt+S for a summary of the page, which you can stop.
// @match       *://*/*
// @grant       CAT.agent.conversation
// ==/UserScript==

const LONGEST_PAGE = 40_000;

async function summarise() {
  const article = /** @type {HTMLElement} */ (document.querySelector("article, main") ?? document.body);
  const text = article.innerText.slice(0, LONGEST_PAGE);

  const dialog = document.body.appendChild(document.createElement("dialog"));
  const summary = dialog.appendChild(document.createElement("p"));
  const button = dialog.appendChild(document.createElement("button"));
  const stop = new AbortController();
  summary.style.cssText = "max-width: 40em; white-space: pre-wrap";
  button.textContent = "Stop";
  button.onclick = () => stop.abort();
  dialog.onclose = () => {
    stop.abort();
    dialog.remove();
  };
  dialog.showModal();

  try {
    const conversation = await CAT.agent.conversation.create({
      ephemeral: true,
      system: "Summarise the page that the user sends in five short bullet points, in the page's language.",
    });
    for await (const chunk of await conversation.chatStream(`${document.title}\n\n${text}`, { signal: stop.signal })) {
      if (chunk.type === "content_delta") summary.append(chunk.content);
      if (chunk.type === "error" && chunk.errorCode !== "aborted") throw new Error(chunk.error);
    }
  } catch (error) {
    summary.append(`\n${error}`);
  }
  button.textContent = "Close";
  button.onclick = () => dialog.close();
}

addEventListener("keydown", (event) => {
  if (!(event.isTrusted && event.altKey && event.code === "KeyS")) return;
  event.preventDefault();
  void summarise();
});
