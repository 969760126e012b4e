// A view (view.js) holds what the user asked for. Its scene is all that drawing it needs: the same
// choices with defaults filled in, and with names checked against the database.
import { NothingToDraw, Problem, cellText } from "./api.js";
import { axisOf } from "./axis.js";
import { isZone } from "./calendar.js";
import { MOST_PARTITIONS, extentQuery, partitionsQuery } from "./queries.js";
import { chooseColumns, describeQuery, describeTable, isDrawable } from "./source.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./axis.js").Axis} Axis */
/** @typedef {import("./source.js").Ask} Ask */
/** @typedef {{id: string, label: string, cells: import("./api.js").Cell[]}} Partition */
/**
 * What there is to choose from, and what is chosen.
 * @typedef {object} Menu
 * @property {{tables: string[], times: string[], columns: string[], by: string[],
 *             partitions: Partition[], hasMore: boolean}} offers
 * @property {string} table Empty for a query.
 * @property {string} time
 * @property {string[]} columns
 * @property {string[]} by
 * @property {Partition[]} partitions Without `by`, one that has no cells.
 * @property {number[]} colors Each partition's place in the palette.
 * @property {string} zone Empty unless the times are instants.
 * @property {string} gapAdvice Empty unless the view's gap is not understood.
 */
/**
 * @typedef {object} Setting
 * @property {Axis} axis
 * @property {import("./axis.js").Range} range
 * @property {bigint} span Of a live view; else 0.
 * @property {bigint} window The length of M4's windows; 0 if it follows from the width.
 * @property {View["method"]} method
 * @property {bigint} gap 0 unless the user gave one.
 * @property {boolean} findsGaps
 * @property {bigint} step The mean distance between the rows of a partition.
 * @property {boolean} isFiltered Whether any partition is left out.
 */
/** @typedef {Menu & import("./source.js").Source & Setting} Scene */

const DEFAULT_PARTITIONS = 4;
const MOST_TABLES_TRIED = 20;
const PALETTE = [...Array(10).keys()]; // the places of --lines in style.css

/** @type {(cells: import("./api.js").Cell[]) => Partition} */
const partitionOf = (cells) =>
  ({ id: JSON.stringify(cells), label: cells.map(cellText).join(", "), cells });

/** @type {(tables: string[], ask: Ask) => Promise<string>} */
async function firstDrawable(tables, ask) {
  for (const table of tables.slice(0, MOST_TABLES_TRIED)) {
    try {
      if (isDrawable(await describeTable(table, ask))) return table;
    } catch (error) {
      if (!(error instanceof NothingToDraw)) throw error;
    }
  }
  return tables[0] ?? "";
}

/** @type {(axis: Axis, view: View) => Pick<Setting, "range" | "span">} */
function readBounds(axis, view) {
  const span = view.last ? axis.length(view.last) : 0n;
  if (view.last && !span) {
    throw new NothingToDraw({
      message: `The last ${view.last} cannot be found on this axis.`,
      hint: "Live needs a time column of timestamps, dates or epoch numbers.",
    });
  }
  const from = view.from ? axis.parse(view.from) : axis.extent.from;
  const to = view.to ? axis.parse(view.to) : axis.extent.to;
  if (from > to) throw new Problem({ message: "the range ends before it starts" });
  return { range: { from, to }, span };
}

/** @type {(axis: Axis, text: string) => Pick<Scene, "gap" | "findsGaps" | "gapAdvice">} */
function readGap(axis, text) {
  if (/^(none|never|off)$/i.test(text)) return { gap: 0n, findsGaps: false, gapAdvice: "" };
  const gap = axis.length(text);
  const advice = `Write ${axis.isDated ? "a duration such as 10m or 1 hour" : "a positive number"}`;
  const isClear = gap > 0n || /^(auto)?$/i.test(text);
  return { gap, findsGaps: !gap, gapAdvice: isClear ? "" : `${advice}, or none.` };
}

