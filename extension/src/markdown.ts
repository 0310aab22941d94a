import { gfm } from "@joplin/turndown-plugin-gfm";
import Turndown from "turndown";

/** Text in this element goes into the Markdown as it is. */
export const VERBATIM = "margay-verbatim";

export function markdownOf(root: HTMLElement): string {
  const turndown = new Turndown({ headingStyle: "atx", codeBlockStyle: "fenced", bulletListMarker: "-" });
  turndown.use(gfm).remove(["script", "style", "noscript", "template"]);
  turndown.addRule("verbatim", {
    filter: (node) => node.localName === VERBATIM,
    replacement: (_, node) => `${node.textContent}`,
  });
  // An image's address costs tokens, and may be the whole image.
  turndown.addRule("image", {
    filter: "img",
    replacement: (_, image) => (image.getAttribute("alt") ? `![${image.getAttribute("alt")}]` : ""),
  });
  return turndown.turndown(root);
}
