// The source of views that calls the server. One request is in flight at a time, and stale ones are dropped.

import { decodeFrame, unpackScene } from "../../player/web/unpack.js";
import { RejectedError, waitBeforeRetry } from "./connection.js";
import { createRandomId } from "./storage.js";

const [FINAL, PREVIEW, PREFETCH] = [0, 1, 2]; // `Priority` in jobs/queue.py
const CACHE_BYTES = 6e6; // of packed scenes
const CACHE_ENTRIES = 40;
const ABORT_AFTER_MS = 600; // An older request delays a newer one until it has been in flight for this long.

const buildCacheKey = (message) => JSON.stringify({ ...message, link: Object.entries(message.link).sort() });

function parseReply(bytes) {
  const [header, packed] = decodeFrame(bytes);
  const { scene, ahead, refusal, non_default_keys, needs_table, ...rest } = header;
  return {
    ...rest,
    packed,
    sceneId: scene,
    queuePosition: ahead,
    errorMessage: refusal,
    nonDefaultKeys: non_default_keys,
    needsTable: needs_table,
  };
}

export class ViewClient {
  #cache = new Map();
  #clientId = createRandomId();
  /** The {request, onReply} that still needs a complete reply. */
  #pending = null;
  /** The {controller, startTime} of the request in flight. */
  #inFlight = null;
  #prefetchQueue = [];
  #isPrefetching = false;

  constructor(app) {
    this.app = app;
  }

  requestView(request, onReply) {
    const cached = this.#cache.get(buildCacheKey(this.app.buildMessage(request)));
    this.#pending = cached ? null : { request, onReply };
    this.#prefetchQueue = [];
    if (cached) return onReply(request, cached);
    if (!this.#inFlight) return this.#fetchPending();
    const { controller, startTime } = this.#inFlight;
    setTimeout(() => controller.abort(), startTime + ABORT_AFTER_MS - performance.now());
  }

  /** Fetches views that the user may request next, while no request is pending. */
  prefetchViews(requests) {
    this.#prefetchQueue = requests;
    this.#drainPrefetchQueue();
  }

  async #fetchPending() {
    while (this.#pending) {
      const pending = this.#pending;
      const message = this.app.buildMessage(pending.request);
      this.#inFlight = { controller: new AbortController(), startTime: performance.now() };
      try {
        const priority = pending.request.isPreview ? PREVIEW : FINAL;
        const reply = await this.#fetchReply(
          message,
          priority,
          this.#clientId,
          this.#inFlight.controller.signal,
        );
        if (reply.needsTable) {
          await this.app.tables.resendTable(message.link);
          continue;
        }
        const delivery = this.#unpackScene(message, reply).then(() => this.#deliverReply(pending, reply));
        // The server starts on a newer request while this older scene is unpacked and painted.
        if (pending === this.#pending) await delivery;
      } catch (error) {
        if (error instanceof RejectedError) {
          const empty = { nonDefaultKeys: [], regions: {}, queuePosition: null };
          this.#deliverReply(pending, { ...empty, link: message.link, errorMessage: error.message });
        } else if (error.name !== "AbortError") await waitBeforeRetry();
      }
    }
    this.#inFlight = null;
    this.#drainPrefetchQueue();
  }

  #deliverReply(pending, reply) {
    if (pending === this.#pending && reply.queuePosition === null) this.#pending = null;
    // An error in painting must not be taken for a lost connection.
    try {
      pending.onReply(pending.request, reply);
    } catch (error) {
      reportError(error);
    }
  }

  async #drainPrefetchQueue() {
    if (this.#isPrefetching) return;
    this.#isPrefetching = true;
    while (this.#prefetchQueue.length && !this.#pending) {
      const message = this.app.buildMessage(this.#prefetchQueue.shift());
      const reply = await this.#fetchReply(message, PREFETCH, `${this.#clientId} prefetch`).catch(() => null);
      if (reply?.sceneId) await this.#unpackScene(message, reply);
      else this.#prefetchQueue = [];
    }
    this.#isPrefetching = false;
  }

  /** Resolves to null if the server has no capacity for a prefetch. */
  async #fetchReply(message, priority, client, signal) {
    const cached = this.#cache.get(buildCacheKey(message));
    if (cached) return cached;
    const options = { signal, willRetry: true };
    const response = await this.app.connection.post("view", { ...message, priority, client }, options);
    return response.status === 204 ? null : parseReply(new Uint8Array(await response.arrayBuffer()));
  }

  /** Sets `reply.scene`, and caches a reply that depends on nothing but its message. */
  async #unpackScene(message, reply) {
    if (!reply.sceneId || reply.scene) return;
    reply.scene = await unpackScene(reply.packed);
    if (message.drawing || message.member) return;
    const cache = this.#cache;
    cache.set(buildCacheKey(message), reply);
    const countBytes = () => [...cache.values()].reduce((sum, { packed }) => sum + packed.length, 0);
    while (cache.size > CACHE_ENTRIES || countBytes() > CACHE_BYTES) cache.delete(cache.keys().next().value);
  }
}
