// The SQL box. Only Run sends what was typed, and only once; all else that it offers is read-only.
import { Problem } from "../api.js";
import { counted, download, find, onClick, showError, since } from "../dom.js";
import { SqlHistory } from "./sql_history.js";
import { itemsOf, summaryOf, tableOf } from "./sql_result.js";

/** @typedef {import("../api.js").Outcome} Outcome */
/** @typedef {{id: string, request: AbortController, isCancelled: boolean}} Run */

const MOST_ROWS = 1000;
// A request to cancel can overtake the run, so it is repeated. In the end the connection is closed.
const CANCEL_PAUSE_MS = 250;
const CANCEL_ATTEMPTS = 20;

/** @type {(run: Run, outcomes?: Outcome[]) => string} */
function failureText({ isCancelled }, outcomes) {
  if (!outcomes) return "The outcome is not known: the statements may have taken effect";
  const word = isCancelled ? "Cancelled" : "Failed";
  return outcomes.length ? `${word} after ${counted(outcomes.length, "statement")}` : word;
}

export class SqlBox {
  #text = find("sql", HTMLTextAreaElement);
  #error = find("sql-error", HTMLElement);
  #status = find("sql-status", HTMLElement);
  #history = new SqlHistory((sql) => this.write(sql));
  /** @type {Run | null} */
  #running = null;
  /** The last statement, if it was a query, and the SETs before it. */
  #repeatable = { query: "", settings: [""] };

  /**
   * @param {import("../api.js").Api} api
   * @param {{onRun: () => void, onChart: (query: string) => void}} listener The first is called
   *   after a run, since tables may have changed.
   */
  constructor(api, listener) {
    this.api = api;
    this.listener = listener;
    // A short run is over before the second click of a double click.
    find("run", HTMLElement).addEventListener("click", ({ detail }) => detail < 2 && this.#run());
    onClick("cancel", () => this.#cancel());
    onClick("chart-result", () => {
      find("sql-result", HTMLElement).replaceChildren(); // the chart needs the room
      listener.onChart(this.#repeatable.query);
    });
    onClick("save-result", () => {
      const { settings, query } = this.#repeatable;
      api.csv([...settings, query].join(";\n")).then(
        (rows) => download(rows, "result.csv"), (error) => showError(this.#error, error));
    });
    onClick("close-result", () => {
      this.#show("", []);
      this.#text.focus();
    });
    onClick("enlarge", () => {
      const card = find("sql-card", HTMLElement);
      find("enlarge", HTMLElement).ariaPressed = String(card.classList.toggle("large"));
      card.scrollIntoView({ block: "nearest" });
    });
    this.#text.addEventListener("input", () => this.#fit());
    this.#text.addEventListener("keydown", ({ key, ctrlKey, metaKey, repeat }) => {
      if (key === "Enter" && (ctrlKey || metaKey) && !repeat) this.#run();
    });
    addEventListener("keydown", ({ key }) => key === "Escape" && this.#cancel());
  }

  /** @param {string} sql What an empty box runs. */
  suggest(sql) {
    this.#text.placeholder = sql;
  }

  /** @param {string} sql What the box held goes into the history. */
  write(sql) {
    this.#history.add(this.#text.value);
    this.#text.value = sql;
    this.#fit();
    this.#text.focus();
  }

  /** @param {string} sql */
  propose(sql) {
    this.write(sql);
    if (!this.#running) this.#show("This query came with the address. Run it, then Chart.", []);
  }

  /** Makes room for the text, but leaves a box that the user has made taller. */
  #fit() {
    const { scrollHeight, clientHeight, offsetHeight, style } = this.#text;
    const wanted = Math.min(scrollHeight + offsetHeight - clientHeight, innerHeight / 3);
    if (wanted > offsetHeight) style.height = `${wanted}px`;
  }

  /** @type {(status: string, outcomes: Outcome[], result?: import("../api.js").Result) => void} */
  #show(status, outcomes, result) {
    const last = outcomes.at(-1);
    const query = result && last?.is_query ? last.sql : "";
    const settings = outcomes.filter(({ command }) => command === "SET").map(({ sql }) => sql);
    this.#repeatable = { query, settings };
    this.#status.textContent = status;
    showError(this.#error);
    const isPlain = result && outcomes.length === 1 && !last?.command.match(/INSERT|UPDATE|DELETE/);
    find("sql-outcomes", HTMLElement).replaceChildren(...(isPlain ? [] : itemsOf(outcomes)));
    find("sql-result", HTMLElement).replaceChildren(...(result ? [tableOf(result)] : []));
    find("save-result", HTMLElement).hidden = !query;
    Object.assign(find("chart-result", HTMLButtonElement), {
      hidden: !query,
      disabled: settings.length > 0,
      title: settings.length ? "A chart cannot keep what SET has changed" : "Draw all of its rows",
    });
  }

  /** @param {Run | null} run */
  #setRunning(run) {
    this.#running = run;
    find("run", HTMLElement).ariaDisabled = String(run !== null); // so it keeps the focus
    find("cancel", HTMLElement).hidden = run === null;
    find("close-result", HTMLElement).hidden = run !== null;
  }

  async #run() {
    if (this.#running) return;
    const id = `explorer-${crypto.getRandomValues(new BigUint64Array(1))[0]}`;
    const run = { id, request: new AbortController(), isCancelled: false };
    const sql = (this.#text.value ||= this.#text.placeholder);
    const start = performance.now();
    this.#history.add(sql);
    this.#setRunning(run);
    this.#show("Running…", []);
    try {
      const { results, outcomes = [] } = await this.api.run(sql, id, MOST_ROWS, run.request.signal);
      this.#show(`${summaryOf(results.at(-1))} in ${since(start)}`, outcomes, results.at(-1));
    } catch (error) {
      const outcomes = error instanceof Problem ? error.outcomes : undefined;
      this.#show(failureText(run, outcomes), outcomes ?? []);
      if (!run.isCancelled) showError(this.#error, error);
    }
    this.#setRunning(null);
    this.listener.onRun();
  }

  async #cancel() {
    const run = this.#running;
    if (!run || run.isCancelled) return;
    run.isCancelled = true;
    this.#status.textContent = "Cancelling…";
    try {
      for (let left = CANCEL_ATTEMPTS; left > 0 && this.#running === run; left--) {
        await this.api.cancel(run.id);
        await new Promise((resolve) => setTimeout(resolve, CANCEL_PAUSE_MS));
      }
    } catch {
      // The server is full or gone.
    }
    run.request.abort();
  }
}
