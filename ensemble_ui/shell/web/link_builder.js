// Builds the next link from what the user has set in this tab. What is shown depends on the link alone.
//
// Each page remembers the settings that differ from their defaults, so another method opens on its own defaults.
// Data settings that the user picks go to every page. Those of an example, or of the tour, stay on their page.

import { getDrawingBase } from "./drawing_store.js";
import { StorageEntries } from "./storage.js";

export const DEFAULT_DATASET = "moons";
// These data settings have a meaning only together with their dataset.
const DEPENDENT_KEYS = ["x1", "x2", "table", "drawing"];
const MAX_PICK_HISTORY = 200;

const filterKeys = (link, test) => Object.fromEntries(Object.entries(link).filter(([key]) => test(key)));

export class LinkBuilder {
  #storage = new StorageEntries("sessionStorage", "tab");
  #state = {
    pickedData: {}, // the data settings that go from page to page
    linkData: {}, // by page: the data settings of an opened link, which override `pickedData` there
    settings: {}, // by page: all other settings
    positions: {}, // by page, and by page and tab: the player's position
    drawings: {}, // by base: the text of the drawing that this tab last showed
    pickHistory: [], // "key=value" of each data setting that the user has picked
    ...JSON.parse(this.#storage.readAll().state ?? "{}"),
  };
  #shownReply = { link: {}, nonDefaultKeys: [] };
  #changedKeys = new Set();

  constructor(dataKeys = [], drawingStore = null) {
    Object.assign(this, { dataKeys, drawingStore });
  }

  /** The settings of the view whose controls are on screen. */
  get shownLink() {
    return this.#shownReply.link;
  }

  buildLink(page, { pickedData, linkData, settings } = this.#state) {
    return { ...settings[page], ...(page !== "workshop" && (linkData[page] ?? pickedData)) };
  }

