import { useEffect, useRef, useState } from "preact/hooks";
import { type CallEvent, LEFT, wordsOf } from "../../../../js_shim/src/client";
import { useNews } from "../kit/hooks";
import { python } from "../python";
import { unseenWarnings } from "./say";
import { type Facts, keyOf, type Stretch, type Which } from "./shapes";

/** The reply that is being written. */
export interface Live {
  text: string;
  thinking: string;
  status?: Margay.Status;
}

export interface Transcript extends Stretch {
  facts?: Facts;
  live?: Live;
  /** The message that a search found. It may be on another branch. */
  match?: string | null;
  warnings: string[];
  problem: string;
}

type Read = Facts & Stretch & Pick<Transcript, "match">;

/** A message's id settles all that came before it, so a stretch joins on where its first message is known. */
function joined(held: Stretch, newer: Stretch): Stretch | undefined {
  const at = held.messages.findLastIndex(({ id }) => id === newer.messages[0]?.id);
  return at < 0 ? undefined : { start: held.start, messages: [...held.messages.slice(0, at), ...newer.messages] };
}

/** Keeps a copy of a conversation's end up to date, whoever writes in it. */
export class Reader {
  state: Transcript = { start: 0, messages: [], warnings: [], problem: "" };
  readonly #which: Which;
  readonly #redraw: () => void;
  readonly #left = new AbortController();
  #following = false;
  #turningBack = false;
  #frame = 0;

  constructor(which: Which, redraw: () => void) {
    this.#which = which;
    this.#redraw = redraw;
  }

  /** Reads the last page, or everything from `start` or from the message `at`. */
  async refresh(from: { start?: number; at?: string } = {}): Promise<void> {
    try {
      const { start, messages, match, ...facts } = await this.#read(from);
      const stretch = joined(this.state, { start, messages }) ?? { start, messages };
      const warnings = unseenWarnings.get(keyOf(this.#which)) ?? this.state.warnings;
      unseenWarnings.delete(keyOf(this.#which));
      const live = this.#following ? this.state.live : undefined;
      this.#change({ ...stretch, facts, live, warnings, problem: "", ...("at" in from && { match }) });
      if (facts.running) void this.#follow();
    } catch (error) {
      this.#change({ problem: wordsOf(error), live: undefined });
    }
  }

  async showEarlier(): Promise<void> {
    const end = this.state.start;
    if (!end || this.#turningBack) return;
    this.#turningBack = true;
    try {
      const { start, messages } = await this.#read({ end });
      if (this.state.start === end) this.#change({ start, messages: [...messages, ...this.state.messages] });
    } catch (error) {
      this.#change({ problem: wordsOf(error) });
    }
    this.#turningBack = false;
  }

  changed(which: string): void {
    if (which === keyOf(this.#which) && !this.#following) void this.refresh();
  }

  leave(): void {
    this.#left.abort(LEFT);
  }

  #read(range: object): Promise<Read> {
    return python.call("conversations.read", { ...this.#which, ...range });
  }

  async #follow(): Promise<void> {
    if (this.#following) return;
    this.#following = true;
    this.#change({ live: { text: "", thinking: "" } });
    const hooks = { signal: this.#left.signal, onEvent: (event: CallEvent) => this.#heard(event) };
    await python.call("chat.follow", this.#which, hooks).catch(() => {}); // The log tells how the turn ended.
    this.#following = false;
    if (!this.#left.signal.aborted) await this.refresh();
  }

  #heard(event: CallEvent): void {
    const { text = "", thinking = "" } = this.state.live ?? {};
    if (event.type === "content_delta") this.#soon({ live: { thinking, text: text + event.content } });
    else if (event.type === "thinking_delta") this.#soon({ live: { text, thinking: thinking + event.thinking } });
    else if (event.type === "status") this.#soon({ live: { text, thinking, status: event.status as Margay.Status } });
    else if (event.type === "warning")
      this.#soon({ warnings: [...new Set(this.state.warnings).add(String(event.text))] });
    else if (event.type === "tail") {
      const tail = event as CallEvent & Stretch & Live;
      const stretch = joined(this.state, tail);
      this.#soon({ ...stretch, live: { text: tail.text, thinking: tail.thinking } });
      if (!stretch) void this.refresh();
    }
  }

  #change(changes: Partial<Transcript>): void {
    this.state = { ...this.state, ...changes };
    this.#redraw();
  }

  /** Drawn once a frame, however many tokens arrive in it. */
  #soon(changes: Partial<Transcript>): void {
    this.state = { ...this.state, ...changes };
    cancelAnimationFrame(this.#frame);
    this.#frame = requestAnimationFrame(this.#redraw);
  }
}

export function useTranscript(which: Which, at?: string): Reader {
  const [, redraw] = useState({});
  const held = useRef<Reader | null>(null);
  held.current ??= new Reader(which, () => redraw({}));
  const reader = held.current;
  useEffect(() => void reader.refresh({ at }), [at]);
  useEffect(() => () => reader.leave(), []);
  useNews((changed) => reader.changed(changed));
  return reader;
}
