// What the user did: an answer, a stroke or a vote. Each stays in the browser's storage until the server has
// acknowledged it, so it outlives a lost connection, a change of page and a reload.
//
// The entries of one kind are sent in order. Their handler is {path, buildMessage, storeResult, onResult, onDrained}:
//
//   buildMessage(data)         returns the request's body
//   storeResult(data, result)  runs once for an entry, even if two tabs send it
//   onResult(data, result)     runs in each tab that sent it
//   onDrained()                runs when the kind has no entry left

import { RejectedError, waitBeforeRetry } from "./connection.js";
import { createRandomId, StorageEntries } from "./storage.js";

export class Outbox {
  #storage = new StorageEntries("localStorage", "outbox/1");
  #handlers = new Map();
  #activeKinds = new Set();

  /** `onRejection(text)` shows why the server rejected an entry. Empty text removes the notice. */
  constructor(connection, onRejection) {
    Object.assign(this, { connection, onRejection });
  }

  registerHandler(kind, handler) {
    this.#handlers.set(kind, handler);
  }

  /** Returns the entries of `kind` as {id, index, data}, the oldest first. */
  listEntries(kind) {
    return Object.entries(this.#storage.readAll())
      .map(([id, text]) => ({ id, ...JSON.parse(text) }))
      .filter((entry) => entry.kind === kind)
      .sort((a, b) => a.index - b.index);
  }

  addEntry(kind, data) {
    const index = (this.listEntries(kind).at(-1)?.index ?? 0) + 1;
    this.#storage.set(createRandomId(), JSON.stringify({ kind, index, data }));
    this.onRejection("");
    this.deliverEntries(kind);
  }

  removeEntry({ id }) {
    this.#storage.remove(id);
  }

  deliverAll() {
    for (const kind of this.#handlers.keys()) this.deliverEntries(kind);
  }

  async deliverEntries(kind) {
    if (this.#activeKinds.has(kind) || !this.listEntries(kind).length) return;
    const handler = this.#handlers.get(kind);
    this.#activeKinds.add(kind);
    try {
      for (let [entry] = this.listEntries(kind); entry; [entry] = this.listEntries(kind)) {
        await this.#deliverEntry(entry, handler);
      }
    } finally {
      this.#activeKinds.delete(kind);
    }
    handler.onDrained?.();
  }

  /** Makes one attempt. The entry stays in the outbox if the server did not answer. */
  async #deliverEntry(entry, handler) {
    let result;
    try {
      const response = await this.connection.post(handler.path, handler.buildMessage(entry.data), {
        willRetry: true,
      });
      result = await response.json();
    } catch (error) {
      if (!(error instanceof RejectedError)) return waitBeforeRetry();
      this.removeEntry(entry);
      return this.onRejection(error.message);
    }
    // The result is stored first, so that another tab never sees the entry gone and its effect missing.
    if (entry.id in this.#storage.readAll()) handler.storeResult?.(entry.data, result);
    this.removeEntry(entry);
    handler.onResult?.(entry.data, result);
  }
}
