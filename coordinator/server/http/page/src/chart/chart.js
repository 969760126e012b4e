// The legend, the stack of panels and their time axis, and the moves through time.
import { holding, partOf } from "../axis.js";
import { find, make, swatch } from "../dom.js";
import { LEAST_HEIGHT, Panel } from "./panel.js";
import { Readout } from "./readout.js";
import { AXIS_HEIGHT, LEFT, RIGHT, TimeAxis } from "./time_axis.js";

/** @typedef {import("../axis.js").Range} Range */
/** @typedef {import("../sample.js").Sample} Sample */
/**
 * @typedef {object} Navigator
 * @property {(range: Range, continues: boolean) => void} go Unless it continues the last move, it
 *   is a new step of the history.
 * @property {() => void} back
 * @property {() => void} reset
 */

const PAN_SHARE = 0.25;

export class Chart {
  element = find("chart", HTMLElement);
  readout = new Readout(find("readout", HTMLElement));
  timeAxis = new TimeAxis();
  /** @type {Panel[]} */
  panels = [];
  /** @type {Sample | null} */
  sample = null;
  /** @type {Range} It is ahead of the sample's during a move. */
  range = { from: 0n, to: 0n };

  /** @param {Navigator} navigator */
  constructor(navigator) {
    this.navigator = navigator;
  }

  /** The columns of device pixels that the lines cross. */
  get width() {
    return Math.max(Math.round((this.element.clientWidth - LEFT - RIGHT) * devicePixelRatio), 16);
  }

  get legend() {
    return this.sample?.scene.by.length ? this.panels[0]?.lines ?? [] : [];
  }

  /** @param {Sample | null} sample */
  show(sample) {
    const [before, next] = [this.sample?.scene, sample?.scene];
    if (before?.relation !== next?.relation || before?.time !== next?.time) this.readout.hide();
    if (next) this.range = next.range;
    this.sample = sample;
    this.redraw(Boolean(next?.span) && next?.span === before?.span);
  }

  /** @param {boolean} [isSteady] Whether the value axes should stay as they are. */
  redraw(isSteady = false) {
    const { element, sample, range, timeAxis } = this;
    const { scrollTop } = element;
    const limits = new Map(this.panels.map(({ column, scale }) => [column, scale.limits]));
    for (const panel of this.panels.splice(0)) panel.plot.destroy();
    element.replaceChildren();
    if (sample?.series.length) {
      timeAxis.place(sample.scene, range, element.clientWidth);
      this.panels = sample.series.map((series) => new Panel(element, sample.scene, series,
        { range, grid: timeAxis.shares, kept: isSteady ? limits.get(series.column) : undefined }));
      element.append(timeAxis.element);
    }
    find("legend", HTMLElement).replaceChildren(...this.legend.map(({ color, label }) =>
      make("span", "", swatch(color), label)));

    const room = this.panels.reduce((left, { caption }) => left - caption.offsetHeight,
      element.clientHeight - AXIS_HEIGHT - 1);
    const height = Math.max(Math.floor(room / this.panels.length), LEAST_HEIGHT);
    for (const { plot } of this.panels) plot.setSize({ width: plot.width, height });
    queueMicrotask(() => { // uPlot takes its size and its scales in a microtask
      element.scrollTop = scrollTop;
      this.readout.restore(this.panels);
    });
  }

  /** @param {number} direction */
  pan(direction) {
    this.move(this.range, direction * PAN_SHARE, 1 + direction * PAN_SHARE, false);
  }

  /** @param {number} factor Of the span. The chosen point stays where it is. */
  zoom(factor) {
    const { x, time } = this.readout;
    const next = this.#part(this.range, x * (1 - factor), x + (1 - x) * factor);
    this.#go(time === undefined ? next : holding(next, time), false);
  }

  /**
   * Goes to the part of a range between two shares of it, and tells whether that was a change.
   * @type {(range: Range, start: number, end: number, continues: boolean) => boolean}
   */
  move(range, start, end, continues) {
    return this.#go(this.#part(range, start, end), continues);
  }

  /** @type {(range: Range, start: number, end: number) => Range} */
  #part(range, start, end) {
    return this.sample ? partOf(range, start, end, this.sample.scene.axis.extent) : range;
  }

  /**
   * The points at hand move at once; better ones follow.
   * @type {(next: Range, continues: boolean) => boolean}
   */
  #go(next, continues) {
    if (!this.sample || (next.from === this.range.from && next.to === this.range.to)) return false;
    this.range = next;
    this.timeAxis.place(this.sample.scene, next, this.element.clientWidth);
    for (const panel of this.panels) panel.move(next, this.timeAxis.shares);
    queueMicrotask(() => this.readout.restore(this.panels));
    this.navigator.go(next, continues);
    return true;
  }

  /** @type {(start: number, end: number) => void} Shades what lies between two shares. */
  select(start, end) {
    for (const { plot } of this.panels) {
      const { clientWidth, clientHeight: height } = plot.over;
      plot.setSelect({ left: start * clientWidth, width: (end - start) * clientWidth, top: 0,
        height: end > start ? height : 0 }, false);
    }
  }
}
