// Where an axis has its labels.
import {
  DAY, HOUR, MINUTE, SECOND, floorDivide, midnight, partsOf, printOffset, zoneTitle,
} from "./calendar.js";

/**
 * @typedef {object} Mark
 * @property {bigint} at
 * @property {string} label
 * @property {string} [context] The larger unit, such as an hour's day, where it changes.
 */

const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");
const CLOCK_STEPS = [
  ...[1n, 2n, 5n, 10n, 15n, 30n].map((count) => count * SECOND),
  ...[1n, 2n, 5n, 10n, 15n, 30n].map((count) => count * MINUTE),
  ...[1n, 2n, 3n, 6n, 12n].map((count) => count * HOUR),
  ...[1n, 2n, 7n, 14n].map((count) => count * DAY),
];

/** @param {bigint} least */
export function roundStep(least) {
  for (let power = 1n; ; power *= 10n) {
    for (const step of [power, 2n * power, 5n * power]) if (step >= least) return step;
  }
}

/** @type {(from: bigint, to: bigint, step: bigint) => bigint[]} */
export function multiples(from, to, step) {
  const found = [];
  for (let at = -floorDivide(-from, step) * step; at <= to; at += step) found.push(at);
  return found;
}

/** @type {(from: bigint, to: bigint, least: bigint) => Mark[]} */
function monthMarks(from, to, least) {
  const wanted = least / (30n * DAY) + 1n;
  const step = [1n, 2n, 3n, 6n].find((each) => each >= wanted) ??
    12n * roundStep((wanted + 11n) / 12n);
  const [first, last] = [from, to].map(partsOf).map((at) => BigInt(at.year * 12 + at.month - 1));
  return multiples(first, last, step).map((index) => {
    const year = Number(floorDivide(index, 12n));
    const month = Number(index) - 12 * year;
    return { at: midnight(year, month + 1, 1), label: month ? MONTHS[month] : String(year) };
  }).filter((mark) => mark.at >= from);
}

/** @type {(at: bigint, step: bigint) => [string, string]} A label, and what it is a part of. */
function clockLabel(at, step) {
  const { year, month, date, clock, fraction } = partsOf(at);
  if (step >= DAY) return [`${MONTHS[month - 1]} ${Number(date.slice(-2))}`, String(year)];
  if (step >= SECOND) return [step >= MINUTE ? clock.slice(0, 5) : clock, date];
  const digits = 10 - String(step).length;
  return [`:${clock.slice(6)}.${fraction.slice(0, digits)}`, `${date} ${clock.slice(0, 5)}`];
}

/**
 * Marks at round readings of a clock, between two instants.
 * @param {bigint} from
 * @param {bigint} to
 * @param {bigint} least Their distance.
 * @param {(instant: bigint) => bigint} offsetAt How far the clock is ahead of UTC.
 * @returns {Mark[]}
 */
export function calendarMarks(from, to, least, offsetAt) {
  const step = least <= SECOND / 2n ? roundStep(least) : CLOCK_STEPS.find((each) => each >= least);
  const first = offsetAt(from);
  const [start, end] = [from + first, to + offsetAt(to)];
  /** @param {bigint} wall */
  const instantOf = (wall) => wall - offsetAt(wall - offsetAt(wall - first));
  if (!step) {
    return monthMarks(start, end, least).map(({ at, label }) => ({ at: instantOf(at), label }));
  }

  // Short steps run evenly through a clock change. Longer ones keep to the clock, and so leave
  // out an hour that it skips.
  const walls = multiples(start, step <= HOUR ? to + first : end, step);
  let shown = { context: "", offset: first };
  return walls.flatMap((wall) => {
    const at = step <= HOUR ? wall - first : instantOf(wall);
    const offset = offsetAt(at);
    if (at < from || at > to || (step > HOUR && step < DAY && at + offset !== wall)) return [];
    const [label, context] = clockLabel(step < DAY ? at + offset : wall, step);
    const change = context !== shown.context ? context
      : offset !== shown.offset && step < DAY ? zoneTitle(printOffset(offset)) : "";
    shown = { context, offset };
    return { at, label, context: change };
  });
}

/** @type {(values: number[], step: number) => string[]} With every digit that the step has. */
export function valueLabels(values, step) {
  const largest = Math.max(...values.map(Math.abs), step);
  const [mantissa, exponent] = Number(step.toPrecision(6)).toExponential().split("e");
  const lastPlace = Number(exponent) - (mantissa.split(".")[1]?.length ?? 0);
  const digits = Number(largest.toExponential().split("e")[1]) - lastPlace + 1;
  const format = new Intl.NumberFormat("en-US", {
    notation: largest < 1e-4 ? "scientific"
      : largest >= 1e5 && digits <= 4 ? "compact" : "standard",
    maximumSignificantDigits: Math.min(digits, 17),
  });
  return values.map((value) => (Math.abs(value) > step / 2 ? format.format(value) : "0"));
}
