// The Workshop's answers, hints and solutions, and the progress that this browser stores.

import { createRandomId, StorageEntries } from "./storage.js";

const KIND = "exercise";
const DOUBLE_TAP_MS = 700;

const isSameStep = (a, b) => a.lesson === b.lesson && a.step === b.step;

export class Exercises {
  /** The key "place" holds the last open step, "seed" the student's seed, and any other an exercise's record. */
  #progress = new StorageEntries("localStorage", "1");
  /** The {link, feedback} of the last action that the server graded. */
  #lastResult = null;
  #lastAction = null;

  constructor(app) {
    this.app = app;
    app.outbox.registerHandler(KIND, {
      path: "exercise",
      buildMessage: (data) => ({ ...data, progress: this.readProgress(data.link) }),
      storeResult: (_, { progress }) => this.#storeProgress(progress),
      onResult: ({ link }, { feedback }) => {
        this.#lastResult = { link, feedback };
      },
      onDrained: () => this.#showResult(),
    });
    app.addEventListener("regions", ({ detail: reply }) => this.#storeProgress(reply.progress ?? {}));
    // Another tab has changed the progress. Its open step concerns only that tab.
    window.addEventListener("storage", ({ key }) => {
      const isRecord = key === null || (key.startsWith(this.#progress.prefix) && !key.endsWith("/place"));
      if (isRecord && app.request?.page === "workshop") app.refreshView();
    });
  }

  /** The last open step is left out if `link` names a lesson, so that equal requests stay equal. */
  readProgress(link) {
    const { place, ...progress } = this.#progress.readAll();
    return link.lesson || !place ? progress : { ...progress, place };
  }

  eraseProgress() {
    const { outbox } = this.app;
    for (const entry of outbox.listEntries(KIND))
      if (!entry.data.member || entry.data.member.key) outbox.removeEntry(entry);
    for (const key of Object.keys(this.#progress.readAll())) this.#progress.remove(key);
    this.app.refreshView({ feedback: null });
  }

  submitAnswer(text) {
    this.#submitAction({ type: "answer", text });
  }

  /** `type` is "hint" or "solution". */
  requestHelp(type) {
    if (!this.#submitAction({ type })) return;
    const aside = this.app.page.getRegion("aside");
    aside.classList.add("just-helped");
    setTimeout(() => aside.classList.remove("just-helped"), DOUBLE_TAP_MS);
  }

  /** Returns false if the action only repeats the last one. */
  #submitAction(action) {
    const { app } = this;
    // The form on screen belongs to the step on screen, even while another step is being requested.
    const shownLink = app.links.shownLink;
    const link = !app.isCurrent && isSameStep(app.request.link, shownLink) ? app.request.link : shownLink;
    // The hint button becomes the solution button, so a double tap on it must count once too.
    const signature = JSON.stringify([link, action.text ?? null]);
    const isUnanswered = app.outbox.listEntries(KIND).length > 0;
    const isRecent = performance.now() - this.#lastAction?.time < DOUBLE_TAP_MS;
    if (signature === this.#lastAction?.signature && (isUnanswered || isRecent)) return false;
    this.#lastAction = { signature, time: performance.now() };
    app.page.setBusy(true);
    // While the class's records are unreadable, the step on screen has this browser's numbers, not the class's.
    const isOutsideClass = app.shown?.reply.live?.is_outside_class;
    const member = isOutsideClass ? undefined : app.classroom?.getCredentialsForPage("workshop");
    app.outbox.addEntry(KIND, { link, member, action: { ...action, id: createRandomId() } });
    return true;
  }

  #storeProgress(entries) {
    for (const [key, text] of Object.entries(entries)) this.#progress.set(key, text);
  }

  #showResult() {
    const { app } = this;
    const result = this.#lastResult;
    this.#lastResult = null;
    if (app.request.page !== "workshop") return app.isCurrent && app.page.setBusy(false);
    if (!result || !isSameStep(result.link, app.latestLink)) return app.refreshView();
    // An open prediction shows only the data, so its full picture must open where the lesson says.
    const hasOneFrame = app.player.scene && app.player.frameCount === 1;
    app.refreshView({ feedback: result.feedback }, hasOneFrame ? {} : null);
  }
}
