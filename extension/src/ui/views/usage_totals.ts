export interface Row {
  day: string;
  payer: string;
  script: string | null;
  modelId: string;
  usage: Margay.Usage;
  calls: number;
  /** How many of the calls. */
  estimated: number;
  unpriced: number;
  cost: number;
}

export interface Total {
  key: string;
  label: string;
  input: number;
  cached: number;
  output: number;
  tokens: number;
  calls: number;
  estimated: number;
  unpriced: number;
  cost: number;
}

export type Measure = "tokens" | "cost";

export const dayName = (day: string): string =>
  new Date(`${day}T00:00`).toLocaleDateString(undefined, { month: "short", day: "numeric" });

export const GROUPINGS = {
  Script: (row: Row) => [row.payer, row.script ?? "A removed script"],
  Model: (row: Row) => [row.modelId, row.modelId],
  Day: (row: Row) => [row.day, dayName(row.day)],
} satisfies Record<string, (row: Row) => [key: string, label: string]>;

export type Grouping = keyof typeof GROUPINGS;

export function totalOf(rows: Row[], key = "", label = "Total"): Total {
  const sum = (part: (row: Row) => number | undefined): number => rows.reduce((all, row) => all + (part(row) ?? 0), 0);
  const [input, output] = [sum(({ usage }) => usage.inputTokens), sum(({ usage }) => usage.outputTokens)];
  return {
    key,
    label,
    input,
    output,
    tokens: input + output,
    cached: sum(({ usage }) => usage.cacheReadInputTokens),
    calls: sum(({ calls }) => calls),
    estimated: sum(({ estimated }) => estimated),
    unpriced: sum(({ unpriced }) => unpriced),
    cost: sum(({ cost }) => cost),
  };
}

export function totalsBy(grouping: Grouping, rows: Row[]): Total[] {
  const groups = Map.groupBy(rows, (row) => GROUPINGS[grouping](row)[0]);
  return [...groups].map(([key, group]) => totalOf(group, key, GROUPINGS[grouping](group[0] as Row)[1]));
}
