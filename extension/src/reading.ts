// A download's text, for `web_fetch`.

import { Readability } from "@mozilla/readability";
import { markdownOf } from "./markdown";

export interface Download {
  url: string;
  type: string;
  base64: string;
}

/** XMLHttpRequest finds the charset as a tab would, and its document runs no script and loads no image. */
async function decoded<T>(blob: Blob, responseType: "document" | "text"): Promise<T> {
  const [request, url] = [new XMLHttpRequest(), URL.createObjectURL(blob)];
  request.open("GET", url);
  request.overrideMimeType(blob.type);
  request.responseType = responseType;
  await new Promise((ended) => Object.assign(request, { onloadend: ended }).send());
  URL.revokeObjectURL(url);
  return request.response;
}

export async function textOf({ url, type, base64 }: Download): Promise<string> {
  const bytes = Uint8Array.fromBase64(base64);
  if (type && !/html/i.test(type)) return decoded(new Blob([bytes], { type }), "text");
  const page = await decoded<Document | null>(
    new Blob([bytes], { type: type.replace(/^[^;]*/, "text/html") }),
    "document",
  );
  if (!page) return "";
  const base = URL.parse(page.querySelector("base")?.getAttribute("href") ?? "", url) ?? url;
  for (const link of page.querySelectorAll("a[href]")) {
    link.setAttribute("href", URL.parse(link.getAttribute("href") ?? "", base)?.href ?? "");
  }
  const serializer = (node: Node): HTMLElement => node as HTMLElement;
  const article = new Readability(page.cloneNode(true) as Document, { serializer }).parse();
  const text = markdownOf(article?.content ?? page.body);
  return page.title ? `# ${page.title}\n\n${text}` : text;
}
