// The cursor: marks points, and tells their exact values.
import { shareOf } from "../axis.js";
import { make, swatch } from "../dom.js";
import { isPoint, nearest } from "./trace.js";

/** @typedef {import("./panel.js").Panel} Panel */
/** @typedef {import("../sample.js").Point} Point */

const MOST_ROWS = 12;
const REACH = 3; // pixels
const DISTANCE = 16; // from the point to the box
const MARGIN = 4; // from the box to the window's edge

/** @type {(panel: Panel, point: Point) => [number, number]} In pixels of its plot. */
const placeOf = ({ plot, range, scale }, { time, value }) =>
  [plot.valToPos(shareOf(range, time), "x"), plot.valToPos(scale.fit(value), "y")];

/** @type {(at: number, size: number, room: number) => number} On the side with room for it. */
function beside(at, size, room) {
  const start = at + DISTANCE + size <= room - MARGIN ? at + DISTANCE : at - DISTANCE - size;
  return Math.max(Math.min(start, room - MARGIN - size), MARGIN);
}

export class Readout {
  /** @type {{panel: Panel, line: number, point: Point} | null} */
  #chosen = null;
  /** @type {HTMLElement[]} */
  #markers = [];

  /** @param {HTMLElement} box */
  constructor(box) {
    this.box = box;
  }

  get time() {
    return this.#chosen?.point.time;
  }

  /** Where the cursor is across the view, from 0 to 1. */
  get x() {
    return this.#chosen ? shareOf(this.#chosen.panel.range, this.#chosen.point.time) : 0.5;
  }

  hide() {
    this.#chosen = null;
    this.box.hidden = true;
    for (const marker of this.#markers.splice(0)) marker.remove();
  }

  /** @param {Panel[]} panels The point stays chosen while it is in view, sampled or not. */
  restore(panels) {
    if (!this.#chosen) return;
    const { panel: old, line: place, point } = this.#chosen;
    const panel = panels.find(({ column }) => column === old.column);
    const line = panel?.lines.findIndex(({ id }) => id === old.lines[place].id) ?? -1;
    const isInView = panel && point.time >= panel.range.from && point.time <= panel.range.to;
    if (isInView && line >= 0) this.#show(panel, line, point);
    else this.hide();
  }

  /** @type {(panel: Panel, clientX: number, clientY: number) => void} */
  point(panel, clientX, clientY) {
    const { plot, traces } = panel;
    const area = plot.over.getBoundingClientRect();
    const [left, top] = [clientX - area.left, clientY - area.top];
    const [x, y] = [plot.posToVal(left, "x"), plot.posToVal(top, "y")];
    const points = traces.map((trace) => trace.points[nearest(trace, x, y, REACH / area.width)]);
    const distances = points.map((point) => {
      const [across, down] = point ? placeOf(panel, point) : [Infinity, Infinity];
      return Math.hypot(across - left, down - top);
    });
    const line = distances.indexOf(Math.min(...distances));
    if (points[line]) this.#show(panel, line, points[line]);
    else this.hide();
  }

  /** @type {(panels: Panel[], direction: number) => void} To the next point of the line. */
  step(panels, direction) {
    if (!this.#chosen) return this.turn(panels, 1);
    const { panel, line, point } = this.#chosen;
    const trace = panel.traces[line];
    const points = trace.points.filter((_, i) => isPoint(trace, i));
    if (direction < 0) points.reverse();
    const next = points.includes(point) ? points[points.indexOf(point) + 1]
      : points.find((each) => each && Number(each.time - point.time) * direction > 0);
    if (next) this.#show(panel, line, next);
  }

  /** @type {(panels: Panel[], direction: number) => void} To the next line. */
  turn(panels, direction) {
    const all = panels.flatMap((panel) => panel.traces.flatMap((trace, line) => {
      const point = trace.points[nearest(trace, this.x, 0, 0)];
      return point ? { panel, line, point } : [];
    }));
    const at = all.findIndex(({ panel, line }) =>
      panel === this.#chosen?.panel && line === this.#chosen.line);
    const next = all.at(at < 0 ? 0 : (at + direction) % all.length);
    next?.panel.plot.root.scrollIntoView({ block: "nearest" });
    if (next) this.#show(next.panel, next.line, next.point);
  }

  /** @type {(panel: Panel, line: number, chosen: Point) => void} */
  #show(panel, line, chosen) {
    this.hide();
    this.#chosen = { panel, line, point: chosen };
    const { plot, traces, scene: { axis, units } } = panel;
    const unit = units.has(panel.column) ? ` ${units.get(panel.column)}` : "";
    const y = panel.scale.fit(chosen.value);
    const rows = panel.lines.flatMap(({ label, color }, i) => {
      const point = i === line ? chosen
        : i < MOST_ROWS && traces[i].points[nearest(traces[i], this.x, y, 0)];
      if (!point) return [];
      const marker = make("i", "marker");
      const [left, top] = placeOf(panel, point);
      Object.assign(marker.style, { background: color, left: `${left}px`, top: `${top}px` });
      this.#markers.push(plot.over.appendChild(marker));
      return make("tr", i === line ? "chosen" : "",
        make("td", "", swatch(color), label || panel.column),
        make("td", "number", point.text + unit),
        make("td", "", axis.label(point.time)));
    });
    const zone = axis.zone.includes("/") ? [make("caption", "", axis.zone)] : [];
    this.box.replaceChildren(make("table", "", ...zone, ...rows));
    this.box.hidden = false;

    const area = plot.over.getBoundingClientRect();
    const [left, top] = placeOf(panel, chosen);
    const { offsetWidth, offsetHeight, style } = this.box;
    const { clientWidth, clientHeight } = document.documentElement;
    style.left = `${beside(area.left + left, offsetWidth, clientWidth)}px`;
    style.top = `${beside(area.top + top, offsetHeight, clientHeight)}px`;
  }
}
