// The HTTP API, as docs/reference/http.md describes it.

/** @typedef {string | number | boolean | null | unknown[]} Cell */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{columns: Column[], rows: Cell[][], row_count: number}} Result */
/**
 * @typedef {object} Outcome Of a statement that succeeded.
 * @property {string} sql
 * @property {string} command
 * @property {number} [row_count]
 * @property {boolean} is_query
 * @property {boolean} in_transaction
 */
/** @typedef {{results: Result[], time_zone: string, outcomes?: Outcome[]}} Answer */
/** @typedef {{header: () => string, renew: (refused: string) => Promise<void>}} Credentials */

/** An error to show to the user. */
export class Problem extends Error {
  /**
   * @param {{message: string, place?: string, hint?: string}} error
   * @param {Outcome[]} [outcomes] Of the statements before it, if they are known.
   */
  constructor({ message, place = "", hint = "" }, outcomes) {
    super(message);
    this.place = place;
    this.hint = hint;
    this.outcomes = outcomes;
  }
}

/** No whole answer came, so it is not known what the server did. */
export class NoAnswer extends Problem {}

/** Nothing is wrong, but there is nothing to draw. */
export class NothingToDraw extends Problem {}

export class Api {
  /**
   * @param {string} base The server's address.
   * @param {Credentials} [credentials]
   */
  constructor(base, credentials) {
    this.base = base;
    this.credentials = credentials;
  }

  /**
   * Aborting closes the connection, which cancels the statement.
   * @template T
   * @param {string} sql
   * @param {Record<string, string>} parameters
   * @param {AbortSignal | undefined} signal
   * @param {(response: Response) => Promise<T>} read
   * @returns {Promise<T>}
   */
  async #post(sql, parameters, signal, read) {
    const url = new URL(`v1/query?${new URLSearchParams(parameters)}`, this.base);
    const header = this.credentials?.header() ?? "";
    /** @type {HeadersInit} */
    const headers = header ? { Authorization: header } : {};
    try {
      const response = await fetch(url, { method: "POST", body: sql, headers, signal });
      if (response.ok) return await read(response);
      if (response.status !== 401 || !this.credentials) {
        const { error, outcomes } = await response.json();
        throw new Problem(error, outcomes);
      }
    } catch (error) {
      if (error instanceof Problem || signal?.aborted) throw error;
      throw new NoAnswer({
        message: "the server did not give a whole answer",
        hint: "it may have stopped, or a statement failed after a large result",
      });
    }
    await this.credentials.renew(header);
    return this.#post(sql, parameters, signal, read);
  }

  /**
   * The server refuses any write in it, so it is safe to repeat.
   * @type {(sql: string, signal?: AbortSignal) => Promise<Answer>}
   */
  query(sql, signal) {
    return this.#post(sql, { read_only: "true" }, signal, (response) => response.json());
  }

  /** @param {string} sql As safe to repeat as a query. */
  csv(sql) {
    const parameters = { read_only: "true", format: "csv", spreadsheet: "true" };
    return this.#post(sql, parameters, undefined, (response) => response.blob());
  }

  /**
   * The only request that may write.
   * @param {string} sql
   * @param {string} id By which to cancel it: letters, digits and hyphens.
   * @param {number} maxRows Of each result.
   * @param {AbortSignal} signal
   * @returns {Promise<Answer>}
   */
  run(sql, id, maxRows, signal) {
    const parameters = { outcomes: "true", application_name: id, max_rows: String(maxRows) };
    return this.#post(sql, parameters, signal, (response) => response.json());
  }

  /** @param {string} id Unlike an aborted run, a cancelled one still tells what it did. */
  cancel(id) {
    return this.query(
      `SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = '${id}'`);
  }
}

/** @param {string} type */
export const isInteger = (type) => /^(TINYINT|SMALLINT|INTEGER|BIGINT)$/.test(type);
/** @param {string} type */
export const isNumber = (type) =>
  isInteger(type) || /^(LARGEINT|REAL|DOUBLE|DECIMAL\([\d,]+\))$/.test(type);
/** @param {string} type */
export const isTime = (type) => /^(DATE|TIMESTAMP(TZ|_NS)?)$/.test(type);

/** @param {Cell} cell */
export function cellText(cell) {
  if (cell === null) return "NULL";
  if (Array.isArray(cell)) return JSON.stringify(cell);
  return Object.is(cell, -0) ? "-0" : String(cell);
}
