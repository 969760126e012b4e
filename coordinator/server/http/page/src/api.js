// The HTTP API, as docs/http.md describes it.

/** @typedef {string | number | boolean | null | unknown[]} Cell */
/** @typedef {{name: string, type: string}} Column */
/** @typedef {{columns: Column[], rows: Cell[][], row_count: number}} Result */
/** @typedef {{results: Result[], time_zone: string}} Answer */

/** An error to show to the user. */
export class Problem extends Error {
  /** @param {{message: string, place?: string, hint?: string}} error */
  constructor({ message, place = "", hint = "" }) {
    super(message);
    this.place = place;
    this.hint = hint;
  }
}

export class Api {
  /**
   * @param {string} base The server's address.
   * @param {{current: () => string, renew: () => Promise<void>}} [token]
   */
  constructor(base, token) {
    this.base = base;
    this.token = token;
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
    const token = this.token?.current();
    /** @type {HeadersInit} */
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    try {
      const response = await fetch(url, { method: "POST", body: sql, headers, signal });
      if (response.ok) return await read(response);
      if (response.status !== 401 || !this.token) throw new Problem((await response.json()).error);
    } catch (error) {
      if (error instanceof Problem || signal?.aborted) throw error;
      throw new Problem({
        message: "the server did not give a whole answer",
        hint: "it may have stopped, or a statement failed after a large result",
      });
    }
    await this.token.renew();
    return this.#post(sql, parameters, signal, read);
  }

  /**
   * @param {string} sql
   * @param {AbortSignal} [signal]
   * @param {number} [maxRows] Of each result.
   * @returns {Promise<Answer>}
   */
  query(sql, signal, maxRows) {
    return this.#post(sql, maxRows ? { max_rows: String(maxRows) } : {}, signal, (r) => r.json());
  }

  /** @param {string} sql */
  csv(sql) {
    return this.#post(sql, { format: "csv", spreadsheet: "true" }, undefined, (r) => r.blob());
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
