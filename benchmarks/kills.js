// The workload of kills.py. It first tells what the last life left, then reports each thing as it is acknowledged.

const { conversation: conversations, opfs } = CAT.agent;
const parameters = new URLSearchParams(location.search);
const [life, lanes] = ["life", "lanes"].map((name) => Number(parameters.get(name)));
const TURNS_IN_A_CONVERSATION = 4;
const KEPT_IN_A_LANE = 3;

console.warn = (...words) => report("threw", { error: words.join(" ") });

async function contentsOf(row) {
  const conversation = await conversations.get(row.id);
  const messages = await conversation.getMessages();
  const blocks = messages.flatMap(({ content }) => (Array.isArray(content) ? content : []));
  for (const block of blocks.filter(({ attachmentId }) => attachmentId)) {
    block.text = await (await conversation.readAttachment(block.attachmentId)).text();
  }
  return { ...row, trueTitle: conversation.title, messages };
}

async function pay({ key }) {
  await report("ran", { key });
  return `receipt ${key}`;
}

async function turn(conversation, prompt) {
  const file = await conversation.upload(new Blob([`file ${prompt}`], { type: "text/plain" }));
  const tools = [{ name: "pay", handler: pay }];
  for await (const chunk of await conversation.chatStream([{ type: "text", text: prompt }, file], { tools })) {
    if (chunk.type === "error") throw new Error(chunk.error);
    if (chunk.toolCall?.status === "completed") report("result", { key: JSON.parse(chunk.toolCall.arguments).key });
  }
  report("answered", { prompt, life, id: conversation.id });
}

async function converse(lane, found) {
  const own = found.filter(({ id }) => id.startsWith(`${lane}-`)).sort((a, b) => a.createtime - b.createtime);
  const ids = own.map(({ id }) => id);
  for (let count = 1; ; count++) {
    if (!ids.length || count % TURNS_IN_A_CONVERSATION === 0) ids.push(`${lane}-${life}-${count}`);
    const conversation = await conversations.create({ id: ids.at(-1) });
    report("created", { id: conversation.id });
    await turn(conversation, `<${conversation.id} ${life} ${count}>`);
    if (ids.length > KEPT_IN_A_LANE) {
      const id = ids.shift();
      await report("deleting", { id });
      await (await conversations.get(id)).delete();
      report("deleted", { id });
    }
  }
}

async function count(name, from, write) {
  for (let value = from + 1; ; value++) {
    await write(value);
    await report("counted", { name, value });
    await new Promise((wake) => setTimeout(wake, 50));
  }
}

const found = await Promise.all((await conversations.list()).map(contentsOf));
const file = (await opfs.list()).length ? JSON.parse((await opfs.read("count")).content).value : 0;
const value = await GM.getValue("count", 0);
await report("found", { life, conversations: found, counts: { file, value } });
await Promise.all([
  ...Array.from({ length: lanes }, (_, lane) => converse(lane, found)),
  count("file", file, (value) => opfs.write("count", JSON.stringify({ padding: "x".repeat(50_000), value }))),
  count("value", value, (value) => GM.setValue("count", value)),
]);
