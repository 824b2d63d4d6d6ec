// A browser's part in a live class. It is loaded only on the class's page, or after joining a class.

import { createElement, replaceChildrenIfChanged } from "../../player/web/dom.js";
import { RejectedError, sleep, waitBeforeRetry } from "../../shell/web/connection.js";
import { createRandomId } from "../../shell/web/storage.js";
import { LAST_ROUND } from "../../shell/web/url_state.js";
import { localizeDeadlines } from "./deadlines.js";
import { FollowMode } from "./follow.js";
import { listenForCommands } from "./forms.js";
import { Membership } from "./membership.js";
import { ActivityTools } from "./tools.js";

const ENTRY_KIND = "class-entry";
const BOARD_THROTTLE_MS = 120; // Answers that arrive within this time reach the board together.
const SIMULATION_INTERVAL_MS = 200;
// At the default speed, a scene with phases would take minutes, and a few rounds would be over at once.
const [STEADY_SPEED, FEW_ROUNDS] = [4, 40];

export class Classroom {
  /** The last reply of the long poll. */
  status = null;
  /** The `live` field of the view on screen. */
  activity = {};
  /** The class has changed since the view was requested. */
  #isStale = false;
  #isSimulating = false;
  #pollController = null;
  /** The name of the command whose rejection is on screen. */
  #rejectedCommand = null;
  /** Stops a poll's playback at the frame that its lesson names. */
  #playbackObserver = null;

  constructor(app) {
    const membership = new Membership(app.membership);
    Object.assign(this, { app, membership, credentials: membership.readCredentials() });
    this.bar = createElement("div.class-bar", { "data-testid": "class-bar" });
    app.page.messages.prepend(this.bar);
    this.followMode = new FollowMode(this);
    this.tools = new ActivityTools(this);
    listenForCommands(this);
    app.addEventListener("shown", () => this.#handleShown(app.shown.reply));
    app.addEventListener("regions", () => localizeDeadlines(app.page.node));
    // A browser allows six connections to a server, so a hidden tab must not hold one.
    document.addEventListener("visibilitychange", () => this.#pollStatus());
    app.outbox.registerHandler(ENTRY_KIND, {
      path: "class/enter",
      buildMessage: (message) => message,
      onDrained: () => this.refreshView(),
    });
    // Another tab has joined, left or signed out. An instructor's tabs may show different classes.
    window.addEventListener("storage", () => {
      const { token, key, code } = membership.readCredentials();
      const isSameStudent = code === this.credentials.code && token === this.credentials.token;
      if (key === this.credentials.key && (key || isSameStudent)) return;
      this.credentials = { token, key, code };
      this.#restartPolling();
    });
    this.#restartPolling();
  }

  get isInstructor() {
    return Boolean(this.credentials.key);
  }

  /** The student has made an entry that the view on screen may not include. */
  get hasUnconfirmedEntry() {
    return this.#isStale || this.app.outbox.listEntries(ENTRY_KIND).length > 0;
  }

  /** The browser's secret token is created, and stored, only when it first joins or signs in. */
  getCredentials(overrides = {}) {
    const { app, credentials } = this;
    credentials.token ||= app.membership.readAll().token || createRandomId();
    app.membership.set("token", credentials.token);
    return { ...credentials, page_url: app.buildPublicUrl("class", {}).href, ...overrides };
  }

  /** Returns undefined if the views of `page` do not depend on who requests them. */
  getCredentialsForPage(page) {
    const { key, code } = this.credentials;
    const isNeeded = (page === "class" || page === "workshop") && (key || code);
    return isNeeded ? this.getCredentials() : undefined;
  }

  /** Stores a change of class or of key. Empty text removes an entry. */
  updateCredentials(changes) {
    if ("code" in changes && changes.code !== (this.credentials.code ?? "")) this.followMode.leaveClass();
    for (const [name, text] of Object.entries(changes)) {
      this.credentials[name] = text || undefined;
      this.membership.storeCredential(name, text);
    }
    this.#restartPolling();
  }

  #restartPolling() {
    this.status = null;
    this.renderBar();
    this.#pollStatus();
    this.refreshView();
  }

  /** Resolves to the server's reply, or to null after showing why there is none. */
  async sendCommand(name, values = {}, credentialOverrides = {}) {
    try {
      const member = this.getCredentials(credentialOverrides);
      const response = await this.app.connection.post(`class/${name}`, { ...values, member });
      this.showMessage("");
      return (await response.json()) ?? {};
    } catch (error) {
      if (error instanceof RejectedError) this.showMessage(error.message, name);
      return null;
    }
  }

  /** Queues a vote, a drawing or a stump. It replaces the student's earlier entry for the same step. */
  submitEntry(values) {
    const { outbox } = this.app;
    const member = this.getCredentials();
    const superseded = outbox
      .listEntries(ENTRY_KIND)
      .filter(({ data }) => data.step === values.step && data.member.code === member.code);
    for (const entry of superseded) outbox.removeEntry(entry);
    outbox.addEntry(ENTRY_KIND, { ...values, member });
  }

  showMessage(text, rejectedCommand = null) {
    this.#rejectedCommand = rejectedCommand;
    this.app.page.showMessage("class", text);
  }

  async #pollStatus() {
    this.#pollController?.abort();
    this.#pollController = new AbortController();
    const { signal } = this.#pollController;
    while (this.credentials.code && !signal.aborted && !document.hidden) {
      try {
        const message = { member: this.getCredentials(), seen: this.status?.version };
        const response = await this.app.connection.post("class/watch", message, { signal, willRetry: true });
        this.#handleStatus(await response.json());
        if (this.isInstructor) await sleep(BOARD_THROTTLE_MS);
      } catch {
        await waitBeforeRetry();
      }
    }
  }

