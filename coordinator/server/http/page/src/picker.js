// The side bar, which chooses what to draw.
import { find, grouped, make, swatch, theme } from "./dom.js";
import { Scenes } from "./scene.js";

/** @typedef {import("./view.js").View} View */

const MOST_LISTED = 200;

/** @type {(select: HTMLSelectElement, offers: string[], chosen: string) => void} */
function fillSelect(select, offers, chosen) {
  const all = offers.includes(chosen) ? offers : [chosen, ...offers];
  select.replaceChildren(...all.map((offer) => new Option(offer, offer)));
  select.value = chosen;
}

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
  #table = find("table", HTMLSelectElement);
  #time = find("time", HTMLSelectElement);
  #columns = find("columns", HTMLElement);
  #by = find("by", HTMLElement);
  #partitions = find("partitions", HTMLElement);
  #search = find("partition-search", HTMLInputElement);
  #methods = find("method", HTMLElement).querySelectorAll("input");
  #gap = find("gap", HTMLInputElement);

  /** @param {(changes: Partial<View>) => void} change */
  constructor(change) {
    const newAxis = { from: "", to: "", gap: "", columns: null, by: null, partitions: null };
    this.#table.onchange = () => change({ ...newAxis, table: this.#table.value, time: "" });
    this.#time.onchange = () => change({ ...newAxis, time: this.#time.value });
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

  /** @type {(menu: import("./scene.js").Menu, view: View) => void} */
  show(menu, view) {
    const { offers } = (this.#menu = menu);
    fillSelect(this.#table, offers.tables, menu.table);
    fillSelect(this.#time, offers.times, menu.time);
    fillChips(this.#columns, offers.columns, menu.columns);
    fillChips(this.#by, offers.by, menu.by);
    find("by-section", HTMLElement).hidden = offers.by.length === 0;
    for (const method of this.#methods) method.checked = method.value === view.method;
    if (document.activeElement !== this.#gap) this.#gap.value = view.gap;
    this.listPartitions();
  }

  listPartitions() {
    const { offers, partitions, by } = this.#menu;
    const colors = theme();
    const sought = this.#search.value.toLowerCase();
    const found = offers.partitions.filter(({ label }) => label.toLowerCase().includes(sought));
    const listed = found.filter((each, i) => i < MOST_LISTED || partitions.includes(each));
    const items = listed.map((partition) => {
      const place = partitions.indexOf(partition);
      return checkbox(partition.id, place >= 0,
        swatch(place >= 0 ? colors.line(place) : "transparent"), make("span", "", partition.label));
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
