// The browser's storage. If the browser cannot store anything, entries last until the page is closed.

/** Dispatches "failure" when something of the user's own cannot be stored. */
export const storageEvents = new EventTarget();

export const reportStorageFailure = () => storageEvents.dispatchEvent(new Event("failure"));

/** Text entries under one prefix of `localStorage` or `sessionStorage`. */
export class StorageEntries {
  #unsaved = {};

  constructor(area, name) {
    Object.assign(this, { area, prefix: `ensemble-playground/${name}/` });
  }

  /** The entries are read each time, because another tab may have changed them. */
  readAll() {
    const stored = this.#accessStorage((storage) => Object.entries(storage)) ?? [];
    const entries = stored
      .filter(([key]) => key.startsWith(this.prefix))
      .map(([key, text]) => [key.slice(this.prefix.length), text]);
    return { ...Object.fromEntries(entries), ...this.#unsaved };
  }

  set(key, text) {
    this.#unsaved[key] = text;
    this.#accessStorage((storage) => {
      storage.setItem(this.prefix + key, text);
      delete this.#unsaved[key];
    });
  }

  remove(key) {
    delete this.#unsaved[key];
    this.#accessStorage((storage) => storage.removeItem(this.prefix + key));
  }

  #accessStorage(operation) {
    try {
      return operation(window[this.area]);
    } catch {
      if (this.area === "localStorage") reportStorageFailure();
    }
  }
}

/** Runs one IndexedDB transaction. Resolves to the result of the request that `operation(store)` returns. */
export function runFileTransaction(mode, operation) {
  return new Promise((resolve, reject) => {
    const openRequest = indexedDB.open("ensemble-playground", 1);
    openRequest.onupgradeneeded = () => openRequest.result.createObjectStore("files");
    openRequest.onerror = () => reject(openRequest.error);
    openRequest.onsuccess = () => {
      const transaction = openRequest.result.transaction("files", mode);
      const request = operation(transaction.objectStore("files"));
      transaction.oncomplete = () => resolve(request?.result);
      transaction.onabort = () => reject(transaction.error);
      openRequest.result.close();
    };
  });
}

/** `crypto.randomUUID` is not available over a classroom's plain HTTP. */
export function createRandomId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
