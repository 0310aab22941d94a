// ==UserScript==
// @name        Hello, model
// @namespace   margay.examples
// @description Streams a model's answer into a local page. `python3 build.py demo` runs this.
// @match       http://localhost/*
// @match       http://127.0.0.1/*
// @grant       CAT.agent.conversation
// ==/UserScript==

const question = "In two sentences, why do cats climb trees?";
console.log(`> ${question}`);

const answer = document.body.appendChild(document.createElement("p"));
answer.id = "margay-answer";

const conversation = await CAT.agent.conversation.create({ maxTokens: 100 });
for await (const chunk of await conversation.chatStream(question)) {
  if (chunk.type === "content_delta") answer.append(chunk.content);
  if (chunk.type === "error") throw new Error(chunk.error);
}

const messages = await conversation.getMessages();
console.log(`Stored ${messages.length} messages in the browser's own storage, as "${conversation.title}"`);
