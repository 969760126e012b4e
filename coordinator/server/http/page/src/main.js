// Ties the parts together. Every change goes through the address, and the page follows that.
import { Api } from "./api.js";
import { Chart } from "./chart/chart.js";
import { Gestures } from "./chart/gestures.js";
import { Loader } from "./loader.js";
import { Login } from "./login.js";
import { Picker } from "./picker.js";
import { name } from "./queries.js";
import { SqlBox } from "./sql/sql_box.js";
import { RecentTexts } from "./sql/sql_history.js";
import { Toolbar } from "./toolbar.js";
import { NEW_AXIS, parseView, printView } from "./view.js";

// A move that goes on, such as a drag, waits this long for its next step.
const SETTLE_MS = 60;

let view = parseView("");
let timer = 0;
let sampledWidth = 0;

const api = new Api(location.href, new Login());
const charted = new RecentTexts("charted");
const picker = new Picker(change);
const chart = new Chart({
  go({ from, to }, continues) {
    const axis = chart.sample?.scene.axis;
    if (axis) change({ from: axis.print(from), to: axis.print(to), last: "" }, continues);
  },
  back: () => depth() > 0 && history.back(),
  reset() {
    loader.scenes.forget();
    change({ from: "", to: "", last: "" });
  },
});
const gestures = new Gestures(chart);
/** @type {Loader} */
const loader = new Loader(api, {
  width: () => (sampledWidth = chart.width),
  isHeld: () => document.hidden || gestures.isDragging,
  setBusy: (isBusy) => (chart.element.ariaBusy = String(isBusy)),
  offer(menu) {
    picker.show(menu, view);
    document.title = menu.table ? `${menu.table} · Tercet` : "Tercet";
    sqlBox.suggest(
      menu.table ? `SELECT * FROM ${name(menu.table)} LIMIT 100` : view.query || "SHOW TABLES");
  },
  draw: (found, start) => toolbar.showSample(found, start),
  fail: (error) => toolbar.showFailure(error),
});
const sqlBox = new SqlBox(api, {
  onRun: reload,
  onChart(query) {
    charted.add(query);
    change({ ...NEW_AXIS, table: "", query });
    chart.element.focus();
  },
});
const toolbar = new Toolbar(chart, loader, {
  follow: (last) => change({ from: "", to: "", last }),
  retry: reload,
  edit: (sql) => sqlBox.write(sql),
});

/** @returns {number} The steps that Back can take without leaving the page. */
function depth() {
  return history.state?.depth ?? 0;
}

function refresh() {
  clearTimeout(timer);
  toolbar.showView(view, depth() > 0);
  loader.load(view);
}

function reload() {
  loader.scenes.forget();
  refresh();
}

function refreshSoon() {
  clearTimeout(timer);
  loader.abandon();
  timer = setTimeout(() => {
    history.replaceState(history.state, "", printView(view));
    refresh();
  }, SETTLE_MS);
}

/** @type {(changes: Partial<import("./view.js").View>, continues?: boolean) => void} */
function change(changes, continues = false) {
  const before = printView(view);
  view = { ...view, table: view.query ? "" : view.table || picker.table, ...changes };
  if (continues) return refreshSoon();
  if (printView(view) !== before) history.pushState({ depth: depth() + 1 }, "", printView(view));
  refresh();
}

function followAddress() {
  view = parseView(location.hash);
  // Anyone can send a link, so a query that this tab has not charted waits for the user.
  if (view.query && !charted.entries.includes(view.query)) {
    sqlBox.propose(view.query);
    view = parseView("");
  }
  refresh();
}

addEventListener("popstate", followAddress);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  picker.listPartitions();
  chart.redraw();
});
new ResizeObserver(() => {
  chart.redraw();
  if (sampledWidth && chart.width !== sampledWidth) refreshSoon();
}).observe(chart.element);

followAddress();