  /** Returns the link that `changes` would give. */
  previewChanges(page, changes) {
    return this.buildLink(page, this.#computeState(page, changes));
  }

  /** Records the user's `changes`, and returns the new link. */
  applyChanges(page, changes, isPreview) {
    const state = this.#computeState(page, changes);
    this.#state = state;
    for (const [key, text] of Object.entries(changes)) {
      this.#changedKeys.add(key);
      if (!isPreview && this.dataKeys.includes(key) && key !== "drawing")
        state.pickHistory.push(`${key}=${text}`);
    }
    state.pickHistory = state.pickHistory.slice(-MAX_PICK_HISTORY);
    if (!isPreview) this.#saveState();
    return this.buildLink(page);
  }

  #computeState(page, changes) {
    const state = this.#state;
    const pageData = state.linkData[page] ?? state.pickedData;
    const isData = (key) =>
      this.#isDataKey(page, key, this.shownLink) || (page !== "workshop" && key in pageData);
    const pageSettings = { ...state.settings[page], ...filterKeys(changes, (key) => !isData(key)) };
    const settings = { ...state.settings, [page]: pageSettings };
    const dataChanges = filterKeys(changes, isData);
    if (!Object.keys(dataChanges).length) return { ...state, settings };

    if (!changes.dataset && DEPENDENT_KEYS.some((key) => key in changes)) {
      // A drawing needs exactly the points that it was drawn on, and an axis needs its dataset.
      const isNeeded = (key) =>
        "drawing" in changes ? isData(key) : ["dataset", ...DEPENDENT_KEYS].includes(key);
      const neededData = { ...filterKeys(this.shownLink, isNeeded), ...pageData };
      return { ...state, settings, pickedData: this.#mergeData(neededData, dataChanges), linkData: {} };
    }
    const linkData = page in state.linkData ? { [page]: this.#mergeData(pageData, dataChanges) } : {};
    return { ...state, settings, pickedData: this.#mergeData(state.pickedData, dataChanges), linkData };
  }

  #mergeData(previous, changes) {
    const { link, nonDefaultKeys } = this.#shownReply;
    // Each dataset opens on its own features, and with its own noise unless the user has set that.
    const isDropped = (key) =>
      DEPENDENT_KEYS.includes(key) || (key === "noise" && key in link && !nonDefaultKeys.includes(key));
    const data = { ...filterKeys(previous, (key) => !(changes.dataset && isDropped(key))), ...changes };
    if (changes.dataset || changes.x1 || changes.x2)
      data.drawing = this.#listDrawingTexts(data.dataset).join(" ");
    return data;
  }

  /** Only the server knows a dataset's exact base, so it gets each candidate, and uses the first that fits. */
  #listDrawingTexts(dataset) {
    const isCandidate = (base) => base.startsWith(dataset);
    const defaults = this.drawingStore.listDrawings(isCandidate).filter(({ isDefault }) => isDefault);
    const texts = Object.fromEntries(defaults.map(({ base, text }) => [base, text]));
    for (const [base, text] of Object.entries(this.#state.drawings))
      if (text && isCandidate(base)) texts[base] = text;
    return Object.values(texts);
  }

  #isDataKey(page, key, link) {
    return page !== "workshop" && "dataset" in link && this.dataKeys.includes(key);
  }

  /** The user opened `link`, so it replaces what `page` remembered. */
  adoptLink(page, link) {
    const isData = (key) => this.#isDataKey(page, key, link);
    this.#state.settings[page] = filterKeys(link, (key) => !isData(key));
    if (isData("dataset")) this.#state.linkData[page] = filterKeys(link, isData);
  }

  /** Back or Forward within a page led to `link`, so the picks between the two views are undone or redone. */
  undoPicks(link) {
    const { pickedData, pickHistory } = this.#state;
    const previous = this.shownLink;
    if (!("dataset" in link && "dataset" in previous)) return;
    for (const key of this.dataKeys.filter((name) => link[name] !== previous[name])) {
      const wasPicked = key === "drawing" || key === "table" || pickHistory.includes(`${key}=${link[key]}`);
      if (key in link && wasPicked) pickedData[key] = link[key];
      else delete pickedData[key];
    }
    if (!pickedData.dataset) for (const key of DEPENDENT_KEYS) delete pickedData[key];
    const [previousText, text] = [previous.drawing ?? "", link.drawing ?? ""];
    const isSameBase = ["dataset", "x1", "x2", "table"].every((key) => link[key] === previous[key]);
    if (isSameBase && text !== previousText)
      this.drawingStore.followHistory(getDrawingBase(text || previousText), previousText, text);
  }

  /** Records how the server read a link: which settings exist, and which differ from their defaults. */
  recordReply({ page, isArrival, isExternal }, reply) {
    const { link, nonDefaultKeys, drawing } = reply;
    const state = this.#state;
    const isData = (key) => this.#isDataKey(page, key, link);
    this.#shownReply = reply;
    if (isArrival || page === "workshop")
      state.settings[page] = filterKeys(link, (key) => nonDefaultKeys.includes(key) && !isData(key));
    // A setting that was put back to its default is no longer a choice.
    for (const key of this.#changedKeys) {
      if (!(key in link) || nonDefaultKeys.includes(key)) continue;
      delete state.settings[page]?.[key];
      if (key !== "dataset" && !DEPENDENT_KEYS.includes(key) && !link.drawing) delete state.pickedData[key];
    }
    this.#changedKeys.clear();
    if (isArrival && isData("dataset")) this.#recordLinkData(page, reply, isExternal);
    if (link.table) (state.linkData[page] ?? state.pickedData).table = link.table;
    if (drawing) state.drawings[drawing.base] = link.drawing ?? "";
    this.#saveState();
  }

  #recordLinkData(page, { link, nonDefaultKeys }, isExternal) {
    const state = this.#state;
    const data = filterKeys(link, (key) => this.dataKeys.includes(key));
    const isOwnData = link.dataset === "upload" || this.drawingStore.hasDrawing(link.drawing);
    if (isOwnData && !state.pickedData.dataset) state.pickedData = { ...data };
    // A default stays unnamed, so that each tab of the page can open on its own dataset.
    const isNamed = (key) =>
      link.drawing || nonDefaultKeys.includes(key) || state.pickedData[key] === link[key];
    state.linkData[page] = filterKeys(data, isNamed);
    // To open a link that names a dataset is to pick it. A worked example, which has no seed, suits only its page.
    if (isExternal && nonDefaultKeys.includes("dataset") && "seed" in link)
      Object.assign(state, { pickedData: state.linkData[page], linkData: {} });
  }

  resetPage(page) {
    const { positions, linkData } = this.#state;
    for (const key of Object.keys(positions)) if (key.split("/")[0] === page) delete positions[key];
    linkData[page] = {};
  }

  getDrawingText(base) {
    return this.#state.drawings[base] ?? "";
  }

  /** Puts `text` in place of the drawing on `base`, in every link that has one. */
  replaceDrawing(base, text) {
    const state = this.#state;
    state.drawings[base] = text;
    for (const data of [state.pickedData, ...Object.values(state.linkData)]) {
      if (!("drawing" in data && base.startsWith(data.dataset))) continue;
      const otherTexts = data.drawing.split(" ").filter((other) => getDrawingBase(other) !== base);
      data.drawing = [text, ...otherTexts].filter(Boolean).join(" ");
    }
    this.#saveState();
  }

  /** Returns the position in which the tab `view` of a page was left, or the page itself. */
  getPosition(page, view) {
    return this.#state.positions[view ? `${page}/${view}` : page] ?? {};
  }

  savePosition(page, view, position) {
    // A lesson and a class activity set their own position.
    if (page === "workshop" || page === "class") return;
    Object.assign(this.#state.positions, { [page]: position, [`${page}/${view}`]: position });
    this.#saveState();
  }

  #saveState() {
    this.#storage.set("state", JSON.stringify(this.#state));
  }
}
