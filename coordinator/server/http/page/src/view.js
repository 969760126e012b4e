// What is on show, which the address holds after its #.

/**
 * What is null or empty has a default.
 * @typedef {object} View
 * @property {string} table
 * @property {string} query Is drawn in place of the table.
 * @property {string} time
 * @property {string[] | null} columns
 * @property {string[] | null} by
 * @property {string[] | null} partitions Each the JSON of its values.
 * @property {"m4" | "lttb"} method
 * @property {string} gap
 * @property {string} from
 * @property {string} to
 * @property {string} last A duration: the view is live, and ends at the newest row.
 * @property {string} zone
 */

const TEXTS = /** @type {const} */ ([
  "table", "query", "time", "gap", "from", "to", "last", "zone",
]);
const LISTS = /** @type {const} */ (["columns", "by", "partitions"]);

/** Undoes the choices that make sense only for one time column. */
export const NEW_AXIS = {
  time: "", from: "", to: "", last: "", gap: "", columns: null, by: null, partitions: null,
};

/** @type {(hash: string) => View} */
export function parseView(hash) {
  const fields = new URLSearchParams(hash.replace(/^#/, ""));
  const [table, query, time, gap, from, to, last, zone] =
    TEXTS.map((name) => fields.get(name) ?? "");
  const [columns, by, partitions] = LISTS.map((name) =>
    fields.has(name) ? fields.getAll(name).filter(Boolean) : null);
  const method = fields.get("method") === "lttb" ? "lttb" : "m4";
  return { table, query, time, columns, by, partitions, method, gap, from, to, last, zone };
}

/** @param {View} view */
export function printView(view) {
  const fields = new URLSearchParams();
  for (const name of TEXTS) if (view[name]) fields.set(name, view[name]);
  for (const name of LISTS) {
    const list = view[name];
    for (const item of list?.length === 0 ? [""] : list ?? []) fields.append(name, item);
  }
  if (view.method !== "m4") fields.set("method", view.method);
  return `#${fields.toString().replaceAll("%3A", ":")}`;
}
