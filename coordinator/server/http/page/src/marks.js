// Where an axis has its labels.
import { DAY, HOUR, MINUTE, SECOND, floorDivide, midnight, partsOf } from "./calendar.js";

/** @typedef {{at: bigint, label: string}} Mark */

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

/** @type {(from: bigint, to: bigint, least: bigint) => Mark[]} At least that far apart. */
export function calendarMarks(from, to, least) {
  const step = least <= SECOND / 2n ? roundStep(least) : CLOCK_STEPS.find((each) => each >= least);
  if (!step) return monthMarks(from, to, least);
  let shown = "";
  return multiples(from, to, step).map((at) => {
    const [detail, context] = clockLabel(at, step);
    const label = context === shown ? detail : `${detail}\n${context}`;
    shown = context;
    return { at, label };
  });
}
