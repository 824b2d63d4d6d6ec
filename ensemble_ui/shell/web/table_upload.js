// Opening, changing and removing the user's tables on the Data page, and sending one whenever the server needs it.
//
// A file that could not be used is kept as the `attempt`, so that its options can be changed while the table in use
// stays as it is.

import { createElement, replaceChildrenIfChanged } from "../../player/web/dom.js";
import { readJsonLines } from "./connection.js";
import { DEFAULT_DATASET } from "./link_builder.js";
import { createRandomId } from "./storage.js";
import { TableStore } from "./table_store.js";

// A header may only hold ASCII.
const encodeHeader = (value) => ({
  "X-Table": JSON.stringify(value).replace(
    /[\u007f-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  ),
});
const formatMegabytes = (bytes) => `${Number((bytes / 2 ** 20).toFixed(2))} MB`;

export class TableUpload {
  store = new TableStore();
  #attempt = null;
  #statusHtml = null;
  #controller = null;

  constructor(app) {
    this.app = app;
    document.addEventListener("change", ({ target }) => this.#handleChange(target));
    document.addEventListener("click", ({ target }) => this.#handleClick(target.closest?.("button")));
    document.addEventListener("submit", (event) => {
      if (!("paste" in event.target.dataset)) return;
      event.preventDefault();
      this.#openFile(new File([event.target.rows.value], "Pasted table"));
    });
    app.addEventListener("regions", ({ detail: { link } }) => {
      if (link.table && link.dataset === "upload") this.store.selectTable(link.table);
      this.#renderAttempt();
      this.#renderOtherFiles();
    });
  }

  get #currentTable() {
    return this.store.findTable();
  }

  #handleChange(input) {
    if (input.type === "file" && input.files.length) {
      this.#openFile(input.files[0]);
      input.value = "";
    } else if (input.closest("[data-table]")) {
      const { choice } = input.dataset;
      const value = input.type === "number" ? input.valueAsNumber : input.value || null;
      const patch = choice ? { [choice]: value } : JSON.parse(input.selectedOptions[0].dataset.patch);
      this.#rereadTable(input, (choices) => ({ ...choices, ...patch }));
    }
  }

  #handleClick(button) {
    const { patch, action } = button?.dataset ?? {};
    if (patch) this.#rereadTable(button, (choices) => ({ ...choices, ...JSON.parse(patch) }));
    else if (action === "reset-table") this.#rereadTable(button, () => ({}));
    else if (action === "remove-table") this.#removeFile(this.#currentTable);
    else if (action === "close-attempt") {
      this.#setAttempt(null);
      this.app.refreshView();
    }
  }

  /** Reads the file that `control` belongs to again, with the choices that `updateChoices` returns. */
  async #rereadTable(control, updateChoices) {
    const isAttempt = control.closest("[data-table]").dataset.table === "attempt";
    const table = isAttempt ? this.#attempt : this.#currentTable;
    const content = table?.content ?? (table && (await this.store.readContent(table)));
    if (content) this.#submitTable({ ...table, content, choices: updateChoices(table.choices) });
    else this.#showStatus("This table has been removed in another tab. Open the file again.", "alert");
  }

  async #openFile(file) {
    const limit = Number(document.querySelector("[data-max-bytes]").dataset.maxBytes);
    if (file.size > limit) {
      const sizes = `${formatMegabytes(file.size)}, and the limit is ${formatMegabytes(limit)}`;
      return this.#showStatus(`${file.name} has ${sizes}. Keep fewer rows or columns.`, "alert");
    }
    this.#submitTable({ name: file.name.slice(0, 200), content: await file.arrayBuffer(), choices: {} });
  }

  async #submitTable({ name, content, choices, fileId }) {
    const table = { name, content, choices, token: createRandomId() };
    this.#controller?.abort();
    this.#controller = new AbortController();
    const showQueuePosition = (position) =>
      this.#showStatus(
        position
          ? `The server is busy. Your table is number ${position} in the queue.`
          : "Reading the table…",
        "status",
      );
    try {
      const result = await this.#sendTable(table, showQueuePosition, { signal: this.#controller.signal });
      if (!result.usable)
        return this.#setAttempt({ ...table, fileId, choices: result.choices, regions: result.regions });
      this.#setAttempt(null);
      if (this.#currentTable) this.#evictFromServer(this.#currentTable);
      await this.store.saveTable({
        ...table,
        choices: result.choices,
        id: result.id,
        fileId: result.file_id,
      });
      this.#useTable(result.id);
    } catch (error) {
      if (error.name !== "AbortError")
        this.#showStatus("The table could not be sent. Open it again.", "alert");
    }
  }

  #useTable(id) {
    this.store.selectTable(id);
    this.app.changeSettings({ dataset: "upload", table: id });
  }

  /** The server replies in lines: the queue position while it works, and then the result. */
  async #sendTable({ name, content, choices, token }, onQueuePosition, options) {
    const headers = encodeHeader({ name, choices, token });
    const response = await this.app.connection.send("table", { body: content, headers, ...options });
    for await (const line of readJsonLines(response)) {
      if ("usable" in line) return line;
      onQueuePosition(line.ahead);
    }
    throw new Error("The reply ended before the table was read.");
  }

  /** Sends the table of `link` after the server has lost it. One that can no longer be read becomes an attempt. */
  async resendTable(link) {
    const { app, store } = this;
    const table = store.findTable(link.table);
    const content = table && (await store.readContent(table));
    const showQueuePosition = (position) => app.page.setBusy(true, position);
    const result =
      content && (await this.#sendTable({ ...table, content }, showQueuePosition, { willRetry: true }));
    if (!result?.usable) {
      store.ignoreTable(table);
      if (result) this.#setAttempt({ ...table, content, regions: result.regions });
    } else if (result.file_id !== table.fileId) {
      await store.saveTable({ ...table, content, id: result.id, fileId: result.file_id });
      await store.removeFile(table.fileId);
    }
  }

  #evictFromServer({ token }) {
    this.app.connection.send("table", { method: "DELETE", headers: encodeHeader({ token }) }).catch(() => {});
  }

  async #removeFile({ fileId }) {
    const { app } = this;
    const removed = await this.store.removeFile(fileId);
    for (const table of removed) {
      this.#evictFromServer(table);
      const base = `upload-${table.id}`;
      for (const drawing of app.drawings.listDrawings((other) => other === base))
        app.drawings.removeDrawing(drawing);
      app.links.replaceDrawing(base, "");
    }
    if (removed.some(({ id }) => id === app.link.table)) app.changeSettings({ dataset: DEFAULT_DATASET });
    else app.refreshView();
  }

  #setAttempt(attempt) {
    this.#attempt = attempt;
    this.#statusHtml = null;
    this.#renderAttempt();
  }

  #showStatus(text, role) {
    this.#statusHtml = createElement("p.notice.notice-warning", { role }, text).outerHTML;
    this.#renderAttempt();
  }

  #renderAttempt() {
    const { page } = this.app;
    if (page.id !== "data") return;
    const regions = { attempt: "", "attempt-preview": "", ...this.#attempt?.regions };
    page.writeRegions(this.#statusHtml ? { ...regions, attempt: this.#statusHtml } : regions);
    // Other choices for the file in use replace its menus, so that there is only one set of them.
    const fileId = this.#attempt?.fileId;
    page.node.toggleAttribute("data-same-file", Boolean(fileId) && fileId === this.#currentTable?.fileId);
  }

  /** Lists the stored files besides the current one, which the server renders. */
  #renderOtherFiles() {
    const node = this.app.page.id === "data" && this.app.page.getRegion("other-files");
    if (!node) return;
    const { tables } = this.store;
    const isNewest = (table) => table === tables.find(({ fileId }) => fileId === table.fileId);
    const newestTables = tables.filter(
      (table) => isNewest(table) && table.fileId !== this.#currentTable.fileId,
    );
    const createButton = (label, onclick) => createElement("button.link", { type: "button", onclick }, label);
    const renderRow = (table) =>
      createElement(
        "p",
        {},
        createElement("b", {}, table.name.slice(0, 60)),
        " ",
        createButton("Use", () => this.#useTable(table.id)),
        " · ",
        createButton("Remove", () => this.#removeFile(table)),
      );
    replaceChildrenIfChanged(node, newestTables, () => newestTables.map(renderRow));
  }
}
