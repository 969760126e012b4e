// One step of a zoom: the points in view, and each line's next point beyond either edge.
import { Problem, cellText } from "./api.js";
import { breakAt, breakAtLongGaps } from "./gaps.js";
import { follow } from "./live.js";
import { MOST_POINTS, countQuery, endsQuery, sampleQuery } from "./queries.js";

/** @typedef {import("./scene.js").Scene} Scene */
/** @typedef {import("./api.js").Result} Result */
/** @typedef {{time: bigint, value: number, text: string}} Point A line breaks unless finite. */
/** @typedef {{column: string, lines: Point[][]}} Series A line for each of the partitions. */
/**
 * @typedef {object} Sample
 * @property {Scene} scene
 * @property {number} width
 * @property {Series[]} series
 * @property {number} shown
 * @property {number} total
 * @property {boolean} hasNewPartition Rows came of one that the scene does not list.
 */

// A first look beyond an edge covers this much, which nearly always finds a point.
const NEAR_STEPS = 64n;
const NEAR_PARTS_OF_VIEW = 200n;

/** @type {(scene: Scene, result: Result) => Point[][]} From a sampler's long layout. */
function linesOf(scene, result) {
  /** @type {Map<string, Point[]>} */
  const lines = new Map(scene.partitions.map(({ id }) => [id, []]));
  for (const row of result.rows) {
    const [, time, value] = row.slice(scene.by.length);
    lines.get(JSON.stringify(row.slice(0, scene.by.length)))?.push({
      time: scene.axis.read(String(time)),
      value: Number(value ?? NaN),
      text: value === null ? "" : cellText(value),
    });
  }
  return scene.partitions.map(({ id }) => lines.get(id) ?? []);
}

/**
 * The bounds of a search beyond each edge, or null where nothing can lie.
 * @param {Scene} scene
 * @param {bigint} reach
 * @returns {({bounds: [string, bigint][], isWhole: boolean} | null)[]}
 */
function searches({ axis: { extent }, range: { from, to }, gap }, reach) {
  const start = from - reach > extent.from ? from - reach : extent.from;
  const end = to + reach < extent.to ? to + reach : extent.to;
  const passesGap = gap > 0n && reach >= gap;
  return [
    start < from
      ? { bounds: [[">=", start], ["<", from]], isWhole: passesGap || start === extent.from }
      : null,
    end > to
      ? { bounds: [[">", to], ["<=", end]], isWhole: passesGap || end === extent.to }
      : null,
  ];
}

/** @type {(scene: Scene, parts: Point[][]) => Point[]} With a break wherever they are far apart. */
function join({ gap }, parts) {
  return parts.reduce((line, part) => {
    const last = line.at(-1);
    const isApart = gap > 0n && last && part.length > 0 && part[0].time - last.time > gap;
    return line.concat(isApart ? [breakAt(last.time)] : [], part);
  });
}

/** Collects statements, to send them in one request. */
class Script {
  /** @type {[string, (result: Result) => void][]} */
  #steps = [];

  /** @type {(sql: string, take: (result: Result) => void) => void} */
  add(sql, take) {
    this.#steps.push([sql, take]);
  }

  /** @type {(api: import("./api.js").Api, signal?: AbortSignal) => Promise<void>} */
  async run(api, signal) {
    if (this.#steps.length === 0) return;
    const { results } = await api.query(this.#steps.map(([sql]) => sql).join(";\n"), signal);
    this.#steps.forEach(([, take], i) => take(results[i]));
  }
}

/**
 * @param {import("./api.js").Api} api
 * @param {Scene} wanted
 * @param {number} width In pixels.
 * @param {AbortSignal} [signal]
 * @returns {Promise<Sample>}
 */
export async function sample(api, wanted, width, signal) {
  const scene = wanted.span ? follow(wanted, width) : wanted;
  const { range, axis: { extent }, partitions } = scene;
  const near = searches(scene,
    NEAR_STEPS * scene.step + (range.to - range.from) / NEAR_PARTS_OF_VIEW);
  const far = searches(scene, scene.gap || extent.to - extent.from);
  const [first, second] = [new Script(), new Script()];
  let shown = 0;
  let rowCount = 0;
  let hasNewPartition = false;

  const pieces = (partitions.length ? scene.columns : []).map((column) => {
    /** @type {Point[][][]} The lines before, in and after the view. */
    const parts = [[], [], []];
    const piece = { column, parts, count: 0 };
    first.add(sampleQuery(scene, column, width), (result) => {
      if (result.rows.length > MOST_POINTS) {
        throw new Problem({
          message: "there are too many points to draw",
          hint: "choose fewer partitions, or a longer gap",
        });
      }
      parts[1] = linesOf(scene, result);
      shown += result.rows.filter((row) => row.at(-1) !== null).length;
      hasNewPartition ||= parts[1].flat().length < result.rows.length;
    });
    first.add(countQuery(scene, column), (result) => (piece.count = Number(result.rows[0][0])));
    near.forEach((search, side) => {
      /** @param {Result} result */
      const take = (result) => (parts[2 * side] =
        linesOf(scene, result).map((line) => (side ? line.slice(0, 1) : line.slice(-1))));
      if (!search) return;
      first.add(endsQuery(scene, column, search.bounds), (result) => {
        const wider = far[side];
        if (take(result).some((line) => line.length === 0) && !search.isWhole && wider) {
          second.add(endsQuery(scene, column, wider.bounds), take);
        }
      });
    });
    return piece;
  });
  if (pieces.length && scene.findsGaps) {
    first.add(countQuery(scene), (result) => (rowCount = Number(result.rows[0][0])));
  }
  await first.run(api, signal);
  await second.run(api, signal);

  const pixel = Number(range.to - range.from) / width;
  const series = pieces.map(({ column, parts, count }) => ({
    column,
    lines: partitions.map((_, i) => {
      const line = join(scene, parts.map((lines) => lines[i] ?? []));
      if (!scene.findsGaps) return line;
      return breakAtLongGaps(line, pixel, Number(scene.step), count < rowCount);
    }),
  }));
  const total = pieces.reduce((sum, { count }) => sum + count, 0);
  return { scene, width, series, shown, total, hasNewPartition };
}