  #handleStatus(status) {
    if (status.gone) {
      this.status = null;
      this.updateCredentials({ code: "", [status.forget]: "" });
      return this.showMessage(status.gone);
    }
    const previous = this.status;
    this.status = status;
    this.followMode.handleStatus(status, previous);
    this.renderBar();
    if (status.screens === previous?.screens) return;
    // "advance" is rejected because of the answers so far, and those have changed.
    if (this.#rejectedCommand === "advance") this.showMessage("");
    this.refreshView();
  }

  /** A pending request is never replaced, because a steady stream of answers would then let none complete. */
  refreshView() {
    const { app } = this;
    const page = app.request?.page;
    this.#isStale = page === "class" || (page === "workshop" && !this.isInstructor);
    if (!this.#isStale || !app.isCurrent) return;
    this.#isStale = false;
    app.refreshView();
  }

  /** Opens a view. Another page is opened as Back would open it, so that Streamlit changes its page too. */
  navigate(page, link) {
    const { app } = this;
    if (page === app.request.page) return app.openLink({ page, link });
    app.address.push(page, link);
    window.dispatchEvent(new PopStateEvent("popstate"));
  }

  #handleShown(reply) {
    const [previous, activity] = [this.activity, reply.live ?? {}];
    this.activity = activity;
    if (reply.scene && activity.step && activity.step !== previous.step) this.#startStep(reply);
    this.tools.setActivity(activity);
    this.followMode.applyLeaderPosition();
    this.renderBar();
    if ("code" in activity && activity.code !== (this.credentials.code ?? ""))
      this.updateCredentials({ code: activity.code });
    if (activity.simulates) this.#simulateStudents();
    if (this.#isStale) queueMicrotask(() => this.refreshView());
  }

  #startStep({ live, scene, sceneId }) {
    const { player, page } = this.app;
    const autoplays = live.plays && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    player.transport.pause(false);
    this.#playbackObserver?.disconnect();
    player.setInitialPosition({ round: LAST_ROUND, ...live.position });
    player.showScene(scene, { id: sceneId, isLatest: true });
    this.showMessage("");
    page.showMessage("rejected", "");
    page.node.scrollIntoView({ block: "start" });
    const endFrame = player.frame;
    if (!autoplays || endFrame === 0) return;
    player.jumpToFrame(0);
    const isSteady = player.phaseCount > 1 ? scene.rounds > 1 : scene.rounds <= FEW_ROUNDS;
    if (isSteady) player.transport.speedSelect.value = STEADY_SPEED;
    player.transport.play();
    this.#playbackObserver = new MutationObserver((_, observer) => {
      const isSameScene = player.root.dataset.scene === sceneId;
      if (isSameScene && player.frame < endFrame) return;
      observer.disconnect();
      if (!isSameScene || endFrame === player.frameCount - 1) return;
      player.transport.pause();
      player.jumpToFrame(endFrame);
    });
    this.#playbackObserver.observe(player.root, { attributeFilter: ["data-frame"] });
  }

  /** Simulated students answer one by one, as real ones do. */
  async #simulateStudents() {
    if (this.#isSimulating) return;
    this.#isSimulating = true;
    while (this.activity.simulates) {
      await this.sendCommand("simulate", { step: this.activity.step });
      await sleep(SIMULATION_INTERVAL_MS);
    }
    this.#isSimulating = false;
  }

  /** On every page, the bar names the class and offers Follow me. */
  renderBar() {
    const { status, app } = this;
    const title = status && (this.isInstructor ? `Class code ${this.credentials.code}` : status.name);
    const buttons = status ? this.followMode.listButtons() : [];
    if (status && app.request?.page !== "class") {
      const label = status.activity && !this.isInstructor ? "Go to the activity" : "Back to the class";
      buttons.push([label, () => this.navigate("class", {})]);
    }
    replaceChildrenIfChanged(this.bar, [title, buttons.map(([label]) => label)], () => [
      ...(title ? [createElement("bdi", { title: status.title }, title)] : []),
      ...buttons.map(([label, onclick, isPrimary]) =>
        createElement(isPrimary ? "button.primary" : "button", { type: "button", onclick }, label),
      ),
    ]);
  }
}
