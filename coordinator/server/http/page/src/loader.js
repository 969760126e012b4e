// Fetches the points of a view. It goes on doing so while the view is live, and tries again while
// the server does not answer. A new view cancels the queries of the one before.
import { NoAnswer } from "./api.js";
import { sample } from "./sample.js";
import { Scenes } from "./scene.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./sample.js").Sample} Sample */
/**
 * @typedef {object} Display
 * @property {() => number} width
 * @property {() => boolean} isHeld Whether a live view must stand still for now.
 * @property {(isBusy: boolean) => void} setBusy
 * @property {(menu: import("./scene.js").Menu) => void} offer
 * @property {(found: Sample, start: number) => void} draw
 * @property {(error: unknown) => void} fail
 */

// The least pause between repeats. After a slow answer it is as long as that took.
const PAUSE_MS = 1000;

export class Loader {
  #request = new AbortController();
  #timer = 0;
  /** @type {(() => void)[] | null} Null while what is drawn belongs to the view. */
  #waiting = null;

  /**
   * @param {import("./api.js").Api} api
   * @param {Display} display
   */
  constructor(api, display) {
    this.api = api;
    this.display = display;
    this.scenes = new Scenes(api);
  }

  /** @returns {Promise<void>} Once what is drawn belongs to the view. */
  settled() {
    return new Promise((resolve) => (this.#waiting ? this.#waiting.push(resolve) : resolve()));
  }

  /** Whatever is on its way is stale. A load must follow. */
  abandon() {
    clearTimeout(this.#timer);
    this.#request.abort();
    this.#waiting ??= [];
    this.display.setBusy(true);
  }

  /** @param {View} view */
  load(view) {
    this.abandon();
    this.#request = new AbortController();
    if (view.last) this.scenes.forget();
    this.#attempt(view, this.#request.signal);
  }

  /** @type {(view: View, signal: AbortSignal, isRetry?: boolean) => Promise<void>} */
  async #fetch(view, signal, isRetry = false) {
    const menu = Scenes.emptyMenu();
    const scene = await this.scenes.resolve(view, menu, signal).catch((error) => {
      if (!signal.aborted && !(error instanceof NoAnswer)) this.display.offer(menu);
      throw error;
    });
    signal.throwIfAborted();
    this.display.offer(menu);
    const start = performance.now();
    const found = await sample(this.api, scene, this.display.width(), signal);
    signal.throwIfAborted();
    if (!found.hasNewPartition || isRetry) return this.display.draw(found, start);
    this.scenes.forget();
    return this.#fetch(view, signal, true);
  }

  /** @type {(view: View, signal: AbortSignal) => Promise<void>} */
  async #attempt(view, signal) {
    const start = performance.now();
    let repeats = view.last !== "";
    try {
      await this.#fetch(view, signal);
    } catch (error) {
      if (signal.aborted) return;
      repeats ||= error instanceof NoAnswer;
      this.display.fail(error);
    }
    this.display.setBusy(false);
    for (const resolve of this.#waiting ?? []) resolve();
    this.#waiting = null;
    if (repeats) this.#repeat(view, signal, Math.max(performance.now() - start, PAUSE_MS));
  }

  /** @type {(view: View, signal: AbortSignal, pause: number) => void} */
  #repeat(view, signal, pause) {
    this.#timer = setTimeout(() => {
      if (this.display.isHeld()) return this.#repeat(view, signal, PAUSE_MS);
      this.scenes.forget();
      this.#attempt(view, signal);
    }, pause);
  }
}
