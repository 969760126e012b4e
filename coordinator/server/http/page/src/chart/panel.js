// One column's lines, drawn by uPlot.
import { make, theme } from "../dom.js";
import { valueLabels } from "../marks.js";
import { LEFT, RIGHT, titleOf } from "./time_axis.js";
import { isPoint, limitsOf, scaleOf, traceOf } from "./trace.js";

/** @typedef {import("uplot")} Plot */
/** @typedef {import("../axis.js").Range} Range */
/** @typedef {import("../scene.js").Scene} Scene */

export const LEAST_HEIGHT = 72;
const DOT_SPACE = 6; // points that lie further apart on average get dots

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
  /** @type {Range} */
  range = { from: 0n, to: 0n };
  scale = scaleOf([0, 1], "");
  #grid;
  /** The column's name, and what the axis leaves out of its values. */
  caption = make("div", "caption");

  /**
   * @param {HTMLElement} parent
   * @param {Scene} scene
   * @param {import("../sample.js").Series} series
   * @param {{range: Range, grid: number[], kept?: [number, number]}} place The grid's lines lie
   *   between 0 and 1. The value axis keeps the given limits if they still suit.
   */
  constructor(parent, scene, { column, lines }, place) {
    const colors = theme();
    this.scene = scene;
    this.column = column;
    this.lines = lines.map((points, i) => ({
      ...scene.partitions[i],
      points,
      color: colors.line(scene.by.length ? scene.colors[i] : scene.offers.columns.indexOf(column)),
    }));
    this.#grid = place.grid;
    parent.append(this.caption);

    const axis = {
      stroke: colors.muted,
      font: `11px ${colors.font}`,
      grid: { stroke: colors.grid, width: 1 },
      ticks: { show: false },
    };
    this.plot = new uPlot({
      mode: 2, // each line has times of its own
      width: parent.clientWidth,
      height: LEAST_HEIGHT,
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
        y: { range: () => this.scale.bounds },
      },
      axes: [{
        ...axis,
        size: 0,
        splits: () => this.#grid,
        values: () => this.#grid.map(() => ""),
      }, {
        ...axis,
        size: LEFT,
        space: (_plot, _axis, _min, _max, height) => Math.min(Math.max(height / 5, 14), 44),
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
    }, this.#place(place.range, place.kept), parent);
  }

  /** @type {(range: Range, kept?: [number, number]) => import("uplot").AlignedData} */
  #place(range, kept) {
    this.range = range;
    this.traces = this.lines.map(({ points }) => traceOf(points, range));
    this.scale = scaleOf(limitsOf(this.traces, kept), titleOf(this.scene, this.column));
    for (const trace of this.traces) trace.ys = trace.ys.map(this.scale.fit);
    this.caption.textContent = this.scale.title;
    // uPlot's types describe only the data of its first mode.
    return /** @type {never} */ ([null, ...this.traces.map(({ xs, ys }) => [xs, ys])]);
  }

  /** @type {(range: Range, grid: number[]) => void} Shows the same points in another range. */
  move(range, grid) {
    this.#grid = grid;
    this.plot.setData(this.#place(range));
    this.plot.redraw(false, true);
  }
}
