// The buttons above the chart, and what the page says about it.
import { NoAnswer, NothingToDraw } from "./api.js";
import { download, fillSelect, find, grouped, make, onClick, showError, since } from "./dom.js";
import { pictureOf } from "./chart/picture.js";
import { rowsQuery } from "./queries.js";

/** @typedef {import("./sample.js").Sample} Sample */

/** @type {Record<string, string | undefined>} */
const SPANS = {
  "1m": "minute", "5m": "5 minutes", "15m": "15 minutes", "1h": "hour", "6h": "6 hours",
  "1d": "day", "7d": "7 days", "30d": "30 days",
};

/** @param {import("./scene.js").Scene} scene */
function rangeText({ axis, range, span }) {
  if (span) return `Newest row: ${axis.label(axis.extent.to)}`;
  const [from, to] = [range.from, range.to].map(axis.label);
  const day = from.slice(0, from.indexOf(" ") + 1);
  return `${from} – ${to.startsWith(day) ? to.slice(day.length) : to}`;
}

export class Toolbar {
  #error = find("chart-error", HTMLElement);
  #note = find("chart-note", HTMLElement);
  #live = find("live", HTMLButtonElement);
  #span = find("span", HTMLSelectElement);

  /**
   * @param {import("./chart/chart.js").Chart} chart
   * @param {import("./loader.js").Loader} loader
   * @param {{follow: (span: string) => void, retry: () => void, edit: (sql: string) => void}} page
   */
  constructor(chart, loader, page) {
    this.chart = chart;
    onClick("back", chart.navigator.back);
    onClick("reset", chart.navigator.reset);
    onClick("earlier", () => chart.pan(-1));
    onClick("later", () => chart.pan(1));
    onClick("zoom-in", () => chart.zoom(0.5));
    onClick("zoom-out", () => chart.zoom(2));
    onClick("retry", page.retry);
    onClick("live", () => {
      if (this.#span.hidden) page.follow(this.#span.value || "15m");
      else if (chart.sample) chart.navigator.go(chart.range, false);
      else chart.navigator.reset();
    });
    this.#span.onchange = () => page.follow(this.#span.value);

    /** @type {(id: string, action: (drawn: Sample) => unknown) => void} It waits for a zoom. */
    const onExport = (id, action) => onClick(id, () => loader.settled()
      .then(() => chart.sample?.series.length && action(chart.sample))
      .catch((error) => showError(this.#error, error)));
    onExport("save-csv", async ({ scene, width }) =>
      download(await loader.api.csv(rowsQuery(scene, width)), `${scene.table || "result"}.csv`));
    onExport("save-png", async ({ scene }) =>
      download(await pictureOf(chart), `${scene.table || "result"}.png`));
    const sql = find("chart-query", HTMLTextAreaElement);
    onExport("chart-sql", ({ scene, width }) => {
      sql.value = rowsQuery(scene, width);
      find("chart-query-dialog", HTMLDialogElement).showModal();
    });
    onClick("edit-chart-query", () => {
      find("chart-query-dialog", HTMLDialogElement).close();
      page.edit(sql.value);
    });
  }

  /** @type {(view: import("./view.js").View, canGoBack: boolean) => void} */
  showView({ last }, canGoBack) {
    find("back", HTMLButtonElement).disabled = !canGoBack;
    this.#live.ariaPressed = String(last !== "");
    this.#span.hidden = !last;
    if (!last) return;
    fillSelect(this.#span, Object.keys(SPANS), last, (span) => `Last ${SPANS[span] ?? span}`);
  }

  /** @type {(found: Sample, start: number) => void} */
  showSample(found, start) {
    const { series, shown, total } = found;
    this.#say(series.length ? null : new NothingToDraw({
      message: "Nothing is chosen.", hint: "Tick at least one column and one partition.",
    }));
    this.#describe(found,
      series.length ? `${grouped(shown)} of ${grouped(total)} points in ${since(start)}` : "");
  }

  /** @param {unknown} error What is drawn stays while the server is away. */
  showFailure(error) {
    this.#say(error);
    if (!(error instanceof NoAnswer)) this.#describe(null, "");
  }

  /** @param {unknown} error */
  #say(error) {
    const isMild = error instanceof NothingToDraw;
    const isAway = error instanceof NoAnswer;
    this.#note.replaceChildren(
      ...(isMild ? [make("strong", "", error.message), make("p", "", error.hint)] : []));
    if (isAway) showError(this.#error, "The server does not answer. Trying again…");
    else showError(this.#error, isMild ? null : error);
    find("retry", HTMLElement).hidden = !error || isMild || isAway;
  }

  /** @type {(found: Sample | null, status: string) => void} */
  #describe(found, status) {
    find("range", HTMLElement).textContent = found ? rangeText(found.scene) : "";
    find("status", HTMLElement).textContent = status;
    // A screen reader would have no pause.
    find("status", HTMLElement).ariaLive = found?.scene.span ? "off" : "polite";
    this.#live.disabled = found !== null && !found.scene.axis.isDated && !found.scene.span;
    for (const id of ["save-csv", "save-png", "chart-sql"]) {
      find(id, HTMLButtonElement).disabled = !found?.series.length;
    }
    this.chart.show(found);
  }
}
