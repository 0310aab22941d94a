// Notifications and tabs: things outside the page, which report back when they are clicked or closed.

import { callBack, type Session } from "./session";

interface Notice {
  text?: string | undefined;
  title?: string | undefined;
  image?: string | undefined;
  tag?: string;
  silent?: boolean;
  timeout?: number;
  onclick?: (() => void) | undefined;
  ondone?: ((clicked: boolean) => void) | undefined;
}

export interface Tab {
  closed: boolean;
  onclose: (() => void) | undefined;
  close(): void;
}

export class Desktop {
  readonly #session: Session;
  readonly #scriptName: string;
  readonly #notices = new Map<string, (clicked: boolean) => void>();
  readonly #tabs = new Map<number, Tab>();
  #last = 0;

  constructor(session: Session, scriptName: string) {
    this.#session = session;
    this.#scriptName = scriptName;
    session.topics.set("notification", ([tag, clicked]: [string, boolean]) => this.#notices.get(tag)?.(clicked));
    session.topics.set("tab closed", (number: number) => {
      const tab = this.#tabs.get(number);
      this.#tabs.delete(number);
      if (tab) callBack(Object.assign(tab, { closed: true }).onclose?.bind(tab));
    });
  }

  /** `done` tells whether it was clicked. */
  notify(
    first: Notice | string,
    second?: unknown,
    image?: string,
    onclick?: () => void,
  ): { done: Promise<boolean>; remove(): void } {
    const notice: Notice =
      typeof first === "object"
        ? { ondone: second as Notice["ondone"], ...first }
        : { text: first, title: second as string | undefined, image, onclick };
    const tag = String(notice.tag ?? `#${++this.#last}`);
    const { promise: done, resolve, reject } = Promise.withResolvers<boolean>();
    this.#notices.set(tag, (clicked) => {
      this.#notices.delete(tag);
      if (clicked) callBack(notice.onclick?.bind(notice));
      callBack(notice.ondone?.bind(notice), clicked);
      resolve(clicked);
    });
    const [title, text] = [String(notice.title ?? this.#scriptName), String(notice.text ?? "")];
    const { image: picture, silent } = notice;
    const shown = this.#session
      .call("notifications.show", { tag, title, text, image: picture, silent: !!silent })
      .catch(reject);
    const remove = (): void => void shown.then(() => this.#session.call("notifications.remove", tag));
    if (notice.timeout) setTimeout(remove, notice.timeout);
    return { done, remove };
  }

  /** `true` in place of the options means in the background. */
  openTab(
    address: string,
    options?: boolean | { active?: boolean; insert?: boolean; loadInBackground?: boolean } | null,
  ): Tab {
    const given = (typeof options === "object" && options) || { loadInBackground: options === true };
    const [url, number] = [new URL(address, location.href).href, ++this.#last];
    const active = !!(given.active ?? !given.loadInBackground);
    const opened = this.#session.call<number>("tabs.open", { url, number, active, insert: given.insert !== false });
    const close = (): void => void opened.then((id) => this.#session.call("tabs.close", id));
    const tab: Tab = { closed: false, onclose: undefined, close };
    this.#tabs.set(number, tab);
    return tab;
  }
}
