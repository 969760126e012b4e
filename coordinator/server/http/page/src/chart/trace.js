// A line's points as they lie in a view, whose edges are at x = 0 and x = 1.
import { shareOf } from "../axis.js";

/** @typedef {import("../sample.js").Point} Point */
/**
 * @typedef {object} Trace
 * @property {number[]} xs
 * @property {number[]} ys Not finite where the line breaks.
 * @property {(Point | null)[]} points Null where the line only crosses an edge.
 */

/**
 * Cuts the line at the edges, since a canvas cannot draw toward a point millions of pixels away.
 * @type {(line: Point[], range: import("../axis.js").Range) => Trace}
 */
export function traceOf(line, range) {
  /** @type {Trace} */
  const trace = { xs: [], ys: [], points: [] };
  /** @type {(x: number, y: number, point: Point | null) => void} */
  const add = (x, y, point) => {
    trace.xs.push(x);
    trace.ys.push(y);
    trace.points.push(point);
  };
  let [lastX, lastY] = [NaN, NaN];
  for (const point of line) {
    const [x, y] = [shareOf(range, point.time), point.value];
    for (const edge of [0, 1]) {
      const share = (edge - lastX) / (x - lastX);
      if (lastX < edge && x > edge) add(edge, lastY * (1 - share) + y * share, null);
    }
    if (x >= 0 && x <= 1) add(x, y, point);
    [lastX, lastY] = [x, y];
  }
  return trace;
}

/**
 * @typedef {object} Scale A value axis.
 * @property {[number, number]} limits The least and the greatest value that it was made for.
 * @property {(value: number) => number} fit A value's place on it.
 * @property {[number, number]} bounds Its ends, as such places.
 * @property {string} title
 */

// An axis is kept while the values fill this much of it.
const LEAST_FILL = 0.6;

/** @type {(traces: Trace[], kept?: [number, number]) => [number, number]} */
export function limitsOf(traces, kept) {
  let [low, high] = [Infinity, -Infinity];
  for (const { ys } of traces) {
    for (const y of ys) if (Number.isFinite(y)) [low, high] = [Math.min(low, y), Math.max(high, y)];
  }
  if (!kept) return [low, high];
  const [least, most] = [Math.min(low, kept[0]), Math.max(high, kept[1])];
  return high - low >= LEAST_FILL * (most - least) ? [least, most] : [low, high];
}

/**
 * Keeps an axis's labels short: values that differ only in their later digits lose a common base,
 * and extreme ones are counted in a unit.
 * @type {(limits: [number, number], name: string) => Scale}
 */
export function scaleOf(limits, name) {
  const [low, high] = limits;
  if (low > high) return { limits, fit: (y) => y, bounds: [0, 1], title: name };
  const margin = high / 16 - low / 16 || Math.abs(low) / 10 || 1;
  const size = Number(`1e${Math.min(Math.ceil(Math.log10(16 * margin)), 308)}`);
  const base = Math.abs(low) > 1e4 * size ? +(Math.floor(low / size) * size).toPrecision(15) : 0;
  const unit = size > 1e12 || size < 1e-6 ? size : 1;
  /** @param {number} y */
  const fit = (y) => (y - base) / unit;
  const shifted = base ? `${name} ${base < 0 ? "+" : "−"} ${Math.abs(base)}` : name;
  return {
    limits,
    fit,
    bounds: [fit(low) - margin / unit, fit(high) + margin / unit],
    title: unit === 1 ? shifted : `${shifted}, in units of ${unit.toExponential()}`,
  };
}

/** @type {(trace: Trace, index: number) => boolean} */
export const isPoint = (trace, index) =>
  Boolean(trace.points[index]) && Number.isFinite(trace.ys[index]);

/**
 * The point nearest in time; of those within `reach`, the nearest in value, to catch a peak.
 * @type {(trace: Trace, x: number, y: number, reach: number) => number} -1 if there is none.
 */
export function nearest(trace, x, y, reach) {
  let best = { index: -1, across: Infinity, up: Infinity };
  trace.xs.forEach((at, index) => {
    const [across, up] = [Math.max(Math.abs(at - x), reach), Math.abs(trace.ys[index] - y)];
    const isBetter = across < best.across || (across === best.across && up < best.up);
    if (isBetter && isPoint(trace, index)) best = { index, across, up };
  });
  return best.index;
}
