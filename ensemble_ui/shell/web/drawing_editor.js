// Saves the user's strokes through the outbox, and lists the stored drawings that are not on screen.

import { createElement, replaceChildrenIfChanged } from "../../player/web/dom.js";
import { DEFAULT_DATASET } from "./link_builder.js";
import { createRandomId } from "./storage.js";

const KIND = "drawing";

export class DrawingEditor {
  /** By base, the drawings {base, strokes} whose link text the server has not returned yet. */
  #unsaved = new Map();
  #pageLoadId = createRandomId();

  constructor(app) {
    this.app = app;
    app.outbox.registerHandler(KIND, {
      path: "drawing",
      buildMessage: ({ drawing }) => drawing,
      storeResult: ({ drawing, previousText }, { text }) =>
        app.drawings.saveEdit(drawing.base, previousText, text),
      onResult: (data, { text }) => this.#adoptText(data, text),
      onDrained: () => this.#renderStoredDrawings(),
    });
    app.addEventListener("shown", () => app.request.isPreview || this.#renderStoredDrawings());
  }

  /** The Data page, opened with no settings, shows the user's drawing on its dataset. */
  restoreDrawing({ page, link }) {
    const stored = this.app.drawings.listDrawings((base) => base === DEFAULT_DATASET);
    const drawing = stored.find(({ isDefault }) => isDefault)?.text;
    return { page, link: page === "data" && drawing && !Object.keys(link).length ? { drawing } : link };
  }

  /** `drawing` holds all strokes on its base. With `isPreview`, the last stroke is unfinished. */
  editDrawing(drawing, isPreview) {
    const { app } = this;
    const shownText = app.links.getDrawingText(drawing.base);
    this.#unsaved.set(drawing.base, drawing);
    if (!isPreview) {
      const superseded = app.outbox
        .listEntries(KIND)
        .find(({ data }) => data.pageLoadId === this.#pageLoadId && data.drawing.base === drawing.base);
      if (superseded) app.outbox.removeEntry(superseded);
      const previousText = superseded?.data.previousText ?? shownText;
      app.outbox.addEntry(KIND, { drawing, previousText, pageLoadId: this.#pageLoadId });
    }
    app.changeSettings({ drawing: shownText }, { isPreview });
  }

  /** Returns the strokes that `request` must carry because its link lacks them. An opened link has its own. */
  getUnsavedDrawing({ link, isArrival }) {
    if (isArrival) this.#unsaved.clear();
    return [...this.#unsaved.values()].findLast(({ base }) => base.startsWith(link.dataset));
  }

  #adoptText({ drawing, previousText, pageLoadId }, text) {
    const { app } = this;
    const unsaved = this.#unsaved.get(drawing.base);
    if (pageLoadId === this.#pageLoadId) {
      if (unsaved) app.links.replaceDrawing(drawing.base, text);
      if (JSON.stringify(unsaved) === JSON.stringify(drawing)) this.#unsaved.delete(drawing.base);
      return;
    }
    // The strokes are from before a reload, so the address does not hold them.
    const { link, drawing: shownDrawing } = app.shown.reply;
    if (app.isCurrent && shownDrawing?.base === drawing.base && (link.drawing ?? "") === previousText)
      app.changeSettings({ drawing: text }, { replacesHistory: true });
  }

  #renderStoredDrawings() {
    const { app } = this;
    const node = app.page.settings.querySelector("[data-region=drawings]");
    // The stored text and the shown text differ while a stroke is on its way.
    if (!node || !app.isCurrent || this.#unsaved.size) return;
    const { link, drawing: shownDrawing } = app.shown.reply;
    const stored = app.drawings.listDrawings((base) => base === shownDrawing?.base);
    const others = stored.filter(({ text }) => text !== link.drawing);
    replaceChildrenIfChanged(node, others, () =>
      others.map((drawing, index) => this.#renderRow(drawing, index, others.length)),
    );
  }

  #renderRow(drawing, index, count) {
    const createButton = (label, onclick) => createElement("button.link", { type: "button", onclick }, label);
    const deleteDrawing = () => {
      if (!window.confirm("Delete this saved drawing?")) return;
      this.app.drawings.removeDrawing(drawing);
      this.#renderStoredDrawings();
    };
    return createElement(
      "p.note",
      {},
      count === 1 ? "You have a saved drawing on this dataset. " : `Your saved drawing ${index + 1}: `,
      createButton("Open it", () => this.app.changeSettings({ drawing: drawing.text })),
      " · ",
      createButton("Delete it", deleteDrawing),
    );
  }
}
