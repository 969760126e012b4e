// What the mouse, fingers and keys do to the chart.
import { LEFT, RIGHT } from "./time_axis.js";

/** @typedef {{clientX: number, clientY: number}} Spot */
/**
 * A drag selects a range, or it grips the chart: then the times under the pointers stay under them,
 * so one pointer pans and two also zoom.
 * @typedef {object} Drag
 * @property {"select" | "grip"} kind
 * @property {import("../axis.js").Range} range When the last pointer came or went...
 * @property {Spot[]} spots ...and where they all were then.
 * @property {boolean} isTap Nothing has moved, and no second finger has come.
 * @property {boolean} continues It has made its step in the history.
 */

const LEAST_DRAG = { mouse: 4, finger: 8 };
const WHEEL_PAUSE_MS = 400;

/** @type {(spots: Spot[]) => number} */
const spreadOf = ([a, b = a]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

export class Gestures {
  /** @type {Map<number, Spot>} Those that are down. */
  #pointers = new Map();
  /** @type {Drag | null} */
  #drag = null;
  #lastWheel = -Infinity;

  /** @param {import("./chart.js").Chart} chart */
  constructor(chart) {
    const { element, readout } = (this.chart = chart);
    // The panels are replaced as samples arrive, so their parent listens.
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#point(event));
    element.addEventListener("pointerup", (event) => this.#release(event));
    element.addEventListener("pointercancel", () => this.#endDrag());
    element.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType === "mouse") readout.hide();
    });
    // Else the browser would take a pinch that is not level for a scroll.
    element.addEventListener("touchmove", (event) => {
      if (event.touches.length > 1 && event.cancelable) event.preventDefault();
    }, { passive: false });
    element.addEventListener("blur", () => readout.hide());
    element.addEventListener("dblclick", () => chart.navigator.reset());
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("keydown", (event) => this.#key(event));
    addEventListener("scroll", () => readout.restore(chart.panels), { capture: true });
  }

  get isDragging() {
    return this.#drag !== null;
  }

  /** @param {Spot[]} spots Gives the share of the view's width at which their middle lies. */
  #shareAt([a, b = a]) {
    const { element } = this.chart;
    const left = (a.clientX + b.clientX) / 2 - element.getBoundingClientRect().left - LEFT;
    return left / (element.clientWidth - LEFT - RIGHT);
  }

  /** @param {Spot} spot */
  #panelAt({ clientX, clientY }) {
    const target = document.elementFromPoint(clientX, clientY);
    return this.chart.panels.find(({ plot }) => plot.over === target);
  }

  /** @param {Spot} spot */
  #read(spot) {
    const panel = this.#panelAt(spot);
    if (panel) this.chart.readout.point(panel, spot.clientX, spot.clientY);
    else this.chart.readout.hide();
  }

  /** @type {(kind: Drag["kind"]) => void} With the pointers that are down now. */
  #beginDrag(kind) {
    const { range } = this.chart;
    const spots = [...this.#pointers.values()];
    this.#drag = { kind, range, spots, isTap: !this.#drag, continues: !!this.#drag?.continues };
  }

  #endDrag() {
    this.#drag = null;
    this.#pointers.clear();
    this.chart.select(0, 0);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    const isFinger = event.pointerType === "touch";
    if (event.button > 1 || !(isFinger || this.#panelAt(event))) return;
    this.#pointers.set(event.pointerId, event);
    this.#beginDrag(isFinger || event.shiftKey || event.button === 1 ? "grip" : "select");
    this.chart.element.setPointerCapture(event.pointerId);
  }

  /** @type {(drag: Drag, spot: Spot) => [number, number]} The shares that it covers. */
  #selection(drag, spot) {
    const start = this.#shareAt(drag.spots);
    const end = Math.min(Math.max(this.#shareAt([spot]), 0), 1);
    return [Math.min(start, end), Math.max(start, end)];
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const drag = this.#drag;
    const isFinger = event.pointerType === "touch";
    if (!drag && !isFinger) this.#read(event);
    if (!drag || !this.#pointers.has(event.pointerId)) return;
    const spots = [...this.#pointers.set(event.pointerId, event).values()];
    const least = isFinger ? LEAST_DRAG.finger : LEAST_DRAG.mouse;
    drag.isTap &&= Math.abs(event.clientX - drag.spots[0].clientX) < least;
    if (drag.isTap) return;
    this.chart.readout.hide();
    if (drag.kind === "select") return this.chart.select(...this.#selection(drag, event));
    const factor = spreadOf(drag.spots) / spreadOf(spots);
    const start = this.#shareAt(drag.spots) - factor * this.#shareAt(spots);
    if (this.chart.move(drag.range, start, start + factor, drag.continues)) drag.continues = true;
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const drag = this.#drag;
    if (!drag || !this.#pointers.delete(event.pointerId)) return;
    if (this.#pointers.size > 0) return this.#beginDrag("grip");
    this.#endDrag();
    if (drag.isTap) return this.#read(event);
    const [start, end] = this.#selection(drag, event);
    const isWide = (end - start) * this.chart.element.clientWidth >= LEAST_DRAG.mouse;
    if (drag.kind === "select" && isWide) this.chart.move(this.chart.range, start, end, false);
  }

  /** @param {WheelEvent} event A pinch on a touchpad comes as Ctrl and the wheel. */
  #wheel(event) {
    const { element, range } = this.chart;
    const pans = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const scrolls = element.scrollHeight > element.clientHeight && !event.ctrlKey;
    if (!this.#panelAt(event) || (scrolls && !pans)) return;
    event.preventDefault();
    const continues = event.timeStamp - this.#lastWheel < WHEEL_PAUSE_MS;
    const factor = pans ? 1 : 2 ** Math.min(Math.max(event.deltaY / 100, -0.4), 0.4);
    const start = pans ? event.deltaX / element.clientWidth : this.#shareAt([event]) * (1 - factor);
    const hasMoved = this.chart.move(range, start, start + factor, continues);
    if (continues || hasMoved) this.#lastWheel = event.timeStamp;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    const { chart } = this;
    const { readout, panels, navigator } = chart;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => chart.pan(-1),
      ArrowRight: () => chart.pan(1),
      ArrowUp: () => readout.turn(panels, -1),
      ArrowDown: () => readout.turn(panels, 1),
      "+": () => chart.zoom(0.5),
      "=": () => chart.zoom(0.5),
      "-": () => chart.zoom(2),
      0: navigator.reset,
      Backspace: navigator.back,
      ",": () => readout.step(panels, -1),
      ".": () => readout.step(panels, 1),
      Escape: () => {
        this.#endDrag();
        readout.hide();
      },
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
