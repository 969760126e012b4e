// The stack of panels, and the gestures and keys that move through time.
import { partOf } from "./axis.js";
import { CAPTION, LEFT, Panel, RIGHT, TIME_AXIS } from "./panel.js";
import { Readout } from "./readout.js";

/** @typedef {import("./axis.js").Range} Range */
/**
 * @typedef {object} Navigator
 * @property {(range: Range, continues: boolean) => void} go Unless it continues the last move, it
 *   is a new step of the history.
 * @property {() => void} back
 * @property {() => void} reset
 */

const LEAST_HEIGHT = 64;
const LEAST_DRAG = 4;
const PAN_SHARE = 0.25;
const WHEEL_PAUSE_MS = 400;

export class Chart {
  /** @type {Panel[]} */
  panels = [];
  /** @type {import("./sample.js").Sample | null} */
  #sample = null;
  /** @type {Range} */
  #range = { from: 0n, to: 0n };
  /** @type {{start: number, range: Range, pans: boolean, moved: boolean} | null} */
  #drag = null;
  #lastWheel = -Infinity;

  /**
   * @param {HTMLElement} element
   * @param {HTMLElement} readout
   * @param {Navigator} navigator
   */
  constructor(element, readout, navigator) {
    this.element = element;
    this.readout = new Readout(readout);
    this.navigator = navigator;
    // The panels are replaced as samples arrive, so their parent listens.
    element.addEventListener("pointerdown", (event) => this.#press(event));
    element.addEventListener("pointermove", (event) => this.#point(event));
    element.addEventListener("pointerup", (event) => this.#release(event));
    element.addEventListener("pointercancel", () => this.#endDrag());
    element.addEventListener("pointerleave", () => this.readout.hide());
    element.addEventListener("blur", () => this.readout.hide());
    element.addEventListener("dblclick", () => navigator.reset());
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("keydown", (event) => this.#key(event));
  }

  /** The columns of device pixels that the lines cross. */
  get width() {
    return Math.max(Math.round((this.element.clientWidth - LEFT - RIGHT) * devicePixelRatio), 16);
  }

  /** @param {import("./sample.js").Sample | null} sample */
  show(sample) {
    if (sample) this.#range = sample.scene.range;
    this.#sample = sample;
    this.redraw();
  }

  redraw() {
    const { element } = this;
    const { scrollTop } = element;
    const sample = this.#sample;
    this.readout.hide();
    for (const panel of this.panels.splice(0)) panel.plot.destroy();
    element.replaceChildren();
    if (!sample) return;
    const share = Math.floor((element.clientHeight - TIME_AXIS) / sample.series.length) - CAPTION;
    const moved = { ...sample, scene: { ...sample.scene, range: this.#range } };
    this.panels = sample.series.map((_, i) =>
      new Panel(element, moved, i, Math.max(share, LEAST_HEIGHT)));
    queueMicrotask(() => (element.scrollTop = scrollTop)); // uPlot takes its size in a microtask
  }

  /** @param {number} direction */
  pan(direction) {
    this.#move(this.#range, direction * PAN_SHARE, 1 + direction * PAN_SHARE, false);
  }

  /** @param {number} factor Of the span. */
  zoom(factor, centre = this.readout.x, continues = false) {
    this.#move(this.#range, centre * (1 - factor), centre + (1 - centre) * factor, continues);
  }

  /**
   * The points at hand move at once; better ones follow.
   * @type {(range: Range, start: number, end: number, continues: boolean) => boolean}
   */
  #move(range, start, end, continues) {
    const next = this.#sample && partOf(range, start, end, this.#sample.scene.axis.extent);
    if (!next || (next.from === this.#range.from && next.to === this.#range.to)) return false;
    this.#range = next;
    this.readout.hide();
    for (const panel of this.panels) panel.move(next);
    this.navigator.go(next, continues);
    return true;
  }

  /** @param {MouseEvent} event */
  #shareAt(event) {
    const left = event.clientX - this.element.getBoundingClientRect().left - LEFT;
    return left / (this.element.clientWidth - LEFT - RIGHT);
  }

  /** @param {MouseEvent} event */
  #panelAt({ target }) {
    return this.panels.find(({ plot }) => plot.over === target);
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button > 1 || !this.#panelAt(event)) return;
    const pans = event.shiftKey || event.button === 1;
    this.#drag = { start: this.#shareAt(event), range: this.#range, pans, moved: false };
    this.element.setPointerCapture(event.pointerId);
  }

  /** @type {(start: number, event: MouseEvent) => number[]} The shares that a drag covers. */
  #selection(start, event) {
    const end = Math.min(Math.max(this.#shareAt(event), 0), 1);
    return [Math.min(start, end), Math.max(start, end)];
  }

  /** @type {(start: number, end: number) => void} */
  #select(start, end) {
    for (const { plot } of this.panels) {
      const { clientWidth, clientHeight: height } = plot.over;
      plot.setSelect({ left: start * clientWidth, width: (end - start) * clientWidth, top: 0,
        height: end > start ? height : 0 }, false);
    }
  }

  /** @param {PointerEvent} event */
  #point(event) {
    const drag = this.#drag;
    const panel = this.#panelAt(event);
    if (panel && !drag) return this.readout.point(panel, event.offsetX, event.offsetY);
    this.readout.hide();
    if (drag?.pans) {
      const shift = drag.start - this.#shareAt(event);
      drag.moved = this.#move(drag.range, shift, 1 + shift, drag.moved) || drag.moved;
    } else if (drag) {
      const [start, end] = this.#selection(drag.start, event);
      this.#select(start, end);
    }
  }

  #endDrag() {
    this.#drag = null;
    this.#select(0, 0);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const drag = this.#drag;
    this.#endDrag();
    if (!drag || drag.pans) return;
    const [start, end] = this.#selection(drag.start, event);
    if ((end - start) * this.element.clientWidth >= LEAST_DRAG) {
      this.#move(this.#range, start, end, false);
    }
  }

  /** @param {WheelEvent} event A pinch comes as Ctrl and the wheel. */
  #wheel(event) {
    const pans = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    const scrolls = this.element.scrollHeight > this.element.clientHeight && !event.ctrlKey;
    if (!this.#panelAt(event) || (scrolls && !pans)) return;
    event.preventDefault();
    const continues = event.timeStamp - this.#lastWheel < WHEEL_PAUSE_MS;
    const before = this.#range;
    const shift = event.deltaX / this.element.clientWidth;
    const turn = Math.min(Math.max(event.deltaY / 100, -0.4), 0.4);
    if (pans) this.#move(this.#range, shift, 1 + shift, continues);
    else this.zoom(2 ** turn, this.#shareAt(event), continues);
    if (continues || this.#range !== before) this.#lastWheel = event.timeStamp;
  }

  /** @param {KeyboardEvent} event */
  #key(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowLeft: () => this.pan(-1),
      ArrowRight: () => this.pan(1),
      ArrowUp: () => this.readout.turn(this.panels, -1),
      ArrowDown: () => this.readout.turn(this.panels, 1),
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.navigator.reset(),
      Backspace: () => this.navigator.back(),
      ",": () => this.readout.step(this.panels, -1),
      ".": () => this.readout.step(this.panels, 1),
      Escape: () => {
        this.#endDrag();
        this.readout.hide();
      },
    };
    const action = actions[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
