// The dialog of a download that takes a while. Closing it cancels the download.

import { createElement, openDialog } from "../../player/web/dom.js";

export const formatMegabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

export class ProgressDialog {
  /** `fields` and `buttons` are for choices that come before the work. */
  constructor(app, title, fields = [], buttons = []) {
    document.getElementById("downloads")?.hidePopover();
    this.bar = createElement("progress", { "aria-label": "Progress", hidden: "" });
    this.status = createElement("p", { role: "status" });
    this.closeButton = createElement("button", {}, "Cancel");
    this.dialog = openDialog(
      app.page.node,
      { "data-testid": "download", "aria-label": title, closedby: "closerequest" },
      createElement("b", {}, title),
      ...fields,
      this.bar,
      this.status,
      createElement("form", { method: "dialog" }, ...buttons, this.closeButton),
    );
    const controller = new AbortController();
    this.dialog.addEventListener("close", () => controller.abort());
    this.signal = controller.signal;
  }

  showProgress(text, done = 0, total = 1) {
    Object.assign(this.bar, { hidden: false, max: total, value: done });
    this.status.textContent = text;
    this.closeButton.textContent = "Cancel";
  }

  /** Runs `task`, which resolves to the dialog's final message. */
  async runTask(task) {
    try {
      this.status.textContent = await task();
    } catch (error) {
      this.status.textContent =
        error.name === "TypeError" ? "The server cannot be reached. Try again." : error.message;
    }
    this.bar.hidden = true;
    this.closeButton.textContent = "Close";
  }
}