/** Remembers what it has learned of the tables, so that a zoom asks only for points. */
export class Scenes {
  /** @type {Map<string, import("./api.js").Answer>} */
  #known = new Map();
  /** @type {Map<string, number>} Of the partitions that were last drawn. */
  #colors = new Map();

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
    const choices = { table: "", time: "", columns: [], by: [], partitions: [], colors: [] };
    return { offers, ...choices, zone: "", gapAdvice: "" };
  }

  /**
   * A line keeps its colour while it is drawn. A new one has that of its place in the list, unless
   * that is taken.
   * @param {Menu} menu
   */
  #paint({ offers, partitions }) {
    const ids = new Set(partitions.map(({ id }) => id));
    const colors = (this.#colors = new Map([...this.#colors].filter(([id]) => ids.has(id))));
    return partitions.map((partition) => {
      const own = offers.partitions.indexOf(partition) % PALETTE.length;
      const taken = new Set(colors.values());
      const color = colors.get(partition.id) ?? [own, ...PALETTE].find((each) => !taken.has(each));
      colors.set(partition.id, color ?? own);
      return color ?? own;
    });
  }

  /** @type {(view: View, menu: Menu, ask: Ask) => Promise<import("./source.js").Source>} */
  async #open(view, menu, ask) {
    const { offers } = menu;
    offers.tables = (await ask("SHOW TABLES")).rows.map(([table]) => String(table));
    if (view.query) return describeQuery(view.query, ask);
    menu.table = view.table || await firstDrawable(offers.tables, ask);
    if (menu.table) return describeTable(menu.table, ask);
    throw new NothingToDraw({
      message: "There is no table yet.",
      hint: "Make one with CREATE TABLE in the SQL box, or chart the result of a query.",
    });
  }

  /**
   * @param {View} view
   * @param {Menu} menu Is filled as far as possible, so that the user can get out of an error.
   * @param {AbortSignal} [signal]
   * @returns {Promise<Scene>}
   */
  async resolve(view, menu, signal) {
    const { offers } = menu;
    /** @type {Ask} */
    const ask = async (sql) => (await this.#ask(sql, signal)).results[0];
    const source = await this.#open(view, menu, ask);
    const subject = menu.table || "The result";
    await chooseColumns(menu, view, source, ask);
    if (offers.columns.length === 0) {
      throw new NothingToDraw({
        message: `${subject} has no numbers to draw over time.`,
        hint: "A chart needs a time column and a column of numbers. The SQL box shows any rows.",
      });
    }

    const extent = await this.#ask(extentQuery(source.relation, menu.time), signal);
    const [min, max, rows] = extent.results[0].rows[0];
    if (min === null) {
      throw new NothingToDraw({
        message: `${subject} has no row with a time yet.`,
        hint: view.last ? "Waiting for rows…" : "Live draws rows as they arrive.",
      });
    }
    const zone = [view.zone, extent.time_zone].find(isZone) ?? "UTC";
    const axis = axisOf(source.types.get(menu.time) ?? "", String(min), String(max), zone);
    const gaps = readGap(axis, view.gap);
    menu.zone = axis.zone;
    menu.gapAdvice = gaps.gapAdvice;

    const keys = menu.by.length
      ? (await ask(partitionsQuery({ ...menu, ...source, axis }))).rows : [[]];
    offers.partitions = keys.slice(0, MOST_PARTITIONS).map(partitionOf);
    offers.hasMore = keys.length > MOST_PARTITIONS;
    const wanted = menu.by.length && view.partitions ? new Set(view.partitions) : null;
    menu.partitions = offers.partitions.filter(({ id }, i) =>
      wanted?.has(id) ?? i < DEFAULT_PARTITIONS);
    menu.colors = this.#paint(menu);
    return {
      ...menu,
      ...source,
      ...readBounds(axis, view),
      ...gaps,
      axis,
      window: 0n,
      method: view.method,
      step: (axis.extent.to - axis.extent.from) * BigInt(keys.length) / BigInt(String(rows)) + 1n,
      isFiltered: menu.partitions.length < keys.length,
    };
  }
}
