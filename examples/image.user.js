// ==UserScript==
// @name        Ask about an image
// @namespace   margay.examples
// @version     1.0
// @description Alt+click an image and ask a question about it. Needs a model that takes images.
// @match       *://*/*
// @grant       CAT.agent.conversation
// ==/UserScript==

async function ask(/** @type {HTMLImageElement} */ image, /** @type {string} */ question) {
  const response = await fetch(image.currentSrc).catch(() => {
    throw new Error("The image's site does not let this page read it. Open the image in a tab of its own.");
  });
  const conversation = await CAT.agent.conversation.create({ ephemeral: true });
  const picture = await conversation.upload(await response.blob());
  const { content } = await conversation.chat([picture, { type: "text", text: question }]);
  return typeof content === "string" ? content : "The model answered with a picture.";
}

addEventListener("click", async (event) => {
  const image = event.target;
  if (!(event.isTrusted && event.altKey && image instanceof HTMLImageElement)) return;
  event.preventDefault();
  const question = prompt("What do you want to know about this image?", "What does it show?");
  if (!question) return;
  const answer = Object.assign(document.createElement("p"), { role: "status", textContent: "Looking…" });
  answer.style.cssText = "padding: 0.5em; background: Canvas; color: CanvasText; white-space: pre-wrap";
  image.after(answer);
  answer.textContent = await ask(image, question).catch(String);
});
