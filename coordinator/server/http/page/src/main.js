// Ties the parts together. Every change goes through the address, and the page follows that.
import { Api } from "./api.js";
import { Chart } from "./chart.js";
import { download, find, grouped, onClick, showError, since } from "./dom.js";
import { Picker } from "./picker.js";
import { pictureOf } from "./picture.js";
import { name, rowsQuery } from "./queries.js";
import { sample } from "./sample.js";
import { Scenes } from "./scene.js";
import { SqlBox } from "./sql_box.js";
import { parseView, printView } from "./view.js";

// A move that goes on, such as a drag, waits this long for its next step.
const SETTLE_MS = 60;

/** @returns {Promise<void>} */
function askForToken() {
  const dialog = find("login", HTMLDialogElement);
  if (!dialog.open) dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    const field = find("token", HTMLInputElement);
    sessionStorage.setItem("token", field.validity.valid ? field.value : "");
    resolve();
  }, { once: true }));
}

const api = new Api(location.href, {
  current: () => sessionStorage.getItem("token") ?? "",
  renew: askForToken,
});
const scenes = new Scenes(api);
const picker = new Picker(change);
const sqlBox = new SqlBox(api, () => {
  scenes.forget();
  refresh();
});
const chart = new Chart(find("chart", HTMLElement), find("readout", HTMLElement), {
  go({ from, to }, continues) {
    if (scene) change({ from: scene.axis.print(from), to: scene.axis.print(to) }, continues);
  },
  back: () => depth() > 0 && history.back(),
  reset() {
    scenes.forget();
    change({ from: "", to: "" });
  },
});
const errorBox = find("chart-error", HTMLElement);

let view = parseView(location.hash);
/** @type {import("./scene.js").Scene | null} The one that is drawn. */
let scene = null;
let request = new AbortController();
let timer = 0;
let sampledWidth = 0;

/** @returns {number} The steps that Back can take without leaving the page. */
function depth() {
  return history.state?.depth ?? 0;
}

/** Whatever is on its way is stale. */
function abandon() {
  clearTimeout(timer);
  request.abort();
  chart.element.setAttribute("aria-busy", "true");
}

function refreshSoon() {
  abandon();
  timer = setTimeout(() => {
    history.replaceState(history.state, "", printView(view));
    refresh();
  }, SETTLE_MS);
}

/** @type {(changes: Partial<import("./view.js").View>, continues?: boolean) => void} */
function change(changes, continues = false) {
  const before = printView(view);
  view = { ...view, table: view.table || (scene?.table ?? ""), ...changes };
  if (continues) return refreshSoon();
  if (printView(view) !== before) history.pushState({ depth: depth() + 1 }, "", printView(view));
  refresh();
}

/** @param {import("./scene.js").Scene} drawn */
function rangeText({ axis, range }) {
  const [from, to] = [range.from, range.to].map(axis.label);
  const day = from.slice(0, from.indexOf(" ") + 1);
  return `${from} – ${to.startsWith(day) ? to.slice(day.length) : to}`;
}

/** @type {(found: import("./sample.js").Sample | null, start: number) => void} */
function present(found, start) {
  scene = found?.scene ?? null;
  const status = !found ? ""
    : found.series.length === 0 ? "Nothing is chosen"
      : `${grouped(found.shown)} of ${grouped(found.total)} points in ${since(start)}`;
  const range = find("range", HTMLElement);
  range.textContent = range.title = scene ? rangeText(scene) : "";
  find("status", HTMLElement).textContent = status;
  for (const id of ["save-csv", "save-png", "chart-sql"]) {
    find(id, HTMLButtonElement).disabled = !found?.series.length;
  }
  chart.show(found);
}

async function refresh() {
  abandon();
  const { signal } = (request = new AbortController());
  const menu = Scenes.emptyMenu();
  find("back", HTMLButtonElement).disabled = depth() === 0;
  try {
    const next = await scenes.resolve(view, menu, signal);
    signal.throwIfAborted();
    picker.show(menu, view);
    const start = performance.now();
    const found = await sample(api, next, (sampledWidth = chart.width), signal);
    signal.throwIfAborted();
    showError(errorBox);
    present(found, start);
  } catch (error) {
    if (signal.aborted) return;
    picker.show(menu, view);
    showError(errorBox, error);
    present(null, 0);
  }
  document.title = menu.table ? `${menu.table} · Tercet` : "Tercet";
  sqlBox.suggest(menu.table ? `SELECT * FROM ${name(menu.table)} LIMIT 100` : "SHOW TABLES");
  chart.element.setAttribute("aria-busy", "false");
}

/** @type {(content: Promise<Blob>, extension: string) => void} */
function save(content, extension) {
  const file = `${scene?.table}.${extension}`;
  content.then((blob) => download(blob, file), (error) => showError(errorBox, error));
}

onClick("back", chart.navigator.back);
onClick("reset", chart.navigator.reset);
onClick("earlier", () => chart.pan(-1));
onClick("later", () => chart.pan(1));
onClick("zoom-in", () => chart.zoom(0.5));
onClick("zoom-out", () => chart.zoom(2));
onClick("save-csv", () => scene && save(api.csv(rowsQuery(scene, chart.width)), "csv"));
onClick("save-png", () => save(pictureOf(chart.panels), "png"));
onClick("chart-sql", () => scene && sqlBox.write(rowsQuery(scene, chart.width)));

addEventListener("popstate", () => {
  view = parseView(location.hash);
  refresh();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  picker.listPartitions();
  chart.redraw();
});
new ResizeObserver(() => {
  chart.redraw();
  if (sampledWidth && chart.width !== sampledWidth) refreshSoon();
}).observe(chart.element);

refresh();
