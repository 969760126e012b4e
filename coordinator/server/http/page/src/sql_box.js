// The SQL box, and the table of its result.
import { cellText, isNumber } from "./api.js";
import { download, find, grouped, make, onClick, showError, since } from "./dom.js";

const MOST_ROWS = 1000;
const LONGEST_CELL = 500;

/** @param {import("./api.js").Result} result */
function tableOf({ columns, rows }) {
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

/** @param {import("./api.js").Result} [result] */
function summaryOf(result) {
  if (!result) return "Done";
  const all = `${grouped(result.row_count)} row${result.row_count === 1 ? "" : "s"}`;
  return result.rows.length < result.row_count ? `The first ${grouped(MOST_ROWS)} of ${all}` : all;
}

export class SqlBox {
  #text = find("sql", HTMLTextAreaElement);
  #button = find("run", HTMLButtonElement);
  #save = find("save-result", HTMLButtonElement);
  #error = find("sql-error", HTMLElement);
  #result = find("sql-result", HTMLElement);
  #status = find("sql-status", HTMLElement);
  /** @type {AbortController | null} */
  #running = null;
  #lastRun = "";

  /**
   * @param {import("./api.js").Api} api
   * @param {() => void} onRun Called afterwards, since tables may have changed.
   */
  constructor(api, onRun) {
    this.api = api;
    this.onRun = onRun;
    onClick("run", () => (this.#running ? this.#running.abort() : this.#run()));
    onClick("save-result", () => api.csv(this.#lastRun).then(
      (rows) => download(rows, "result.csv"), (error) => showError(this.#error, error)));
    onClick("close-result", () => {
      this.#show([]);
      this.#status.textContent = "";
      this.#text.focus();
    });
    this.#text.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !this.#running) this.#run();
      if (event.key === "Escape") this.#running?.abort();
    });
  }

  /** @param {string} sql What an empty box runs. */
  suggest(sql) {
    this.#text.placeholder = sql;
  }

  /** @param {string} sql */
  write(sql) {
    this.#text.value = sql;
    this.#text.rows = Math.max(sql.split("\n").length + 1, this.#text.rows);
    this.#text.focus();
  }

  /** @param {import("./api.js").Result[]} results */
  #show(results) {
    this.#result.replaceChildren(...results.slice(-1).map(tableOf));
    this.#result.hidden = find("close-result", HTMLElement).hidden = results.length === 0;
    this.#save.hidden = results.length !== 1;
  }

  async #run() {
    const { signal } = (this.#running = new AbortController());
    const start = performance.now();
    this.#lastRun = this.#text.value ||= this.#text.placeholder;
    this.#button.textContent = "Cancel";
    this.#status.textContent = "Running…";
    /** @type {import("./api.js").Result[]} */
    let results = [];
    try {
      ({ results } = await this.api.query(this.#lastRun, signal, MOST_ROWS));
      this.#status.textContent = `${summaryOf(results.at(-1))} in ${since(start)}`;
      showError(this.#error);
    } catch (error) {
      this.#status.textContent = signal.aborted ? "Cancelled" : "";
      showError(this.#error, signal.aborted ? null : error);
    }
    this.#show(results);
    this.#button.textContent = "Run";
    this.#running = null;
    this.onRun();
  }
}
