// One column's lines, drawn by uPlot.
import { shareOf } from "./axis.js";
import { make, swatch, theme } from "./dom.js";
import { fitHeight, isPoint, traceOf } from "./trace.js";

/** @typedef {import("uplot")} Plot */
/** @typedef {import("./axis.js").Range} Range */

// Fixed, so that the panels line up and the width to sample for is known before they exist.
export const LEFT = 72;
export const RIGHT = 20;
export const CAPTION = 22;
export const TIME_AXIS = 40;
const MARK_SPACE = 76;
const DOT_SPACE = 6; // points that lie further apart on average get dots

/** @type {(values: number[], step: number) => string[]} */
function valueLabels(values, step) {
  const largest = Math.max(...values.map(Math.abs));
  const digits = Math.ceil(Math.log10(largest / step + 1)) + 1;
  const format = new Intl.NumberFormat("en-US", {
    notation: largest < 1e-4 ? "scientific"
      : largest >= 1e5 && digits <= 5 ? "compact" : "standard",
    maximumSignificantDigits: Math.min(Math.max(digits || 1, 1), 17),
  });
  return values.map((value) => (value ? format.format(value) : "0"));
}

/** @type {(plot: Plot, trace: import("./trace.js").Trace) => import("uplot").Series.Paths} */
function pathsOf(plot, trace) {
  const [stroke, fill] = [new Path2D(), new Path2D()];
  const hasDots = trace.xs.length * DOT_SPACE * uPlot.pxRatio < plot.bbox.width;
  const radius = 2 * uPlot.pxRatio;
  trace.ys.forEach((value, i) => {
    if (!Number.isFinite(value)) return;
    const [x, y] = [plot.valToPos(trace.xs[i], "x", true), plot.valToPos(value, "y", true)];
    const isJoined = Number.isFinite(trace.ys[i - 1]);
    stroke[isJoined ? "lineTo" : "moveTo"](x, y);
    if (isPoint(trace, i) && (hasDots || !(isJoined || Number.isFinite(trace.ys[i + 1])))) {
      fill.moveTo(x + radius, y);
      fill.arc(x, y, radius, 0, 2 * Math.PI);
    }
  });
  return { stroke, fill };
}

export class Panel {
  /** @type {import("./trace.js").Trace[]} */
  traces = [];
  /** @type {import("./marks.js").Mark[]} */
  #marks = [];
  /** @type {[number, number]} */
  #bounds = [0, 1];
  /** The column's name, and what the axis leaves out of its values. */
  title = make("strong", "");

  /**
   * @param {HTMLElement} parent
   * @param {import("./sample.js").Sample} sample
   * @param {number} index Of its series.
   * @param {number} height Without the caption and the time axis.
   */
  constructor(parent, { scene, series }, index, height) {
    const colors = theme();
    const isLast = index === series.length - 1;
    this.axis = scene.axis;
    this.range = scene.range;
    this.column = series[index].column;
    this.lines = series[index].lines.map((points, i) => ({
      points,
      label: scene.partitions[i].label,
      color: colors.line(scene.by.length ? i : scene.offers.columns.indexOf(this.column)),
    }));
    this.legend = index === 0 && scene.by.length ? this.lines : [];
    parent.append(make("div", "caption", this.title,
      ...this.legend.map(({ color, label }) => make("span", "", swatch(color), label))));

    const axis = {
      stroke: colors.muted,
      font: `11px ${colors.font}`,
      grid: { stroke: colors.grid, width: 1 },
      ticks: { show: false },
    };
    this.plot = new uPlot({
      mode: 2, // each line has times of its own
      width: parent.clientWidth,
      height: height + (isLast ? TIME_AXIS : 0),
      padding: [6, RIGHT, 6, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        dataIdx: () => null,
        drag: { x: false, y: false, setScale: false },
        bind: { dblclick: () => null },
        sync: { key: "panels", scales: ["x", null] },
      },
      scales: {
        x: { time: false, range: () => [0, 1] },
        y: { range: () => this.#bounds },
      },
      axes: [{
        ...axis,
        size: isLast ? TIME_AXIS : 0,
        lineGap: 1.3,
        splits: () => this.#marks.map(({ at }) => shareOf(this.range, at)),
        values: () => this.#marks.map(({ label }) => (isLast ? label : "")),
      }, {
        ...axis,
        size: LEFT,
        space: Math.min(height / 5, 44),
        values: (_plot, values, _axis, _space, step) => valueLabels(values, step),
      }],
      series: [{}, ...this.lines.map(({ color }, i) => ({
        facets: [{ scale: "x", auto: true }, { scale: "y", auto: true }],
        stroke: color,
        fill: color,
        width: 1.25,
        pxAlign: 0,
        paths: (/** @type {Plot} */ plot) => pathsOf(plot, this.traces[i]),
      }))],
    }, this.#place(scene.range, parent.clientWidth), parent);
  }

  /** @type {(range: Range, width: number) => import("uplot").AlignedData} */
  #place(range, width) {
    this.range = range;
    this.traces = this.lines.map(({ points }) => traceOf(points, range));
    ({ title: this.title.textContent, bounds: this.#bounds } = fitHeight(this.traces, this.column));
    const room = Math.max(MARK_SPACE, this.axis.isDated ? 0 : 9 * this.axis.label(range.to).length);
    this.#marks = this.axis.marks(range, Math.max(Math.floor((width - LEFT - RIGHT) / room), 2));
    // uPlot's types describe only the data of its first mode.
    return /** @type {never} */ ([null, ...this.traces.map(({ xs, ys }) => [xs, ys])]);
  }

  /** @param {Range} range To show the same points in. */
  move(range) {
    this.plot.setData(this.#place(range, this.plot.width));
    this.plot.redraw(false, true);
  }
}
