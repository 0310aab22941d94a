// The page as a person sees it, in Markdown, with a selector for everything that can be used.

import { markdownOf, VERBATIM } from "../markdown";
import { isVisible, selectorOf, shortText } from "./elements";

const CONTROLS = `input, textarea, select, button, summary, [contenteditable=""], [contenteditable=true],
  [role=button], [role=checkbox], [role=switch], [role=tab], [role=menuitem], [role=option]`;
const WITHOUT_TEXT = "script, style, noscript, template, svg, canvas, iframe, object, video, audio";

function stateOf(control: HTMLElement): string[] {
  if (control instanceof HTMLSelectElement) {
    const options = [...control.options]
      .slice(0, 50)
      .map(({ text, selected }) => shortText(text) + (selected ? " (selected)" : ""));
    return [`options: ${options.join(", ")}`];
  }
  const { type, value, checked } = control as HTMLInputElement;
  if (type === "checkbox" || type === "radio") return [checked ? "checked" : "unchecked"];
  const isSecret =
    type === "password" || /\bcc-|password|one-time-code/.test(control.getAttribute("autocomplete") ?? "");
  const held = control.isContentEditable ? control.textContent : control.matches("input, textarea") && value;
  return held ? [isSecret ? "filled in" : `value: ${JSON.stringify(held)}`] : [];
}

function describe(control: HTMLElement): string {
  const { type, labels, placeholder, disabled } = control as HTMLInputElement;
  const kind =
    control.role ??
    (control.isContentEditable ? "editor" : control.localName === "input" ? `input ${type}` : control.localName);
  const ownText = control.matches("select, textarea") || control.isContentEditable ? "" : control.textContent;
  const labelText = [...(labels?.[0]?.childNodes ?? [])]
    .filter((node) => !node.contains(control))
    .map((node) => node.textContent);
  const label = shortText(control.ariaLabel || labelText.join("") || ownText || placeholder || control.title);
  const facts = [kind, label && JSON.stringify(label), ...stateOf(control), disabled && "disabled"];
  return ` [${facts.filter(Boolean).join(" ")} → ${selectorOf(control)}] `;
}

function childrenShown(element: Element): Node[] {
  const assigned = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
  return assigned.length ? assigned : [...(element.shadowRoot ?? element).childNodes];
}

function copyShown(node: Node, parent: HTMLElement): void {
  const inert = parent.ownerDocument;
  if (node instanceof Text) parent.append(node.data);
  if (!(node instanceof HTMLElement) || node.matches(WITHOUT_TEXT)) return;
  if (!isVisible(node) && getComputedStyle(node).display !== "contents") return;
  if (node.matches(CONTROLS)) {
    parent.appendChild(inert.createElement(VERBATIM)).textContent = describe(node);
    return;
  }
  const copy = parent.appendChild(
    inert.createElement(/^[a-z][a-z\d]*$/.test(node.localName) && node !== document.body ? node.localName : "div"),
  );
  if (node instanceof HTMLAnchorElement && /^(https?|mailto):/.test(node.href)) copy.setAttribute("href", node.href);
  if (node instanceof HTMLImageElement) copy.setAttribute("alt", node.alt);
  for (const child of childrenShown(node)) copyShown(child, copy);
}

export function rendered(root: HTMLElement): string {
  const { body } = document.implementation.createHTMLDocument();
  copyShown(root, body);
  return `# ${document.title}\n${location.href}\n\n${markdownOf(body)}`;
}
