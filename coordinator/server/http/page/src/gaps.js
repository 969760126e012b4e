// Finds the gaps of a line when the user has not said how long one is. A distance is a gap if it is
// several times the upper quartile of the distances around it. So each line has its own measure,
// which follows a change of rate, and which the uneven picks of a sampler do not mislead. Where
// values are missing, a gap is also a distance in which several rows would fit.
// core/output/plot/gaps.c does the like for --plot.

/** @typedef {import("./sample.js").Point} Point */

const FACTOR = 4;
const NEIGHBOURS = 8; // on each side
const LEAST_PIXELS = 3;

/** @type {(time: bigint) => Point} */
export const breakAt = (time) => ({ time, value: NaN, text: "" });

/**
 * @param {Point[]} line
 * @param {number} pixel Its length in time.
 * @param {number} step The mean distance between rows.
 * @param {boolean} hasNulls
 * @returns {Point[]}
 */
export function breakAtLongGaps(line, pixel, step, hasNulls) {
  const distances = line.slice(1).map(({ time }, i) => Number(time - line[i].time));
  return line.flatMap((point, i) => {
    if (!(distances[i] > LEAST_PIXELS * pixel)) return point;
    const around = [
      ...distances.slice(Math.max(i - NEIGHBOURS, 0), i),
      ...distances.slice(i + 1, i + 1 + NEIGHBOURS),
    ].filter(Boolean).sort((a, b) => b - a);
    const quartile = around[Math.ceil(around.length / 4) - 1] ?? step;
    const usual = hasNulls ? Math.min(quartile, step) : quartile;
    return distances[i] > FACTOR * usual ? [point, breakAt(point.time)] : point;
  });
}
