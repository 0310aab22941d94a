// What margay_runtime/api/history_api.py and conversations/transcript.py send.

export interface Which {
  owner: string;
  id: string;
}

export interface Row extends Margay.Listed, Which {
  script: string | null;
  site: string;
  running: boolean;
  messageId?: string;
  snippet?: string;
}

export interface Shown extends Margay.Message {
  /** Its place in the branch, counting tool results. */
  index: number;
  /** The ids of its versions, its own among them. */
  versions: string[] | null;
  finish: string | null;
}

export interface Stretch {
  start: number;
  messages: Shown[];
}

export interface Facts {
  title: string;
  modelId: string;
  script: string | null;
  site: string;
  system: string;
  damage: string | null;
  running: boolean;
}

export const keyOf = ({ owner, id }: Which): string => `${owner} ${id}`;

export const USER = "user";

export function partsOf(content: Margay.Content): { text: string; media: Margay.MediaBlock[] } {
  if (typeof content === "string") return { text: content, media: [] };
  const texts = content.flatMap((block) => (block.type === "text" ? [block.text] : []));
  return { text: texts.join("\n\n"), media: content.filter((block) => block.type !== "text") };
}

export function speakerOf({ script, site }: { script: string | null; site: string }): string {
  return [script ?? "A removed script", URL.parse(site)?.host].filter(Boolean).join(" · ");
}
