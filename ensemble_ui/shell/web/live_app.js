// The app with a server: its views come from the routes, and the user's own things are stored in the browser.

import { DeferredPlotly } from "../../player/web/deferred_plotly.js";
import { listenForActions } from "./actions.js";
import { App } from "./app.js";
import { Connection, RejectedError, waitBeforeRetry } from "./connection.js";
import { listenForDownloads } from "./download.js";
import { DrawingEditor } from "./drawing_editor.js";
import { DrawingStore } from "./drawing_store.js";
import { Exercises } from "./exercises.js";
import { LinkBuilder } from "./link_builder.js";
import { Outbox } from "./outbox.js";
import { StorageEntries, storageEvents } from "./storage.js";
import { TableUpload } from "./table_upload.js";
import { Tour } from "./tour.js";
import { Address, isLoopbackUrl } from "./url_state.js";
import { ViewClient } from "./view_client.js";

const NO_STORAGE =
  "This browser cannot store anything for this app. Your progress, drawings and uploaded table will be lost " +
  "when you close or reload the page. Download your results before you leave.";

/** Retries until the script has loaded. Streamlit's own copy also sets window.Plotly, so ours is captured at once. */
const loadPlotly = (assets) =>
  new Promise((resolve) => {
    const script = document.createElement("script");
    Object.assign(script, {
      src: new URL("plotly.js", assets),
      onload: () => resolve(window.Plotly),
      onerror: () => {
        script.remove();
        resolve(waitBeforeRetry().then(() => loadPlotly(assets)));
      },
    });
    document.head.append(script);
  });

export class LiveApp extends App {
  /** `setup` is written by shell/frame.py. */
  constructor(assets, setup) {
    const root = new URL("..", assets);
    const drawings = new DrawingStore();
    const links = new LinkBuilder(setup.dataKeys, drawings);
    super({ address: new Address(root, setup.pages), glossary: setup.glossary, assets, links });
    Object.assign(this, { setup, drawings });
    storageEvents.addEventListener("failure", () => this.#warnOfStorageFailure(), { once: true });
    this.connection = new Connection(root, (text) => this.page.showMessage("connection", text));
    this.outbox = new Outbox(this.connection, (text) => this.page.showMessage("rejected", text));
    this.membership = new StorageEntries("localStorage", "class");
    this.exercises = new Exercises(this);
    this.drawingEditor = new DrawingEditor(this);
    this.tables = new TableUpload(this);
    this.tour = new Tour(this);
    listenForActions(this);
    listenForDownloads(this);
    this.#start(assets);
  }

  async #start(assets) {
    await this.tables.store.load();
    this.connectSource(new ViewClient(this), {
      Plotly: new DeferredPlotly(
        () => loadPlotly(assets),
        (isLoading) => this.setSettling("plotly", isLoading),
      ),
      changeSettings: (changes, options) => this.changeSettings(changes, options),
      changeDrawing: (drawing, isPreview) => this.drawingEditor.editDrawing(drawing, isPreview),
      fetchDetail: (index) => this.fetchForView(`detail/${index}`).then((response) => response?.text()),
    });
    await this.#loadClassroom(this.address.read().page);
    this.addEventListener("request", () => this.#loadClassroom(this.request.page));
    this.addEventListener("shown", () => this.outbox.deliverAll(), { once: true });
    window.addEventListener("storage", () => this.#loadClassroom());
    window.addEventListener("popstate", () => {
      this.address.cancel();
      const target = this.address.read();
      if (target.page === this.request.page) this.links.undoPicks(target.link);
      this.showLink(target);
    });
    const isExternal = performance.getEntriesByType("navigation")[0]?.type === "navigate";
    this.showLink(this.drawingEditor.restoreDrawing(this.address.read()), isExternal);
  }

  /** A user who works alone never loads the script of a live class. */
  async #loadClassroom(page) {
    if (this.classroom || !(page === "class" || this.membership.readAll().code)) return;
    const { Classroom } = await import("../../classroom/web/classroom.js");
    this.classroom ??= new Classroom(this);
  }

  requestView(request, position) {
    super.requestView({ drawing: this.drawingEditor.getUnsavedDrawing(request), ...request }, position);
  }

  /** Returns the body of a view request: the link, and whatever the page needs from the browser's storage. */
  buildMessage({ page, link, isArrival, drawing, feedback }) {
    const member = this.classroom?.getCredentialsForPage(page);
    const message = { page, link, is_arrival: Boolean(isArrival), member };
    if (page === "workshop") return { ...message, feedback, progress: this.exercises.readProgress(link) };
    return { ...message, drawing, table: this.tables.store.findTable(link.table)?.token ?? "" };
  }

  /** Posts the latest view to a route, and sends its table again if the server has lost it. */
  async postView(path, signal) {
    const { page, drawing } = this.request;
    const request = { page, drawing, link: this.latestLink };
    try {
      return await this.connection.post(path, this.buildMessage(request), { signal });
    } catch (error) {
      if (error.status !== 409) throw error;
      await this.tables.resendTable(request.link);
      return this.connection.post(path, this.buildMessage(request), { signal });
    }
  }

  /** Like `postView`, but on failure it shows the reason and resolves to undefined. */
  async fetchForView(path) {
    this.page.showMessage("failed", "");
    try {
      return await this.postView(path);
    } catch (error) {
      if (error instanceof RejectedError) this.page.showMessage("failed", error.message);
    }
  }

  /** Returns the URL of a view as other devices reach it. */
  buildPublicUrl(page, link) {
    const url = this.address.buildUrl(page, link);
    if (this.setup.classroomHost && isLoopbackUrl(url)) url.hostname = this.setup.classroomHost;
    return url;
  }

  #warnOfStorageFailure() {
    this.page.node.dataset.unstored = "";
    this.page.showMessage("storage", NO_STORAGE);
  }
}
