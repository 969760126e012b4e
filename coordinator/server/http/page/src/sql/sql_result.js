// What a run of the SQL box shows: the outcome of each statement, and the rows of the last result.
import { cellText, isNumber } from "../api.js";
import { counted, grouped, make } from "../dom.js";
import { excerptOf } from "./sql_history.js";

/** @typedef {import("../api.js").Outcome} Outcome */

const LONGEST_CELL = 500;
/** @type {Record<string, string | undefined>} */
const VERBS = { INSERT: " inserted", UPDATE: " updated", DELETE: " deleted", COPY: " copied" };

/** @param {import("../api.js").Result} result */
export function tableOf({ columns, rows }) {
  const kinds = columns.map(({ type }) => (isNumber(type) ? "number" : ""));
  const heads = columns.map(({ name, type }, i) =>
    make("th", kinds[i], name, make("small", "", type)));
  const lines = rows.map((row) => make("tr", "", ...row.map((cell, i) => {
    const text = cellText(cell);
    return make("td", cell === null ? `null ${kinds[i]}` : kinds[i],
      text.length > LONGEST_CELL ? `${text.slice(0, LONGEST_CELL)}…` : text);
  })));
  return make("table", "", make("thead", "", make("tr", "", ...heads)),
    make("tbody", "", ...lines));
}

/** @param {import("../api.js").Result} [result] */
export function summaryOf(result) {
  if (!result) return "Done";
  const { rows: { length }, row_count: count } = result;
  return `${length < count ? `The first ${grouped(length)} of ` : ""}${counted(count, "row")}`;
}

/** @param {Outcome[]} outcomes Gives an item of a list for each. */
export function itemsOf(outcomes) {
  // From the last to the first, since the end of a transaction decides what came before.
  let isCommitted = false;
  return outcomes.toReversed().map((outcome) => {
    const { sql, command, row_count: count, in_transaction: isInside } = outcome;
    if (command === "COMMIT" || !isInside) isCommitted = command === "COMMIT";
    const done = count === undefined ? "done" : counted(count, "row") + (VERBS[command] ?? "");
    const isUndone = isInside && !isCommitted && !outcome.is_query;
    return make("li", "", make("code", "", excerptOf(sql)),
      make("span", "", isUndone ? `${done}, then rolled back` : done));
  }).reverse();
}
