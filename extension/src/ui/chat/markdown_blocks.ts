// A model's Markdown as elements that run nothing and fetch nothing.

import DOMPurify from "dompurify";
import { Marked, type Token, type Tokens } from "marked";

const LONGEST_HIGHLIGHTED = 20_000;
const ALLOWED_TAGS =
  "a blockquote br code del em h1 h2 h3 h4 h5 h6 hr img li ol p pre strong table tbody td th thead tr ul";
const ALLOWED_ATTR = "align alt class href src start";

const marked = new Marked({
  breaks: true,
  // HTML is text like any other, apart from the line break that a table's cell cannot do without.
  tokenizer: {
    html: () => undefined,
    tag(source) {
      const raw = /^<br ?\/?>/.exec(source)?.[0];
      return raw ? ({ type: "br", raw } as unknown as Tokens.Tag) : undefined;
    },
  },
  renderer: { checkbox: ({ checked }) => (checked ? "☑ " : "☐ ") },
});

function button(label: string, onClick: (self: HTMLButtonElement) => unknown): HTMLButtonElement {
  const made = Object.assign(document.createElement("button"), { type: "button", textContent: label });
  made.onclick = (event) => {
    event.preventDefault(); // It may be inside a link.
    onClick(made);
  };
  return made;
}

/** As a PNG, whatever it claims: a browser shows any picture so, but no SVG, which is a document. */
async function pictureAt(address: URL, alt: string): Promise<HTMLImageElement> {
  const response = await fetch(address, { credentials: "omit", referrerPolicy: "no-referrer" });
  const src = URL.createObjectURL(new Blob([await response.blob()], { type: "image/png" }));
  const picture = Object.assign(new Image(), { src, alt });
  await picture.decode().finally(() => URL.revokeObjectURL(src));
  return picture;
}

/** An image's address can carry away what the model has read, so it loads only when asked for. */
function offerOf(image: HTMLImageElement): Node | string {
  const address = URL.parse(image.getAttribute("src") ?? "");
  const { alt } = image;
  if (!address || !/^(https?|data):$/.test(address.protocol)) return alt;
  const offer = button(`Load image${alt && ` “${alt}”`}${address.host && ` from ${address.host}`}`, async (self) => {
    try {
      self.replaceWith(await pictureAt(address, alt));
    } catch {
      self.textContent = "The image did not load. Try again";
    }
  });
  offer.title = address.href.slice(0, 500);
  return offer;
}

function leadOutward(link: HTMLAnchorElement): void {
  const href = link.getAttribute("href") ?? "";
  if (/^(https?:\/\/|mailto:)/i.test(href)) Object.assign(link, { target: "_blank", rel: "noreferrer", title: href });
  else link.replaceWith(...link.childNodes);
}

async function highlight(code: HTMLElement, language: string): Promise<void> {
  const { default: hljs } = await import("highlight.js/lib/common");
  if (hljs.getLanguage(language)) hljs.highlightElement(code);
}

function frame(code: HTMLElement): void {
  const [language = "", text] = [/^language-(\S+)/.exec(code.className)?.[1], code.textContent];
  const copy = button("Copy", async (self) => {
    await navigator.clipboard.writeText(text.replace(/\n$/, ""));
    self.textContent = "Copied";
  });
  const [figure, caption] = [document.createElement("figure"), document.createElement("figcaption")];
  const pre = code.parentElement as HTMLElement;
  caption.append(language, copy);
  pre.replaceWith(figure);
  figure.append(caption, pre);
  figure.dir = "ltr";
  if (language && text.length < LONGEST_HIGHLIGHTED) void highlight(code, language);
}

function blockOf(token: Token): HTMLElement {
  const clean = DOMPurify.sanitize(marked.parser([token]), {
    ALLOWED_TAGS: ALLOWED_TAGS.split(" "),
    ALLOWED_ATTR: ALLOWED_ATTR.split(" "),
    RETURN_DOM_FRAGMENT: true,
  }) as DocumentFragment;
  // Still in DOMPurify's own document, where nothing loads.
  for (const image of clean.querySelectorAll("img")) image.replaceWith(offerOf(image));
  clean.querySelectorAll("a").forEach(leadOutward);
  clean.querySelectorAll<HTMLElement>("pre > code").forEach(frame);
  for (const scrolling of clean.querySelectorAll<HTMLElement>("pre, table")) scrolling.tabIndex = 0;
  const block = Object.assign(document.createElement("div"), { dir: "auto" });
  block.append(clean);
  return block;
}

const sources = new WeakMap<Node, string>();

/** Blocks that have not changed stay, so text can be selected while more arrives. */
export function showMarkdown(parent: HTMLElement, text: string): void {
  const tokens = marked.lexer(text).filter(({ type }) => type !== "space" && type !== "def");
  const shown = [...parent.childNodes];
  for (const [index, token] of tokens.entries()) {
    const old = shown[index];
    if (old && sources.get(old) === token.raw) continue;
    const block = blockOf(token);
    sources.set(block, token.raw);
    if (old) old.replaceWith(block);
    else parent.append(block);
  }
  for (const rest of shown.slice(tokens.length)) rest.remove();
}
