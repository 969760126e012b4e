// The cursor: marks points, and tells their exact values.
import { make, swatch } from "./dom.js";
import { isPoint, nearest } from "./trace.js";

/** @typedef {import("./panel.js").Panel} Panel */

const MOST_ROWS = 12;
const REACH = 3; // pixels
const DISTANCE = 16; // from the point to the box

export class Readout {
  /** @type {{panel: Panel, line: number, index: number} | null} */
  #chosen = null;
  /** @type {HTMLElement[]} */
  #markers = [];

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  /** Where the cursor is across the view, from 0 to 1. */
  get x() {
    const chosen = this.#chosen;
    return chosen ? chosen.panel.traces[chosen.line].xs[chosen.index] : 0.5;
  }

  hide() {
    this.#chosen = null;
    this.box.hidden = true;
    for (const marker of this.#markers.splice(0)) marker.remove();
  }

  /** @type {(panel: Panel, left: number, top: number) => void} In pixels of its plot. */
  point(panel, left, top) {
    const { plot, traces } = panel;
    const [x, y] = [plot.posToVal(left, "x"), plot.posToVal(top, "y")];
    const indexes = traces.map((trace) => nearest(trace, x, y, REACH / plot.over.clientWidth));
    const distances = indexes.map((index, i) => (index < 0 ? Infinity : Math.hypot(
      plot.valToPos(traces[i].xs[index], "x") - left,
      plot.valToPos(traces[i].ys[index], "y") - top)));
    const line = distances.indexOf(Math.min(...distances));
    this.#show(panel, line, indexes[line]);
  }

  /** @type {(panels: Panel[], direction: number) => void} To the next point of the line. */
  step(panels, direction) {
    if (!this.#chosen) return this.turn(panels, 1);
    const { panel, line, index } = this.#chosen;
    const trace = panel.traces[line];
    for (let next = index + direction; next in trace.xs; next += direction) {
      if (isPoint(trace, next)) return this.#show(panel, line, next);
    }
  }

  /** @type {(panels: Panel[], direction: number) => void} To the next line. */
  turn(panels, direction) {
    const all = panels
      .flatMap((panel) => panel.traces.map((trace, line) =>
        ({ panel, line, index: nearest(trace, this.x, 0, 0) })))
      .filter(({ index }) => index >= 0);
    const at = all.findIndex(({ panel, line }) =>
      panel === this.#chosen?.panel && line === this.#chosen.line);
    const next = all.at(at < 0 ? 0 : (at + direction) % all.length);
    next?.panel.plot.root.scrollIntoView({ block: "nearest" });
    if (next) this.#show(next.panel, next.line, next.index);
  }

  /** @type {(panel: Panel, line: number, index: number) => void} */
  #show(panel, line, index) {
    this.hide();
    if (index < 0) return;
    this.#chosen = { panel, line, index };
    const { plot, traces } = panel;
    const [x, y] = [traces[line].xs[index], traces[line].ys[index]];
    const rows = panel.lines.flatMap(({ label, color }, i) => {
      const at = i === line ? index : i < MOST_ROWS ? nearest(traces[i], x, y, 0) : -1;
      const point = traces[i].points[at];
      if (!point) return [];
      const marker = make("i", "marker");
      marker.style.background = color;
      marker.style.left = `${plot.valToPos(traces[i].xs[at], "x")}px`;
      marker.style.top = `${plot.valToPos(traces[i].ys[at], "y")}px`;
      this.#markers.push(plot.over.appendChild(marker));
      return make("tr", i === line ? "chosen" : "",
        make("td", "", swatch(color), label || panel.column),
        make("td", "number", point.text),
        make("td", "", panel.axis.label(point.time)));
    });
    this.box.replaceChildren(make("table", "", ...rows));
    this.box.hidden = false;

    const area = plot.over.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = this.box;
    const left = area.left + plot.valToPos(x, "x");
    const top = Math.min(area.top + plot.valToPos(y, "y") + DISTANCE, innerHeight - offsetHeight);
    const fits = left + DISTANCE + offsetWidth < area.right;
    style.left = `${Math.max(fits ? left + DISTANCE : left - DISTANCE - offsetWidth, 0)}px`;
    style.top = `${top}px`;
  }
}
