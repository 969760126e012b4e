// The side bar, which chooses what to draw.
import { HOUR, printOffset, zoneTitle } from "./calendar.js";
import { fillSelect, find, grouped, make, swatch, theme } from "./dom.js";
import { Scenes } from "./scene.js";
import { NEW_AXIS } from "./view.js";

/** @typedef {import("./view.js").View} View */

const MOST_LISTED = 200;
const ZONES = [...new Set([
  "UTC",
  new Intl.DateTimeFormat().resolvedOptions().timeZone,
  ...Array.from({ length: 27 }, (_, i) => printOffset(BigInt(i - 12) * HOUR)),
  ...Intl.supportedValuesOf("timeZone"),
])];

/** @type {(value: string, checked: boolean, ...content: Node[]) => HTMLElement} */
function checkbox(value, checked, ...content) {
  const box = Object.assign(make("input", ""), { type: "checkbox", value, checked });
  return make("label", "", box, ...content);
}

/** @type {(list: HTMLElement, items: HTMLElement[]) => void} Keeps the focus where it is. */
function refill(list, items) {
  const { activeElement } = document;
  const focused = activeElement instanceof HTMLInputElement && list.contains(activeElement)
    ? activeElement.value : null;
  list.replaceChildren(...items);
  for (const box of list.querySelectorAll("input")) if (box.value === focused) box.focus();
}

/** @type {(list: HTMLElement, offers: string[], chosen: string[]) => void} */
const fillChips = (list, offers, chosen) => refill(list, offers.map((offer) =>
  checkbox(offer, chosen.includes(offer), make("span", "", offer))));

/** @type {(chosen: string[], event: Event) => string[]} */
function toggled(chosen, event) {
  const { value, checked } = /** @type {HTMLInputElement} */ (event.target);
  return [...chosen.filter((each) => each !== value), ...(checked ? [value] : [])];
}

export class Picker {
  #menu = Scenes.emptyMenu();
  #shown = "";
  #table = find("table", HTMLSelectElement);
  #time = find("time", HTMLSelectElement);
  #columns = find("columns", HTMLElement);
  #by = find("by", HTMLElement);
  #partitions = find("partitions", HTMLElement);
  #search = find("partition-search", HTMLInputElement);
  #methods = find("method", HTMLElement).querySelectorAll("input");
  #gap = find("gap", HTMLInputElement);
  #zone = find("zone", HTMLSelectElement);

  /** @param {(changes: Partial<View>) => void} change */
  constructor(change) {
    this.#table.onchange = () => change({ ...NEW_AXIS, table: this.#table.value, query: "" });
    this.#time.onchange = () => change({ ...NEW_AXIS, time: this.#time.value });
    this.#zone.onchange = () => change({ zone: this.#zone.value });
    this.#columns.onchange = (event) => change({ columns: toggled(this.#menu.columns, event) });
    this.#by.onchange = (event) => change({ by: toggled(this.#menu.by, event), partitions: null });
    this.#partitions.onchange = (event) =>
      change({ partitions: toggled(this.#menu.partitions.map(({ id }) => id), event) });
    this.#search.oninput = () => this.listPartitions();
    this.#gap.onchange = () => change({ gap: this.#gap.value.trim() });
    for (const method of this.#methods) {
      method.onchange = () => change({ method: method.value === "lttb" ? "lttb" : "m4" });
    }
  }

  get table() {
    return this.#menu.table;
  }

  /** @type {(menu: import("./scene.js").Menu, view: View) => void} */
  show(menu, view) {
    // A live view comes here every second, which must not close a list that is open.
    const shown = JSON.stringify([menu, view.query, view.method, view.gap, view.last]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    const { offers } = (this.#menu = menu);
    fillSelect(this.#table, offers.tables, menu.table,
      (table) => table || (view.query ? "Result of the query" : ""));
    this.#table.title = view.query || menu.table;
    this.#time.title = menu.time;
    fillSelect(this.#zone, ZONES, menu.zone, zoneTitle);
    find("zone-section", HTMLElement).hidden = !menu.zone;
    fillSelect(this.#time, offers.times, menu.time);
    fillChips(this.#columns, offers.columns, menu.columns);
    fillChips(this.#by, offers.by, menu.by);
    find("by-section", HTMLElement).hidden = offers.by.length === 0;
    for (const method of this.#methods) {
      method.checked = method.value === (view.last ? "m4" : view.method);
      method.disabled = view.last !== "" && !method.checked;
    }
    find("gap-advice", HTMLElement).textContent = menu.gapAdvice;
    this.#gap.ariaInvalid = String(menu.gapAdvice !== "");
    if (document.activeElement !== this.#gap) this.#gap.value = view.gap;
    this.listPartitions();
  }

  listPartitions() {
    const { offers, partitions, colors, by } = this.#menu;
    const { line } = theme();
    const sought = this.#search.value.toLowerCase();
    const found = offers.partitions.filter(({ label }) => label.toLowerCase().includes(sought));
    const listed = found.filter((each, i) => i < MOST_LISTED || partitions.includes(each));
    const items = listed.map((partition) => {
      const place = partitions.indexOf(partition);
      const color = place >= 0 ? line(colors[place]) : "transparent";
      return checkbox(partition.id, place >= 0, swatch(color), make("span", "", partition.label));
    });
    if (found.length > listed.length) {
      items.push(make("p", "", `Search to find ${grouped(found.length - listed.length)} more`));
    }
    refill(this.#partitions, items);
    find("partition-section", HTMLElement).hidden = by.length === 0;
    find("partition-count", HTMLElement).textContent = `${partitions.length} of ` +
      `${offers.hasMore ? "the first " : ""}${grouped(offers.partitions.length)}`;
  }
}
