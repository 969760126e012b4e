// Clock readings as BigInt nanoseconds since 1970, since a Date stops at milliseconds.

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
export const MINUTE = 60n * SECOND;
export const HOUR = 60n * MINUTE;
export const DAY = 24n * HOUR;

/** @type {[RegExp, bigint][]} */
const UNITS = [
  [/^(ns|nanos(ec(ond)?s?)?)$/, 1n],
  [/^([uµ]s|micros(ec(ond)?s?)?)$/, 1000n],
  [/^(ms|millis(ec(ond)?s?)?)$/, MILLISECOND],
  [/^s(ec(ond)?s?)?$/, SECOND],
  [/^m(in(ute)?s?)?$/, MINUTE],
  [/^h((ou)?rs?)?$/, HOUR],
  [/^d(ays?)?$/, DAY],
  [/^w((ee)?ks?)?$/, 7n * DAY],
];
const MOMENT = /^(-?\d+)-(\d\d)-(\d\d)(?:[ T](\d\d):(\d\d)(?::(\d\d)(?:\.(\d{1,9}))?)?)?(.*)$/;

/** @type {(a: bigint, b: bigint) => bigint} */
export const floorDivide = (a, b) => a / b - (a % b < 0n ? 1n : 0n);

/** @type {(number: number | bigint, width?: number) => string} */
const pad = (number, width = 2) => String(number).padStart(width, "0");

/** @type {(year: number, month: number, day: number) => bigint} */
export const midnight = (year, month, day) =>
  BigInt(new Date(0).setUTCFullYear(year, month - 1, day)) * MILLISECOND;

/** @param {string} text Such as +05:30, or empty. */
function parseOffset(text) {
  const [hours = 0, minutes = 0, seconds = 0] = (text.match(/\d\d/g) ?? []).map(Number);
  return BigInt(hours * 3600 + minutes * 60 + seconds) * (text.includes("-") ? -SECOND : SECOND);
}

/** @param {string} text As the server prints a date or a timestamp. */
export function parseMoment(text) {
  const match = MOMENT.exec(text);
  if (!match) throw new RangeError(`"${text}" is not a time`);
  const [, year, month, day, hour = 0, minute = 0, second = 0, fraction = "", offset] = match;
  return midnight(+year, +month, +day) + BigInt(+hour * 3600 + +minute * 60 + +second) * SECOND +
    BigInt(fraction.padEnd(9, "0")) - parseOffset(offset);
}

/** @param {bigint} nanos */
export function partsOf(nanos) {
  const seconds = floorDivide(nanos, SECOND);
  const at = new Date(Number(seconds) * 1000);
  const [year, month] = [at.getUTCFullYear(), at.getUTCMonth() + 1];
  return {
    year,
    month,
    date: `${year < 0 ? "-" : ""}${pad(Math.abs(year), 4)}-${pad(month)}-${pad(at.getUTCDate())}`,
    clock: `${pad(at.getUTCHours())}:${pad(at.getUTCMinutes())}:${pad(at.getUTCSeconds())}`,
    fraction: pad(nanos - seconds * SECOND, 9),
  };
}

/** @param {bigint} nanos */
export function printMoment(nanos) {
  const { date, clock, fraction } = partsOf(nanos);
  return `${date} ${clock}${`.${fraction}`.replace(/\.?0*$/, "")}`;
}

/** @param {bigint} offset */
export const printOffset = (offset) =>
  (offset < 0n ? "-" : "+") + partsOf(offset < 0n ? -offset : offset).clock.replace(/:00$/, "");

/**
 * @param {string} zone A name, or an offset.
 * @returns {(instant: bigint) => bigint} How far its clocks are ahead of UTC.
 */
export function offsetsOf(zone) {
  if (/^(UTC|GMT)?([+-]|$)/.test(zone)) return () => parseOffset(zone);
  const format = new Intl.DateTimeFormat("en", { timeZone: zone, timeZoneName: "longOffset" });
  return (instant) =>
    parseOffset(format.format(Number(floorDivide(instant, MILLISECOND))).split("GMT")[1]);
}

/** @param {string} zone Whether this browser knows its clocks. */
export function isZone(zone) {
  try {
    offsetsOf(zone);
    return zone !== "";
  } catch {
    return false;
  }
}

/** @param {string} zone */
export const zoneTitle = (zone) => zone.replace(/^(?=[+-])/, "UTC");

/** @param {string} text Such as 10m, 1h30m or 1.5 hours. Anything else gives 0. */
export function parseDuration(text) {
  let nanos = 0n;
  const rest = text.toLowerCase().replace(/(\d*)\.?(\d*)(?<=\d)\s*([a-zµ]+)/g,
    (term, whole, part, word) => {
      const unit = UNITS.find(([spelling]) => spelling.test(word))?.[1];
      if (unit) nanos += BigInt(whole + part) * unit / 10n ** BigInt(part.length);
      return unit ? "" : term;
    });
  return rest.trim() ? 0n : nanos;
}
