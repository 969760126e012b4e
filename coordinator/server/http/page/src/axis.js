// A time column as an axis. Places on it are BigInt ticks, so that no zoom loses a digit.
import { Problem, isInteger, isTime } from "./api.js";
import {
  DAY, MILLISECOND, SECOND, floorDivide, offsetsOf, parseDuration, parseMoment, printMoment,
  printOffset,
} from "./calendar.js";
import { calendarMarks, multiples, roundStep } from "./marks.js";

/** @typedef {{from: bigint, to: bigint}} Range Both ends belong to it. */
/**
 * @typedef {object} Axis
 * @property {Range} extent
 * @property {boolean} isDated Whether its ticks are lengths of time.
 * @property {boolean} isNumeric Whether the column holds numbers.
 * @property {string} zone On whose clock it shows instants; empty if it has none.
 * @property {(column: string) => string} sampled The SQL of what a sampler takes as the time.
 * @property {(cell: string) => bigint} read A sampler's time.
 * @property {(tick: bigint) => string} print As the column would have it...
 * @property {(text: string) => bigint} parse ...and back.
 * @property {(tick: bigint) => string} literal To compare with the column.
 * @property {(tick: bigint) => string} label For people.
 * @property {(text: string) => bigint} length Typed by the user; 0 if it is none.
 * @property {(ticks: bigint) => string} lengthLiteral
 * @property {(range: Range, count: number) => import("./marks.js").Mark[]} marks
 */

// Numbers that fall from 1979 to 2103 in one of these units are taken as epoch times.
const EPOCH_UNITS = [SECOND, MILLISECOND, 1000n, 1n];
const EPOCH_NANOS = { least: 3e17, most: 4.2e18 };

/**
 * What axes share whose ticks are lengths of time.
 * @param {bigint} unit The nanoseconds in a tick.
 * @param {string} zone Empty for clock readings that have none.
 * @returns {Pick<Axis, "isDated" | "zone" | "label" | "length" | "marks">}
 */
function dated(unit, zone) {
  const offsetAt = offsetsOf(zone);
  return {
    isDated: true,
    zone,
    label(tick) {
      const offset = offsetAt(tick * unit);
      const moment = printMoment(tick * unit + offset);
      if (unit === DAY) return moment.split(" ")[0];
      return moment + (zone === "UTC" ? " UTC" : zone && printOffset(offset));
    },
    length: (text) => -floorDivide(-parseDuration(text), unit),
    marks({ from, to }, count) {
      const least = ((to - from) / BigInt(count) || 1n) * unit;
      return calendarMarks(from * unit, to * unit, least, offsetAt)
        .map((mark) => ({ ...mark, at: mark.at / unit }));
    },
  };
}

/** @type {(type: string, min: string, max: string, zone: string) => Axis} */
function timeAxis(type, min, max, zone) {
  const unit = type === "DATE" ? DAY : type === "TIMESTAMP_NS" ? 1n : 1000n;
  const isInstant = type === "TIMESTAMPTZ";
  const clock = dated(unit, isInstant ? zone : "");
  /** @param {string} text */
  const parse = (text) => floorDivide(parseMoment(text), unit);
  /** @param {bigint} tick */
  const print = (tick) => (isInstant ? `${printMoment(tick * unit)}+00:00` : clock.label(tick));
  return {
    ...clock,
    isNumeric: false,
    extent: { from: parse(min), to: parse(max) },
    sampled: (column) => column,
    read: parse,
    parse,
    print,
    literal: (tick) => `${type} '${print(tick)}'`,
    lengthLiteral: (ticks) => ticks + (unit === DAY ? "d" : unit === 1n ? "ns" : "us"),
  };
}

/** @type {(type: string, min: string, max: string, zone: string) => Axis} */
function numberAxis(type, min, max, zone) {
  const isWhole = isInteger(type);
  const largest = Math.max(Math.abs(+min), Math.abs(+max), 1);
  if (!isWhole && !(largest < 9e18)) {
    throw new Problem({ message: "the time column holds NaN or too large a number" });
  }
  const epoch = EPOCH_UNITS.find((unit) =>
    +min * Number(unit) >= EPOCH_NANOS.least && +max * Number(unit) <= EPOCH_NANOS.most);
  // Fractions are sampled as whole multiples of the finest power of ten that a double holds.
  const places = isWhole ? 0 : Math.max(Math.floor(Math.log10(4.5e15 / largest)), 0);
  const scale = 10n ** BigInt(places);
  /** @param {string} text */
  const parse = (text) => (isWhole ? BigInt(text) : BigInt(Math.round(+text * Number(scale))));
  /** @param {bigint} tick */
  const print = (tick) => String(isWhole ? tick : Number(tick) / Number(scale));
  /** @type {(text: string, outward: bigint) => bigint} Rounding must not cut off a row. */
  const end = (text, outward) => parse(text) + (+print(parse(text)) === +text ? 0n : outward);
  return {
    extent: { from: end(min, -1n), to: end(max, 1n) },
    sampled: (column) => (isWhole ? column : `CAST(${column}::DOUBLE * ${scale} AS BIGINT)`),
    read: BigInt,
    parse,
    print,
    literal: print,
    lengthLiteral: String,
    isDated: false,
    isNumeric: true,
    zone: "",
    label: print,
    length: (text) => ((isWhole ? /^\d+$/ : /^\d*\.?\d+$/).test(text) ? parse(text) : 0n),
    marks: ({ from, to }, count) =>
      multiples(from, to, roundStep((to - from) / BigInt(count)))
        .map((at) => ({ at, label: print(at) })),
    ...(epoch && dated(epoch / scale, zone)),
  };
}

/** @type {(type: string, min: string, max: string, zone: string) => Axis} */
export const axisOf = (type, min, max, zone) =>
  (isTime(type) ? timeAxis : numberAxis)(type, min, max, zone);

/** @type {(range: Range, tick: bigint) => number} 0 at its start, and 1 at its end. */
export const shareOf = ({ from, to }, tick) =>
  from === to ? 0.5 + Number(tick - from) : Number(tick - from) / Number(to - from);

/**
 * The part of a range between two shares of it, which may lie outside; moved to fit the extent.
 * @type {(range: Range, start: number, end: number, extent: Range) => Range}
 */
export function partOf(range, start, end, extent) {
  const span = range.to - range.from;
  const exact = Number(span) * (end - start);
  // Digits far finer than a pixel would only clutter the address.
  const grain = 10n ** BigInt(Math.max(Math.floor(Math.log10(exact / 2000)), 0));
  /** @param {bigint} ticks */
  const rounded = (ticks) => floorDivide(ticks + grain / 2n, grain) * grain;
  const wanted = Math.abs(end - start - 1) < 1e-9 ? span : rounded(BigInt(Math.round(exact))) || 1n;
  if (wanted >= extent.to - extent.from) return extent;
  let from = rounded(range.from + BigInt(Math.round(Number(span) * start)));
  if (from < extent.from) from = extent.from;
  if (from + wanted > extent.to) from = extent.to - wanted;
  return { from, to: from + wanted };
}

/** @type {(range: Range, tick: bigint) => Range} Moved as little as possible to hold the tick. */
export function holding({ from, to }, tick) {
  const shift = tick < from ? tick - from : tick > to ? tick - to : 0n;
  return { from: from + shift, to: to + shift };
}
