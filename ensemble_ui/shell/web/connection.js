// Requests to the server, and the notice that it cannot be reached.

const RETRY_MS = 1000;
const WILL_RETRY = "The server cannot be reached. Your work is safe, and this page keeps trying to connect.";
const TRY_AGAIN = "The server cannot be reached. Try again.";

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const waitBeforeRetry = () => sleep(RETRY_MS);

/** The server rejected the request, with a message for the user. Sending it again would not help. */
export class RejectedError extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export class Connection {
  #notice = "";
  #reconnection = null;

  /** `onNotice(text)` shows why the server is unavailable. Empty text removes the notice. */
  constructor(root, onNotice) {
    Object.assign(this, { root, onNotice });
  }

  post(path, message, options) {
    const headers = { "Content-Type": "application/json" };
    return this.send(path, { headers, body: JSON.stringify(message), ...options });
  }

  /** Takes the options of `fetch`. `willRetry` says that the caller repeats a failed request by itself. */
  async send(path, { willRetry, ...options }) {
    const response = await fetch(new URL(`api/${path}`, this.root), { method: "POST", ...options }).catch(
      (error) => {
        if (error.name === "AbortError") throw error;
      },
    );
    // A proxy answers in HTML while the server is away. The server's own errors are plain text.
    const isFromServer = response?.headers.get("Content-Type")?.startsWith("text/plain");
    if (response?.status === 503 && isFromServer) {
      this.#setNotice(await response.text());
      throw new Error(this.#notice);
    }
    if (!response || response.status >= 500) {
      this.#setNotice(willRetry || this.#notice === WILL_RETRY ? WILL_RETRY : TRY_AGAIN);
      this.waitUntilReachable();
      throw new Error(TRY_AGAIN);
    }
    this.#setNotice("");
    if (!response.ok) throw new RejectedError(await response.text(), response.status);
    return response;
  }

  /** Resolves once the server answers, and then removes the notice. */
  waitUntilReachable() {
    this.#reconnection ??= this.#pollHealth().then(() => {
      this.#reconnection = null;
      this.#setNotice("");
    });
    return this.#reconnection;
  }

  async #pollHealth() {
    const url = new URL("_stcore/health", this.root);
    do await waitBeforeRetry();
    while (!(await fetch(url, { cache: "no-store" }).catch(() => null))?.ok);
  }

  #setNotice(text) {
    if (text !== this.#notice) this.onNotice(text);
    this.#notice = text;
  }
}

/** Yields the objects of a response that has one JSON value on each line. */
export async function* readJsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partialLine = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const [first, ...rest] = chunk.value.split("\n");
    const lines = [partialLine + first, ...rest];
    partialLine = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}
