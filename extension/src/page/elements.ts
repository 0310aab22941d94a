// Finding elements, and naming them so that they can be found again.

/** CSS cannot look into a shadow root, so this stands between a host's selector and one for what is inside. */
const INTO = " >>> ";

export function find(selector: string): HTMLElement | null {
  let found: HTMLElement | null = null;
  for (const step of selector.split(INTO)) {
    found = (found ? found.shadowRoot : document)?.querySelector<HTMLElement>(step) ?? null;
    if (!found) break;
  }
  return found;
}

export function get(selector: string): HTMLElement {
  const found = find(selector);
  if (!found) throw new Error(`No element matches ${selector}`);
  return found;
}

function pathTo(element: Element, root: Document | ShadowRoot): string {
  const tag = CSS.escape(element.localName);
  const [id, name] = [element.getAttribute("id"), element.getAttribute("name")];
  const short = [id && `#${CSS.escape(id)}`, name && `${tag}[name=${CSS.escape(name)}]`, tag];
  const unique = short.find((selector) => selector && root.querySelectorAll(selector).length === 1);
  if (unique) return unique;
  const place = [...(element.parentNode?.children ?? [])].indexOf(element) + 1;
  const parent = element.parentElement ? pathTo(element.parentElement, root) : ":host";
  return `${parent} > ${tag}:nth-child(${place})`;
}

export function selectorOf(element: Element): string {
  const root = element.getRootNode() as Document | ShadowRoot;
  return (root instanceof ShadowRoot ? selectorOf(root.host) + INTO : "") + pathTo(element, root);
}

export function isVisible(element: Element): boolean {
  return element.checkVisibility({ visibilityProperty: true });
}

export function shortText(text: string | null | undefined): string {
  return (text ?? "").replace(/\s+/g, " ").trim().slice(0, 200);
}
