// The SQL behind the chart. A sampler's input is always plain columns of the table, filtered by
// constants, which lets a stored table answer from its page statistics.

/** @typedef {import("./scene.js").Scene} Scene */

export const MOST_POINTS = 500_000;
export const MOST_PARTITIONS = 10_000;

/** @param {string} text */
export const name = (text) => `"${text.replaceAll('"', '""')}"`;

/** @param {import("./api.js").Cell} cell */
const equals = (cell) => (cell === null ? "IS NULL" : `= '${String(cell).replaceAll("'", "''")}'`);

/** @type {(table: string, time: string) => string} */
export const extentQuery = (table, time) =>
  `SELECT min(${name(time)}), max(${name(time)}), count(*) FROM ${name(table)}`;

/**
 * The columns get names of ours, which cannot clash with those that a layout adds.
 * @param {Pick<Scene, "table" | "time" | "by" | "axis">} scene
 * @param {string[]} values
 * @param {string} filter
 */
function input({ table, time, by, axis }, values, filter) {
  const keys = by.map((_, i) => `k${i}`);
  const columns = [
    `${axis.sampled(name(time))} AS t`,
    ...by.map((key, i) => `${name(key)} AS k${i}`),
    ...values.map((value, i) => `${name(value)} AS v${i}`),
  ];
  return `DATA => (SELECT ${columns.join(", ")} FROM ${name(table)}\n  WHERE ${filter})` +
    `${by.length ? ` PARTITION BY (${keys.join(", ")})` : ""},\n  TIMECOL => 't'`;
}

/** @param {Pick<Scene, "table" | "time" | "by" | "axis">} scene */
export const partitionsQuery = (scene) =>
  `SELECT ${scene.by.map((_, i) => `k${i}`).join(", ")} FROM MOST_RECENT(` +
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

/** @type {(scene: Scene, columns: string[], width: number, layout: string) => string} */
function sampler(scene, columns, width, layout) {
  const [call, amount] = scene.method === "m4" ? ["M4", "WIDTH"] : ["LTTB", "N"];
  const gap = scene.gap ? `, GAP => ${scene.axis.lengthLiteral(scene.gap)}` : "";
  return `${call}(${input(scene, columns, visible(scene))}, ${amount} => ${width}, ` +
    `LAYOUT => '${layout}'${gap})`;
}

/** @type {(scene: Scene, column: string, width: number) => string} */
export const sampleQuery = (scene, column, width) =>
  `SELECT * FROM ${sampler(scene, [column], width, "long")} LIMIT ${MOST_POINTS + 1}`;

/** @type {(scene: Scene, column: string) => string} */
export const countQuery = (scene, column) =>
  `SELECT count(${name(column)}) FROM ${name(scene.table)} WHERE ${visible(scene)}`;

/**
 * Among its rows are each partition's first and last point in the bounds.
 * @type {(scene: Scene, column: string, bounds: [string, bigint][]) => string}
 */
export const endsQuery = (scene, column, bounds) =>
  `SELECT * FROM M4(${input(scene, [column], where(scene, bounds))}, WIDTH => 1, LAYOUT => 'long')`;

/**
 * The sampled rows, in the table's own columns.
 * @type {(scene: Scene, width: number) => string}
 */
export function rowsQuery(scene, width) {
  const isScaled = scene.axis.sampled("t") !== "t";
  const columns = [
    `${isScaled ? `t / ${scene.axis.parse("1")}.0` : "t"} AS ${name(scene.time)}`,
    ...scene.by.map((key, i) => `k${i} AS ${name(key)}`),
    ...scene.columns.map((column, i) => `v${i} AS ${name(column)}`),
  ];
  return `SELECT ${columns.join(", ")}\nFROM ${sampler(scene, scene.columns, width, "rows")}`;
}
