// What a chart draws from, a table or a query, and which of its columns play which part.
import { NoAnswer, NothingToDraw, Problem, isInteger, isNumber, isTime } from "./api.js";
import { name, subquery, varietyQuery } from "./queries.js";

/** @typedef {(sql: string) => Promise<import("./api.js").Result>} Ask */
/**
 * @typedef {object} Source
 * @property {string} relation Its SQL, to follow FROM.
 * @property {Map<string, string>} types Of its columns, in their order.
 * @property {Map<string, string>} units Of those whose file gave one.
 * @property {string[]} order The sort key.
 */

const DEFAULT_COLUMNS = 3;
const PROBED_ROWS = 10_000;

/** @type {(table: string, ask: Ask) => Promise<Source>} */
export async function describeTable(table, ask) {
  /** @type {Source} */
  const source = { relation: name(table), types: new Map(), units: new Map(), order: [] };
  for (const row of (await ask(`DESCRIBE ${name(table)}`)).rows) {
    const [column, type, note] = row.map(String);
    const [facts, unit] = note.split(/(?:^|, )unit: (.*)/s);
    const place = /sort key (\d+)/.exec(facts);
    source.types.set(column, type);
    if (unit) source.units.set(column, unit);
    if (place) source.order[+place[1] - 1] = column;
  }
  // A stream has columns too, but keeps no rows. The server's message says what to do.
  await ask(`EXPLAIN SELECT * FROM ${name(table)}`).catch((error) => {
    const isRefusal = error instanceof Problem && !(error instanceof NoAnswer);
    throw isRefusal ? new NothingToDraw(error) : error;
  });
  return source;
}

/** @type {(query: string, ask: Ask) => Promise<Source>} A join's repeated names get numbers. */
export async function describeQuery(query, ask) {
  const { columns } = await ask(`SELECT * FROM ${subquery(query)} LIMIT 0`);
  /** @type {Map<string, string>} */
  const types = new Map();
  for (const column of columns) {
    let unique = column.name;
    for (let count = 2; types.has(unique); count++) unique = `${column.name}_${count}`;
    types.set(unique, column.type);
  }
  return { relation: subquery(query, [...types.keys()]), types, units: new Map(), order: [] };
}

/** @type {(source: Source, test: (type: string) => boolean) => string[]} */
const having = ({ types }, test) =>
  [...types].filter(([, type]) => test(type)).map(([column]) => column);

/** @param {Source} source It needs a time, and numbers beside it. */
export const isDrawable = (source) =>
  having(source, isNumber).length >= (having(source, isTime).length ? 1 : 2);

/** @type {(offers: string[], wanted: string[]) => string[]} */
const among = (offers, wanted) => offers.filter((offer) => wanted.includes(offer));

/**
 * A table that is sorted by (device, time) is drawn by device, which is also cheapest. Without a
 * sort key, the first column of text whose values repeat tells the lines apart.
 * @type {(source: Source, time: string, ask: Ask) => Promise<string[]>}
 */
async function usualKeys(source, time, ask) {
  const { order, relation } = source;
  const texts = having(source, (type) => type === "STRING");
  if (order.length || !texts.length) return order.slice(0, Math.max(order.indexOf(time), 0));
  const [rows, ...values] = (await ask(varietyQuery(relation, texts, PROBED_ROWS))).rows[0];
  return texts.filter((_, i) => Number(values[i]) > 1 && 2 * Number(values[i]) <= Number(rows))
    .slice(0, 1);
}

/**
 * @param {import("./scene.js").Menu} menu Gets the offers and the choices.
 * @param {import("./view.js").View} view
 * @param {Source} source
 * @param {Ask} ask
 */
export async function chooseColumns(menu, view, source, ask) {
  const { offers } = menu;
  const { order, types } = source;
  const dated = having(source, isTime);
  const numbers = having(source, isNumber);
  offers.times = [...dated, ...numbers];
  menu.time = [view.time, ...among(order, dated).reverse(), ...order.slice(-1), ...offers.times]
    .find((column) => offers.times.includes(column)) ?? "";
  offers.by = having(source, (type) =>
    isInteger(type) || /^(STRING|BOOLEAN|DATE|UUID|IPV.)$/.test(type))
    .filter((column) => column !== menu.time);
  menu.by = among(offers.by, view.by ?? await usualKeys(source, menu.time, ask));
  offers.columns = numbers.filter((column) => ![menu.time, ...menu.by].includes(column));
  // Beside fractions, whole numbers are mostly codes and parts of dates.
  const fractions = offers.columns.filter((column) => !isInteger(types.get(column) ?? ""));
  const usual = (fractions.length ? fractions : offers.columns).slice(0, DEFAULT_COLUMNS);
  menu.columns = among(offers.columns, view.columns ?? usual);
}
