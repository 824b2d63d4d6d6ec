// The user's uploaded tables, in IndexedDB.
//
// A table is one way to read a file: {id, fileId, name, choices, token, time}, under the key `table/ID`. Links name
// it by `id`, and requests by the secret `token`. The file's bytes are stored once, under `file/FILE_ID`.

import { reportStorageFailure, runFileTransaction, StorageEntries } from "./storage.js";

const FORMAT_1_KEY = "table"; // Format 1 held one table, together with its `content`.

export class TableStore {
  /** The tables, the newest first. */
  tables = [];
  /** By file id, the bytes that could not be stored. */
  #unstoredFiles = new Map();
  #ignoredIds = new Set();
  #tabStorage = new StorageEntries("sessionStorage", "table");
  #currentId = this.#tabStorage.readAll().id;

  /** Reads the list again, since another tab may have changed it. */
  async load() {
    const range = IDBKeyRange.bound("table/", "table0");
    const stored = await runFileTransaction("readwrite", migrateFormat1)
      .then(() => runFileTransaction("readonly", (store) => store.getAll(range)))
      .catch(() => []);
    const unstored = this.tables.filter(({ fileId }) => this.#unstoredFiles.has(fileId));
    const usable = stored.filter(({ id }) => !this.#ignoredIds.has(id));
    this.tables = [...unstored, ...usable].sort((a, b) => b.time - a.time);
  }

  /** Returns the table with this `id`, or else the one that this tab used last, or else the newest. */
  findTable(id) {
    const findById = (tableId) => this.tables.find((table) => table.id === tableId);
    return findById(id) ?? findById(this.#currentId) ?? this.tables[0];
  }

  selectTable(id) {
    if (id !== this.#currentId) this.#tabStorage.set("id", id);
    this.#currentId = id;
  }

  /** Stops offering a table that cannot be read, until the page is loaded again. It stays stored. */
  ignoreTable(table) {
    this.#ignoredIds.add(table?.id);
    this.tables = this.tables.filter((other) => other !== table);
  }

  /** Resolves to undefined if another tab has removed the file. */
  async readContent({ fileId }) {
    const readStored = () => runFileTransaction("readonly", (store) => store.get(`file/${fileId}`));
    return this.#unstoredFiles.get(fileId) ?? (await readStored().catch(() => undefined));
  }

  async saveTable({ content, ...description }) {
    const table = { ...description, time: Date.now() };
    this.#ignoredIds.delete(table.id);
    this.tables = [table, ...this.tables.filter(({ id }) => id !== table.id)];
    await runFileTransaction("readwrite", (store) => {
      store.put(content, `file/${table.fileId}`);
      store.put(table, `table/${table.id}`);
    }).catch(() => {
      this.#unstoredFiles.set(table.fileId, content);
      reportStorageFailure();
    });
  }

  /** Removes a file with all of its tables, and returns those. */
  async removeFile(fileId) {
    await this.load();
    const removed = this.tables.filter((table) => table.fileId === fileId);
    this.tables = this.tables.filter((table) => !removed.includes(table));
    this.#unstoredFiles.delete(fileId);
    await runFileTransaction("readwrite", (store) => {
      store.delete(`file/${fileId}`);
      for (const { id } of removed) store.delete(`table/${id}`);
    }).catch(() => {});
    return removed;
  }
}

/** The table gets its real ids when the server next reads it. */
function migrateFormat1(store) {
  store.get(FORMAT_1_KEY).onsuccess = ({ target }) => {
    if (!target.result) return;
    const { content, ...table } = target.result;
    store.put(content, "file/unread");
    store.put({ ...table, id: "unread", fileId: "unread", time: 0 }, "table/unread");
    store.delete(FORMAT_1_KEY);
  };
}
