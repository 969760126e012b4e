// The SQL behind the chart. A sampler's input is always plain columns of the source, filtered by
// constants, which lets a stored table answer from its page statistics.

/** @typedef {import("./scene.js").Scene} Scene */

export const MOST_POINTS = 500_000;
export const MOST_PARTITIONS = 10_000;

/** @param {string} text */
export const name = (text) => `"${text.replaceAll('"', '""')}"`;

/** @param {import("./api.js").Cell} cell */
const equals = (cell) => (cell === null ? "IS NULL" : `= '${String(cell).replaceAll("'", "''")}'`);

/** @type {(query: string, columns?: string[]) => string} */
export const subquery = (query, columns) =>
  `(${query}) AS result${columns ? ` (${columns.map(name).join(", ")})` : ""}`;

/** @type {(relation: string, time: string) => string} */
export const extentQuery = (relation, time) =>
  `SELECT min(${name(time)}), max(${name(time)}), count(*) FROM ${relation}`;

/** @type {(relation: string, columns: string[], rows: number) => string} Among the first rows. */
export const varietyQuery = (relation, columns, rows) =>
  `SELECT count(*), ${columns.map((column) => `count(DISTINCT ${name(column)})`).join(", ")} ` +
  `FROM (SELECT ${columns.map(name).join(", ")} FROM ${relation} LIMIT ${rows}) AS head`;

/** @type {(scene: Pick<Scene, "by">) => string[]} */
const keysOf = ({ by }) => by.map((_, i) => `k${i}`);

/**
 * The columns get names of ours, which cannot clash with those that a layout adds.
 * @param {Pick<Scene, "relation" | "time" | "by" | "axis">} scene
 * @param {string[]} values Each an expression and its name.
 * @param {string} filter
 */
function input(scene, values, filter, time = scene.axis.sampled(name(scene.time))) {
  const columns = [`${time} AS t`, ...scene.by.map((key, i) => `${name(key)} AS k${i}`), ...values];
  return `DATA => (SELECT ${columns.join(", ")} FROM ${scene.relation}\n  WHERE ${filter})` +
    `${scene.by.length ? ` PARTITION BY (${keysOf(scene).join(", ")})` : ""},\n  TIMECOL => 't'`;
}

/** @param {Pick<Scene, "relation" | "time" | "by" | "axis">} scene */
export const partitionsQuery = (scene) =>
  `SELECT ${keysOf(scene).join(", ")} FROM MOST_RECENT(` +
  `${input(scene, [], `${name(scene.time)} IS NOT NULL`)}, ROWS => 1) LIMIT ${MOST_PARTITIONS + 1}`;

/**
 * @param {Scene} scene
 * @param {[string, bigint][]} bounds Each a comparison and a time.
 */
function where(scene, bounds) {
  const tests = bounds.map(([sign, at]) => `${name(scene.time)} ${sign} ${scene.axis.literal(at)}`);
  if (scene.isFiltered) {
    const choices = scene.partitions.map(({ cells }) =>
      cells.map((cell, i) => `${name(scene.by[i])} ${equals(cell)}`).join(" AND "));
    tests.push(`(${choices.join(" OR ")})`);
  }
  return tests.join(" AND ");
}

/** @param {Scene} scene */
const visible = (scene) => where(scene, [[">=", scene.range.from], ["<=", scene.range.to]]);

/**
 * Integers cannot have time windows, so a live chart samples them as if they were nanoseconds.
 * @param {Scene} scene
 */
const isDisguised = (scene) => scene.window > 0n && scene.axis.isNumeric;

/** @type {(scene: Scene, time: string) => string} What the axis reads, from a sampler's time. */
const ticksOf = (scene, time) => (isDisguised(scene) ? `epoch_ns(${time})` : time);

/** @type {(scene: Scene, values: string[], width: number, layout: string) => string} */
function sampler(scene, values, width, layout) {
  const { axis, method, window, gap } = scene;
  const ticks = axis.sampled(name(scene.time));
  const time = isDisguised(scene) ? `make_timestamp_ns(${ticks})` : ticks;
  /** @param {bigint} length */
  const literal = (length) => (isDisguised(scene) ? `${length}ns` : axis.lengthLiteral(length));
  const amount = window ? `SIZE => ${literal(window)}`
    : `${method === "m4" ? "WIDTH" : "N"} => ${width}`;
  return `${method.toUpperCase()}(${input(scene, values, visible(scene), time)}, ${amount}, ` +
    `LAYOUT => '${layout}'${gap ? `, GAP => ${literal(gap)}` : ""})`;
}

/** @type {(scene: Scene, column: string, width: number) => string} */
export const sampleQuery = (scene, column, width) =>
  `SELECT ${[...keysOf(scene), "series", ticksOf(scene, "time"), "value"].join(", ")} ` +
  `FROM ${sampler(scene, [`${name(column)} AS v`], width, "long")} LIMIT ${MOST_POINTS + 1}`;

/** @type {(scene: Scene, column?: string) => string} Of its values, or else of the rows. */
export const countQuery = (scene, column) =>
  `SELECT count(${column ? name(column) : "*"}) FROM ${scene.relation} WHERE ${visible(scene)}`;

/**
 * Among its rows are each partition's first and last point in the bounds.
 * @type {(scene: Scene, column: string, bounds: [string, bigint][]) => string}
 */
export const endsQuery = (scene, column, bounds) =>
  `SELECT * FROM M4(${input(scene, [`${name(column)} AS v`], where(scene, bounds))}, ` +
  "WIDTH => 1, LAYOUT => 'long')";

/**
 * The rows of the points that one column draws. The others are text meanwhile, so that they ride
 * along, and do not fill its gaps.
 * @type {(scene: Scene, drawn: number, width: number) => string}
 */
function rowsOfColumn(scene, drawn, width) {
  const values = scene.columns.map((column, i) =>
    `${name(column)}${i === drawn ? "" : "::STRING"} AS v${i}`);
  const restored = scene.columns.map((column, i) => `v${i}::${scene.types.get(column)}`);
  values.unshift(...values.splice(drawn, 1)); // it orders the rows of one time
  return `SELECT ${["t", ...keysOf(scene), ...restored].join(", ")}\n` +
    `FROM ${sampler(scene, values, width, "rows")}\nWHERE v${drawn} IS NOT NULL`;
}

/**
 * The rows that hold a drawn point, in the source's own columns.
 * @type {(scene: Scene, width: number) => string}
 */
export function rowsQuery(scene, width) {
  const { axis, columns } = scene;
  const scale = axis.sampled("t") === "t" ? "" : ` / ${axis.parse("1")}.0`;
  const select = `SELECT ${[
    `${ticksOf(scene, "t")}${scale} AS ${name(scene.time)}`,
    ...scene.by.map((key, i) => `k${i} AS ${name(key)}`),
    ...columns.map((column, i) => `v${i} AS ${name(column)}`),
  ].join(", ")}`;
  const values = columns.map((column, i) => `${name(column)} AS v${i}`);
  const together = sampler(scene, values, width, "rows");
  if (!scene.gap || columns.length === 1) return `${select}\nFROM ${together}`;
  // Sampled together, the columns have a gap only where all of them pause.
  const apart = columns.map((_, i) => `\nUNION\n${rowsOfColumn(scene, i, width)}`).join("");
  return `${select} FROM (\nSELECT * FROM ${together}${apart}\n) AS drawn ` +
    `ORDER BY ${[...keysOf(scene), "t"].map((column) => `drawn.${column}`).join(", ")}`;
}
