// Asks for the server's token, or for a user's name and password, and keeps it for this tab.
import { find } from "./dom.js";

const KEY = "authorization";

/** @type {(name: string, secret: string) => string} Unlike Bearer, it carries any character. */
const basic = (name, secret) =>
  `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${name}:${secret}`)))}`;

export class Login {
  #dialog = find("login", HTMLDialogElement);
  #user = find("user", HTMLInputElement);
  #secret = find("token", HTMLInputElement);
  /** @type {Promise<void> | null} */
  #asking = null;

  header() {
    return sessionStorage.getItem(KEY) ?? "";
  }

  /** @param {string} refused The header that the server did not accept. */
  async renew(refused) {
    if (refused === this.header()) await (this.#asking ??= this.#ask(refused !== ""));
  }

  /** @param {boolean} wasWrong */
  async #ask(wasWrong) {
    const error = find("login-error", HTMLElement);
    error.hidden = !wasWrong;
    error.textContent = `The ${this.#user.value ? "name or the password" : "token"} is wrong.`;
    this.#dialog.showModal();
    this.#secret.select();
    await new Promise((resolve) => this.#dialog.addEventListener("close", resolve, { once: true }));
    const secret = this.#secret.value;
    sessionStorage.setItem(KEY, secret && basic(this.#user.value.trim(), secret));
    this.#asking = null;
  }
}
