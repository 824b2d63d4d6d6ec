// Follow me: the instructor's tab sends its view, and the students' tabs show the same one.

import { RejectedError, waitBeforeRetry } from "../../shell/web/connection.js";
import { StorageEntries } from "../../shell/web/storage.js";
import { extractPosition } from "../../shell/web/url_state.js";

const BROADCAST_INTERVAL_MS = 80;
const CLASS_VIEW = { page: "class", link: {}, speed: null };

const serializeSettings = ({ page, link }) =>
  JSON.stringify([page, Object.entries(link).filter(([key]) => !(key in extractPosition(link)))]);

export class FollowMode {
  // The role, "leading" or "exploring", belongs to one tab and outlives a reload.
  #tabStorage = new StorageEntries("sessionStorage", "follow");
  #role = this.#tabStorage.readAll().role;
  #lastBroadcast = null;
  #isBroadcasting = false;
  /** The instructor's view {page, link, speed}, until this tab's player is at its position. */
  #targetView = null;
  #isNavigating = false;

  constructor(classroom) {
    Object.assign(this, { classroom, app: classroom.app });
    this.app.addEventListener("request", () => this.#detectExploring());
    setInterval(() => this.#broadcastView(), BROADCAST_INTERVAL_MS);
  }

  #setRole(role) {
    this.#role = role;
    this.#tabStorage.set("role", role);
    this.classroom.renderBar();
  }

  /** Returns the bar's buttons as [label, onclick, isPrimary]. */
  listButtons() {
    const { lead, is_following_paused } = this.classroom.status;
    if (this.classroom.isInstructor) {
      if (lead && this.#role === "leading" && !is_following_paused)
        return [["Stop Follow me", () => this.stopLeading(), true]];
      const stopButtons = lead ? [["Stop Follow me", () => this.stopLeading()]] : [];
      return [...stopButtons, [lead ? "Follow this tab" : "Follow me", () => this.#startLeading()]];
    }
    if (!lead) return [];
    if (this.#role === "exploring") return [["Follow the instructor", () => this.#resumeFollowing(), true]];
    return [["Following. Explore on my own", () => this.#setRole("exploring")]];
  }

  #readOwnView() {
    const { request, link, player } = this.app;
    // Each student has a screen of their own on the class's page.
    if (request.page === "class") return CLASS_VIEW;
    const speed = player.transport.isPlaying ? Number(player.transport.speedSelect.value) : null;
    return { page: request.page, link, speed };
  }

  async #startLeading() {
    if (!(await this.classroom.sendCommand("lead", { lead: this.#readOwnView(), begins: true }))) return;
    this.#lastBroadcast = null;
    this.#setRole("leading");
  }

  stopLeading() {
    this.#setRole("");
    return this.classroom.sendCommand("lead", { lead: null });
  }

  /** The role belongs to one class. Call this before the tab's class code changes. */
  leaveClass() {
    if (this.#role === "leading" && this.classroom.status?.lead) this.stopLeading();
    else this.#setRole("");
  }

  /** During playback each screen plays by itself, so only the start and the end are sent. */
  async #broadcastView() {
    const { classroom, app } = this;
    const isLeading = this.#role === "leading" && classroom.isInstructor && classroom.status?.lead;
    if (!isLeading || !app.isCurrent || this.#isBroadcasting) return;
    const view = this.#readOwnView();
    const signature = view.speed === null ? JSON.stringify(view) : `${serializeSettings(view)} ${view.speed}`;
    if (signature === this.#lastBroadcast) return;
    this.#isBroadcasting = true;
    try {
      await app.connection.post(
        "class/lead",
        { lead: view, member: classroom.getCredentials() },
        { willRetry: true },
      );
      classroom.showMessage("");
      this.#lastBroadcast = signature;
    } catch (error) {
      if (error instanceof RejectedError) {
        classroom.showMessage(error.message);
        this.#lastBroadcast = signature;
      } else await waitBeforeRetry();
    }
    this.#isBroadcasting = false;
  }

  handleStatus({ lead, activity }, previous) {
    if (this.classroom.isInstructor) {
      if (!lead && previous?.lead && this.#role) this.#setRole("");
      return;
    }
    // A new activity brings every student to it, and so does the start of Follow me.
    if (previous && activity && activity !== previous.activity) {
      this.#setRole("");
      this.#showView(CLASS_VIEW);
    } else if (lead && previous && !previous.lead) this.#resumeFollowing();
    else if (lead && this.#role !== "exploring" && lead.at !== previous?.lead?.at) this.#showView(lead);
  }

  #resumeFollowing() {
    this.#setRole("");
    this.#showView(this.classroom.status.lead);
  }

  #showView(view) {
    const { app } = this;
    this.#targetView = view;
    const shownView = app.isCurrent && { page: app.request.page, link: app.shown.reply.link };
    if (shownView && serializeSettings(view) === serializeSettings(shownView))
      return this.applyLeaderPosition();
    this.#isNavigating = true;
    this.classroom.navigate(view.page, view.link);
    this.#isNavigating = false;
  }

  /** Once the settings on screen are the instructor's, moves the player to the same round. */
  applyLeaderPosition() {
    const view = this.#targetView;
    const { player } = this.app;
    this.#targetView = null;
    if (!view || view.page === "class" || !player.scene) return;
    const [target, current] = [extractPosition(view.link), player.position];
    const frame = (target.round - 1) * player.phaseCount + ((target.phase ?? 1) - 1) || 0;
    player.transport.pause(false);
    if (target.point !== current.point || target.show !== current.show) {
      player.setInitialPosition({ round: "1", ...target });
      player.showScene(player.scene, { id: player.root.dataset.scene, drawing: player.sketchpad.drawing });
    }
    player.jumpToFrame(frame, Math.abs(frame - player.frame) === 1);
    if (view.speed === null) return;
    player.transport.speedSelect.value = view.speed;
    player.transport.play();
  }

  /** A following student who requests another view starts exploring. */
  #detectExploring() {
    const isOwnRequest = !this.#isNavigating && !this.app.request.isRefresh && this.classroom.status?.lead;
    if (!isOwnRequest || this.classroom.isInstructor) return;
    this.#targetView = null;
    this.#setRole("exploring");
  }
}
