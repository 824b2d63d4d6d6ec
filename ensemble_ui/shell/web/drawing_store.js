// The user's drawings, as link text: `1.BASE.STROKES`, where BASE names the dataset that was drawn on.
//
// The key BASE holds the dataset's default drawing, which returns when that dataset is picked. Any other drawing on
// it has the key `BASE/ID`. Strokes are appended, so a drawing's text starts with that of each earlier state.

import { createRandomId, StorageEntries } from "./storage.js";

export const getDrawingBase = (text) => text.split(".")[1];

export class DrawingStore {
  #storage = new StorageEntries("localStorage", "drawings");

  /** Returns the drawings whose base passes `test`, as {key, base, text, isDefault}. */
  listDrawings(test = () => true) {
    return Object.entries(this.#storage.readAll())
      .map(([key, text]) => ({ key, text, base: key.split("/")[0], isDefault: !key.includes("/") }))
      .filter(({ base }) => test(base))
      .sort((a, b) => a.key.localeCompare(b.key));
  }

  hasDrawing(text) {
    return this.listDrawings().some((drawing) => drawing.text === text);
  }

  /** Stores an edit of the drawing `previousText`. No other drawing is replaced. Empty `text` deletes it. */
  saveEdit(base, previousText, text) {
    const drawings = this.listDrawings((other) => other === base);
    const edited = drawings.find((drawing) => drawing.text === previousText);
    const hasDefault = drawings.some(({ isDefault }) => isDefault);
    const isStored = drawings.some((drawing) => drawing !== edited && drawing.text === text);
    if (edited && (!text || isStored || !hasDefault)) this.#storage.remove(edited.key);
    if (!text || isStored) return;
    this.#storage.set(hasDefault ? (edited?.key ?? this.#createKey(base)) : base, text);
  }

  /** Back or Forward led from `previousText` to `text`. Undone strokes stay stored, but not as the default. */
  followHistory(base, previousText, text) {
    const drawings = this.listDrawings((other) => other === base);
    const defaultText = drawings.find(({ isDefault }) => isDefault)?.text ?? "";
    const isOwn = drawings.some((drawing) => drawing.text.startsWith(text));
    const isSameDrawing = previousText.startsWith(text) || text.startsWith(previousText);
    if (defaultText !== previousText || !isOwn || !isSameDrawing) return;
    const others = drawings.filter(({ isDefault }) => !isDefault);
    const isContained = [text, ...others.map((other) => other.text)].some((full) =>
      full.startsWith(defaultText),
    );
    if (!isContained) this.#storage.set(this.#createKey(base), defaultText);
    if (text) this.#storage.set(base, text);
    else this.#storage.remove(base);
    for (const other of others) if (other.text === text) this.removeDrawing(other);
  }

  removeDrawing({ key }) {
    this.#storage.remove(key);
  }

  #createKey(base) {
    return `${base}/${Date.now()}-${createRandomId().slice(0, 4)}`;
  }
}
