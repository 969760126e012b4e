// A view made definite: its defaults filled in, and its names checked against the database.
import { Problem, cellText, isInteger, isNumber, isTime } from "./api.js";
import { axisOf } from "./axis.js";
import { MOST_PARTITIONS, extentQuery, name, partitionsQuery } from "./queries.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {{id: string, label: string, cells: import("./api.js").Cell[]}} Partition */
/**
 * What there is to choose from, and what is chosen.
 * @typedef {object} Menu
 * @property {{tables: string[], times: string[], columns: string[], by: string[],
 *             partitions: Partition[], hasMore: boolean}} offers
 * @property {string} table
 * @property {string} time
 * @property {string[]} columns
 * @property {string[]} by
 * @property {Partition[]} partitions Without `by`, one that has no cells.
 */
/**
 * @typedef {object} Setting
 * @property {import("./axis.js").Axis} axis
 * @property {import("./axis.js").Range} range
 * @property {View["method"]} method
 * @property {bigint} gap 0 for none.
 * @property {bigint} step The mean distance between the rows of a partition.
 * @property {boolean} isFiltered Whether any partition is left out.
 */
/** @typedef {Menu & Setting} Scene */

const DEFAULT_COLUMNS = 3;
const DEFAULT_PARTITIONS = 4;

/** @type {(cells: import("./api.js").Cell[]) => Partition} */
const partitionOf = (cells) =>
  ({ id: JSON.stringify(cells), label: cells.map(cellText).join(", "), cells });

/** @type {(offers: string[], wanted: string[] | null, otherwise: string[]) => string[]} */
const choose = (offers, wanted, otherwise) =>
  offers.filter((offer) => (wanted ?? otherwise).includes(offer));

/**
 * A table that is sorted by (device, time) is drawn by device over time, which is also cheapest.
 * @param {Menu} menu
 * @param {View} view
 * @param {import("./api.js").Cell[][]} described The rows of DESCRIBE.
 */
function chooseColumns(menu, view, described) {
  const { offers } = menu;
  const types = new Map(described.map(([column, type]) => [String(column), String(type)]));
  /** @param {(type: string) => boolean} test */
  const having = (test) => [...types].filter(([, type]) => test(type)).map(([column]) => column);
  /** @type {string[]} */
  const order = [];
  for (const [column, , note] of described) {
    const place = /sort key (\d+)/.exec(String(note));
    if (place) order[+place[1] - 1] = String(column);
  }

  const dated = having(isTime);
  offers.times = [...dated, ...having(isNumber)];
  menu.time = [
    view.time, ...order.filter((key) => dated.includes(key)).reverse(), ...order.slice(-1),
    ...offers.times,
  ].find((column) => offers.times.includes(column)) ?? "";
  offers.by = having((type) => isInteger(type) || /^(STRING|BOOLEAN|DATE|UUID|IPV.)$/.test(type))
    .filter((column) => column !== menu.time);
  menu.by = choose(offers.by, view.by, order.slice(0, Math.max(order.indexOf(menu.time), 0)));
  offers.columns = having(isNumber).filter((column) => ![menu.time, ...menu.by].includes(column));
  // Beside fractions, whole numbers are mostly codes and parts of dates.
  const fractions = offers.columns.filter((column) => !isInteger(types.get(column) ?? ""));
  const usual = (fractions.length ? fractions : offers.columns).slice(0, DEFAULT_COLUMNS);
  menu.columns = choose(offers.columns, view.columns, usual);
  return types.get(menu.time) ?? "";
}

/** @type {(axis: import("./axis.js").Axis, view: View) => Pick<Setting, "range" | "gap">} */
function readBounds(axis, view) {
  const gap = view.gap ? axis.length(view.gap) : 0n;
  if (view.gap && !gap) {
    throw new Problem({
      message: `"${view.gap}" is not the length of a gap`,
      hint: `write ${axis.isDated ? "a duration such as 30s, 10m or 2d" : "a positive number"}`,
    });
  }
  const from = view.from ? axis.parse(view.from) : axis.extent.from;
  const to = view.to ? axis.parse(view.to) : axis.extent.to;
  if (from > to) throw new Problem({ message: "the range ends before it starts" });
  return { range: { from, to }, gap };
}

/** Remembers what it has learned of the tables, so that a zoom asks only for points. */
export class Scenes {
  /** @type {Map<string, import("./api.js").Answer>} */
  #known = new Map();

  /** @param {import("./api.js").Api} api */
  constructor(api) {
    this.api = api;
  }

  forget() {
    this.#known.clear();
  }

  /** @type {(sql: string, signal?: AbortSignal) => Promise<import("./api.js").Answer>} */
  async #ask(sql, signal) {
    const answer = this.#known.get(sql) ?? await this.api.query(sql, signal);
    this.#known.set(sql, answer);
    return answer;
  }

  /** @returns {Menu} */
  static emptyMenu() {
    const offers = { tables: [], times: [], columns: [], by: [], partitions: [], hasMore: false };
    return { offers, table: "", time: "", columns: [], by: [], partitions: [] };
  }

  /**
   * @param {View} view
   * @param {Menu} menu Is filled as far as possible, so that the user can get out of an error.
   * @param {AbortSignal} [signal]
   * @returns {Promise<Scene>}
   */
  async resolve(view, menu, signal) {
    const { offers } = menu;
    /** @param {string} sql */
    const rowsOf = async (sql) => (await this.#ask(sql, signal)).results[0].rows;
    offers.tables = (await rowsOf("SHOW TABLES")).map(([table]) => String(table));
    menu.table = view.table || (offers.tables[0] ?? "");
    if (!menu.table) {
      throw new Problem({ message: "there is no table yet", hint: "make one with CREATE TABLE" });
    }
    const type = chooseColumns(menu, view, await rowsOf(`DESCRIBE ${name(menu.table)}`));
    if (offers.columns.length === 0) {
      throw new Problem({ message: "a chart needs a time column and a column of numbers" });
    }

    const extent = await this.#ask(extentQuery(menu.table, menu.time), signal);
    const [min, max, rows] = extent.results[0].rows[0];
    if (min === null) throw new Problem({ message: "the table has no row with a time" });
    const axis = axisOf(type, String(min), String(max), extent.time_zone);

    const keys = menu.by.length ? await rowsOf(partitionsQuery({ ...menu, axis })) : [[]];
    offers.partitions = keys.slice(0, MOST_PARTITIONS).map(partitionOf);
    offers.hasMore = keys.length > MOST_PARTITIONS;
    const wanted = menu.by.length ? view.partitions : null;
    menu.partitions = wanted
      ? wanted.flatMap((id) => offers.partitions.find((each) => each.id === id) ?? [])
      : offers.partitions.slice(0, DEFAULT_PARTITIONS);
    return {
      ...menu,
      ...readBounds(axis, view),
      axis,
      method: view.method,
      step: (axis.extent.to - axis.extent.from) * BigInt(keys.length) / BigInt(String(rows)) + 1n,
      isFiltered: menu.partitions.length < keys.length,
    };
  }
}
