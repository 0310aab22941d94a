// ==UserScript==
// @name        Table to JSON
// @namespace   margay.examples
// @version     1.0
// @description Alt+click a table to get its rows as JSON, with numbers as numbers and merged cells filled in.
// @match       *://*/*
// @grant       CAT.agent.conversation
// ==/UserScript==

/** @typedef {{ columns: string[], rows: (string | number | null)[][] }} Table */

const schema = {
  type: "object",
  properties: {
    columns: { type: "array", items: { type: "string" } },
    rows: { type: "array", items: { type: "array", items: { type: ["string", "number", "null"] } } },
  },
  required: ["columns", "rows"],
  additionalProperties: false,
};

async function recordsOf(/** @type {HTMLTableElement} */ table) {
  const cells = [...table.rows].map((row) =>
    [...row.cells].map(({ innerText, colSpan, rowSpan }) =>
      colSpan * rowSpan > 1 ? { innerText, colSpan, rowSpan } : innerText,
    ),
  );
  const conversation = await CAT.agent.conversation.create({
    ephemeral: true,
    system: "Tidy the table: unique column names that hold the units, numbers as numbers, merged cells repeated.",
  });
  /** @type {Margay.Reply<Table>} */
  const { data } = await conversation.chat(JSON.stringify(cells), { schema });
  return data.rows.map((row) => Object.fromEntries(data.columns.map((name, index) => [name, row[index]])));
}

addEventListener("click", async (event) => {
  const table = event.isTrusted && event.altKey && event.target instanceof Element && event.target.closest("table");
  if (!table) return;
  event.preventDefault();
  const output = Object.assign(document.createElement("textarea"), { rows: 12, cols: 80, value: "Reading the table…" });
  table.after(output);
  output.value = await recordsOf(table).then((records) => JSON.stringify(records, null, 2), String);
  output.select();
});
