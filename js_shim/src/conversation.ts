// `CAT.agent.conversation`. Python checks every argument; this forwards calls and runs callbacks.

import { chunksOf } from "./chunks";
import { type CallEvent, type Client, type Hooks, MargayError } from "./client";
import { runHandler } from "./handlers";

interface Info {
  id: string;
  title: string;
  modelId: string;
  /** Set for an ephemeral conversation. */
  handle: string | null;
}

/** An ephemeral conversation's log, opaque here, to be handed back when Python has restarted. */
interface Copy {
  lines: string;
  blobs: Blob[];
}

export type Caller = Pick<Client, "call">;

const copies = new Map<string, Copy>();
const unreachable = new FinalizationRegistry<string>((handle) => copies.delete(handle));

export function updateCopy(handle: string, reset: boolean, lines: string, blobs: Blob[]): void {
  const old = reset ? undefined : copies.get(handle);
  copies.set(handle, { lines: (old?.lines ?? "") + lines, blobs: [...(old?.blobs ?? []), ...blobs] });
}

function listOf<T>(given: T[] | undefined): T[] {
  return Array.isArray(given) ? given : [];
}

const NESTED_OPTIONS = ["commands", "schema", "signal", "skills", "builtinTools"];

function sendableTool(tool: Margay.Tool): unknown {
  if (typeof tool !== "object" || !tool) return tool;
  const { name, description, parameters, handler, timeout } = tool; // These may be inherited.
  return { name, description, parameters, handler, timeout };
}

/** Leaves out the insides of what Python will not read, which may be circular. */
function sendable(options: unknown): unknown {
  if (typeof options !== "object" || !options || Array.isArray(options)) return options;
  const entries = Object.entries(options).map(([name, value]) => {
    if (name === "tools" && Array.isArray(value)) return [name, value.map(sendableTool)];
    return [name, typeof value === "object" && value && !NESTED_OPTIONS.includes(name) ? {} : value];
  });
  return Object.fromEntries(entries);
}

class Conversation implements Margay.Conversation {
  id = "";
  title = "";
  modelId = "";
  readonly #caller: Caller;
  readonly #handlers: Margay.Handlers;
  #reference: { id: string; handle: string | null };

  constructor(caller: Caller, info: Info, handlers?: Margay.Handlers) {
    this.#caller = caller;
    this.#handlers = { tools: handlers?.tools, commands: handlers?.commands };
    this.#reference = info;
    this.#update(info);
    if (info.handle) unreachable.register(this, info.handle);
  }

  chat<T>(content: Margay.Content, options?: Margay.ChatOptions): Promise<Margay.Reply<T>> {
    return this.#turn("chat", { content }, options);
  }

  async chatStream<T>(content: Margay.Content, options?: Margay.ChatOptions): Promise<Margay.Stream<T>> {
    return this.#stream("chat", { content, stream: true }, options);
  }

  async attach(options?: Margay.AttachOptions): Promise<AsyncIterable<Margay.SyncChunk | Margay.Chunk>> {
    return this.#stream("attach", {}, options);
  }

  getMessages(): Promise<Margay.Message[]> {
    return this.#call("messages");
  }

  async clear(): Promise<void> {
    await this.#call("clear");
  }

  async save(): Promise<void> {
    await this.#call("save");
  }

  async delete(): Promise<void> {
    await this.#call("delete");
  }

  async fork(messageId?: string): Promise<Margay.Conversation> {
    return new Conversation(this.#caller, await this.#call("fork", { messageId }), this.#handlers);
  }

  async upload(blob: Blob, name?: string): Promise<Margay.MediaBlock> {
    if (!(blob instanceof Blob)) throw new MargayError("invalid_request", "upload() takes a Blob or a File.");
    return this.#call("upload", { name: name ?? (blob as File).name, mimeType: blob.type }, { blobs: [blob] });
  }

  async readAttachment(attachmentId: string): Promise<Blob> {
    const parts: Blob[] = [];
    const onBlobs = (blobs: Blob[]): void => void parts.push(...blobs);
    const type = await this.#call<string>("readAttachment", { attachmentId }, { onBlobs });
    return new Blob(parts, { type });
  }

  #update({ id, title, modelId, handle }: Info): void {
    if (!handle) copies.delete(this.#reference.handle ?? "");
    this.#reference = { id, handle };
    Object.assign(this, { id, title, modelId });
  }

  #stream<T>(method: string, params: object, options?: Margay.ChatOptions): Margay.Stream<T> {
    return chunksOf<Margay.Chunk<T>>(async (push, left) => {
      const onChunk = (event: CallEvent): void => push(event as unknown as Margay.Chunk<T>);
      const reply = await this.#turn<Margay.Reply<T> | null>(method, params, options, onChunk, left);
      if (!reply) return;
      // Scripts append every chunk's `content`, so only a command's is repeated.
      const { content, thinking: _thinking, toolCalls: _toolCalls, ...rest } = reply;
      push({ type: "done", ...rest, ...(reply.command && { content: String(content) }) });
    });
  }

  #turn<T>(
    method: string,
    params: object,
    options?: Margay.ChatOptions,
    onChunk?: (event: CallEvent) => void,
    left?: AbortSignal,
  ): Promise<T> {
    const handlers = this.#handlers;
    const all = { ...handlers, tools: [...listOf(handlers.tools), ...listOf(options?.tools)] };
    return this.#call(
      method,
      { ...params, options: sendable(options), handlers: sendable(handlers) },
      {
        signal: AbortSignal.any([options?.signal, left].filter((signal) => signal instanceof AbortSignal)),
        onQuestion: (question, signal) => runHandler(all, this, question, signal),
        onEvent: (event) => {
          // A microtask keeps a throwing callback from swallowing the chunks behind it.
          if (event.type === "status") queueMicrotask(() => options?.onStatus?.(event.status as Margay.Status));
          else onChunk?.(event);
        },
      },
    );
  }

  async #call<T>(method: string, params: object = {}, hooks: Hooks = {}): Promise<T> {
    const onEvent = (event: CallEvent): void =>
      event.type === "info" ? this.#update(event.info as Info) : hooks.onEvent?.(event);
    const attempt = (copy?: Copy): Promise<T> => {
      const conversation = { ...this.#reference, copy: copy && { lines: copy.lines, blobs: copy.blobs.length } };
      const blobs = [...(hooks.blobs ?? []), ...(copy?.blobs ?? [])];
      return this.#caller.call(`conversation.${method}`, { conversation, ...params }, { ...hooks, onEvent, blobs });
    };
    try {
      return await attempt();
    } catch (error) {
      if ((error as MargayError).errorCode !== "forgotten") throw error;
      return await attempt(copies.get(this.#reference.handle ?? "") ?? { lines: "", blobs: [] });
    }
  }
}

export function conversations(caller: Caller): Margay.Conversations {
  return {
    async create(options) {
      return new Conversation(
        caller,
        await caller.call("conversation.create", { options: sendable(options) }),
        options,
      );
    },
    async get(id, options) {
      const info = await caller.call<Info | null>("conversation.get", { id, options: sendable(options) });
      return info && new Conversation(caller, info, options);
    },
    list: () => caller.call("conversation.list"),
  };
}
