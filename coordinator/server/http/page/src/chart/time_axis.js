// The time axis that the panels share. It stays in sight while they scroll.
import { shareOf } from "../axis.js";
import { zoneTitle } from "../calendar.js";
import { make } from "../dom.js";

/** @typedef {import("../scene.js").Scene} Scene */

// Fixed, so that the panels line up and the width to sample for is known before they exist.
export const LEFT = 64;
export const RIGHT = 16;
export const AXIS_ROW = 15;
export const AXIS_HEIGHT = 3 * AXIS_ROW + 2;
const MARK_SPACE = 64;
const LETTER = 6.4; // no digit of the labels is wider

/** @type {(scene: Scene, column: string) => string} */
export const titleOf = ({ units }, column) =>
  (units.has(column) ? `${column} (${units.get(column)})` : column);

export class TimeAxis {
  element = make("div", "time-axis");
  /** @type {number[]} Where the marks are, from 0 to 1. */
  shares = [];
  /** @type {{text: string, x: number, row: number}[]} Each is centred on x. */
  labels = [];

  /** @type {(scene: Scene, range: import("../axis.js").Range, width: number) => void} */
  place(scene, range, width) {
    const { axis } = scene;
    const length = width - LEFT - RIGHT;
    const room = Math.max(MARK_SPACE, axis.isDated ? 0 : 9 * axis.label(range.to).length);
    const marks = axis.marks(range, Math.max(Math.floor(length / room), 2));
    this.shares = marks.map(({ at }) => shareOf(range, at));
    this.labels = [];
    /** @type {(text: string, share: number, row: number) => void} Displaces what it covers. */
    const add = (text, share, row) => {
      const reach = Math.min(text.length * LETTER, width) / 2;
      const x = Math.min(Math.max(LEFT + share * length, reach), width - reach);
      this.labels = this.labels.filter((other) =>
        other.row !== row || other.x + (other.text.length * LETTER) / 2 < x - reach);
      this.labels.push({ text, x, row });
    };
    marks.forEach(({ label, context }, i) => {
      add(label, this.shares[i], 0);
      if (context) add(context, this.shares[i], 1);
    });
    add(axis.zone ? `${scene.time} (${zoneTitle(axis.zone)})` : titleOf(scene, scene.time), 0.5, 2);

    this.element.style.height = `${AXIS_HEIGHT}px`;
    this.element.replaceChildren(...this.labels.map(({ text, x, row }) => {
      const label = make("span", ["mark", "context", "title"][row], text);
      Object.assign(label.style, { left: `${x}px`, top: `${row * AXIS_ROW}px` });
      return label;
    }));
  }
}
