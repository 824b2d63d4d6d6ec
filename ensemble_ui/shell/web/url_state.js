// The address bar, which holds the view. Each gesture adds one entry to the history.

const POSITION_KEYS = ["round", "phase", "point", "show"];
const DEBOUNCE_MS = 120;
// Safari throws after 100 history writes in 30 s. Past the budget, the slow debounce adds at most 30 more.
const WRITE_WINDOW_MS = 30_000;
const WRITE_BUDGET = 50;
const SLOW_DEBOUNCE_MS = 1000;
export const LAST_ROUND = "1000000"; // The player clamps it to the scene's last round.

export const extractPosition = (link) =>
  Object.fromEntries(POSITION_KEYS.filter((key) => key in link).map((key) => [key, link[key]]));

export const isLoopbackUrl = (url) => ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname);

export class Address {
  #pendingUrl = null;
  #lastReplaceTime = Number.NEGATIVE_INFINITY;
  #writeTimes = [];
  #timer;

  /** `pages[0]` is the page at `root`. Without `addsHistory`, `push` replaces the current entry. */
  constructor(root, pages, { addsHistory = true } = {}) {
    // A notebook's frame has no address that could be changed.
    Object.assign(this, { root, pages, addsHistory, isWritable: /^(https?|file):$/.test(root.protocol) });
  }

  /** Returns the {page, link} of a URL of this app. */
  read(href = window.location.href) {
    const url = new URL(href, window.location.href);
    const name = url.pathname.slice(this.root.pathname.length).replace(/\/$/, "");
    return {
      page: this.pages.includes(name) ? name : this.pages[0],
      link: Object.fromEntries(url.searchParams),
    };
  }

  buildUrl(page, link) {
    const url = new URL(page === this.pages[0] ? "" : page, this.root);
    url.search = new URLSearchParams(Object.entries(link).filter(([, text]) => text !== ""));
    return url;
  }

  push(page, link) {
    if (!this.addsHistory) return this.replace(page, link);
    this.flush();
    this.#writeHistory("pushState", this.buildUrl(page, link));
  }

  /** Browsers limit how often the address may change, so a burst of changes is written when it pauses. */
  replace(page, link) {
    if (!this.isWritable) return;
    const isOverBudget = performance.now() - this.#writeTimes.at(-WRITE_BUDGET) < WRITE_WINDOW_MS;
    const debounceMs = isOverBudget ? SLOW_DEBOUNCE_MS : DEBOUNCE_MS;
    const isBurst = performance.now() - this.#lastReplaceTime < debounceMs;
    this.cancel();
    this.#pendingUrl = this.buildUrl(page, link);
    this.#lastReplaceTime = performance.now();
    if (isBurst) this.#timer = setTimeout(() => this.flush(), debounceMs);
    else this.flush();
  }

  flush() {
    const url = this.#pendingUrl;
    this.cancel();
    if (url && url.href !== window.location.href) this.#writeHistory("replaceState", url);
  }

  /** If the browser refuses the write, `url` stays pending and later replaces the current entry. */
  #writeHistory(methodName, url) {
    this.cancel();
    try {
      history[methodName]({}, "", url);
      this.#writeTimes = [...this.#writeTimes, performance.now()].slice(-WRITE_BUDGET);
    } catch (error) {
      if (error.name !== "SecurityError") throw error;
      this.#pendingUrl = url;
      this.#timer = setTimeout(() => this.flush(), SLOW_DEBOUNCE_MS);
    }
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#pendingUrl = null;
  }
}
