// What the SQL box has held. It is kept for this tab, and without any password.
import { find } from "../dom.js";

const MOST_ENTRIES = 50;
const LONGEST_KEPT = 20_000;
const LONGEST_TITLE = 100;

/** @param {string} sql */
export function excerptOf(sql) {
  const line = sql.trim().replace(/\s+/g, " ");
  return line.length > LONGEST_TITLE ? `${line.slice(0, LONGEST_TITLE)}…` : line;
}

/** Texts, the newest first, which outlast a reload. */
export class RecentTexts {
  /** @param {string} key */
  constructor(key) {
    this.key = key;
    /** @type {string[]} */
    this.entries = JSON.parse(sessionStorage.getItem(key) ?? "[]");
  }

  /** @param {string} text */
  add(text) {
    this.entries = [text, ...this.entries.filter((each) => each !== text)].slice(0, MOST_ENTRIES);
    sessionStorage.setItem(this.key, JSON.stringify(
      this.entries.filter((each) => each.length <= LONGEST_KEPT && !/\bpassword\b/i.test(each))));
  }
}

export class SqlHistory {
  #select = find("history", HTMLSelectElement);
  #texts = new RecentTexts("history");

  /** @param {(sql: string) => void} onChoice */
  constructor(onChoice) {
    this.#select.onchange = () => {
      const sql = this.#select.value;
      this.#select.selectedIndex = 0;
      onChoice(sql);
    };
    this.#list();
  }

  /** @param {string} sql */
  add(sql) {
    if (sql.trim()) this.#texts.add(sql);
    this.#list();
  }

  #list() {
    const { entries } = this.#texts;
    this.#select.replaceChildren(Object.assign(new Option("History", ""), { hidden: true }),
      ...entries.map((sql) => new Option(excerptOf(sql), sql)));
    this.#select.selectedIndex = 0;
    this.#select.disabled = entries.length === 0;
  }
}
