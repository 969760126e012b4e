// Small helpers for the document. Text only ever enters it as text nodes.
import { Problem } from "./api.js";

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`#${id} is not a ${kind.name}`);
  return found;
}

/** @type {(id: string, action: () => unknown) => void} */
export const onClick = (id, action) =>
  find(id, HTMLButtonElement).addEventListener("click", action);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function make(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {HTMLSelectElement} select
 * @param {string[]} offers
 * @param {string} chosen Is added, if it is not on offer.
 * @param {(value: string) => string} [titleOf]
 */
export function fillSelect(select, offers, chosen, titleOf = String) {
  const all = offers.includes(chosen) ? offers : [chosen, ...offers];
  select.replaceChildren(...all.map((offer) => new Option(titleOf(offer), offer)));
  select.value = chosen;
}

/** @param {string} color */
export function swatch(color) {
  const made = make("i", "swatch");
  made.style.background = color;
  return made;
}

/** The colours of style.css, which follow light and dark. */
export function theme() {
  const style = getComputedStyle(document.body);
  const [card, text, muted, grid, lines] = ["card", "text", "muted", "grid", "lines"]
    .map((name) => style.getPropertyValue(`--${name}`).trim());
  const palette = lines.split(/\s+/);
  /** @param {number} index */
  const line = (index) => palette[index % palette.length];
  return { card, text, muted, grid, line, font: style.fontFamily };
}

/** @type {(box: HTMLElement, error?: unknown) => void} Without an error, hides the box. */
export function showError(box, error) {
  box.hidden = !error;
  box.replaceChildren();
  if (error) box.append(make("strong", "", error instanceof Error ? error.message : String(error)));
  if (error instanceof Problem && error.place) box.append(make("pre", "", error.place));
  if (error instanceof Problem && error.hint) box.append(make("p", "", `Hint: ${error.hint}`));
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(content: Blob, name: string) => void} */
export function download(content, name) {
  const link = make("a", "");
  link.href = URL.createObjectURL(content);
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** @param {number} count */
export const grouped = (count) => count.toLocaleString("en-US");

/** @param {number} start From performance.now(). */
export function since(start) {
  const elapsed = performance.now() - start;
  return elapsed < 1000 ? `${Math.ceil(elapsed)} ms` : `${(elapsed / 1000).toFixed(1)} s`;
}
