// Keeps the screen equal to its address: a change gives a new link, and the link gives all that is shown.
//
// This class handles only what the user wants to see, where a newer request replaces an older one. What the user
// did goes through outbox.js. Views come from a source, which is a ViewClient or an offline page's SceneTable:
//
//   source.requestView(request, onReply)  calls onReply(request, reply), once more for each queue position
//   source.prefetchViews(requests)
//
// A request is {page, link, isPreview, ...}. A reply is {link, nonDefaultKeys, regions, scene, sceneId,
// errorMessage, queuePosition, start, drawing}.

import { Player } from "../../player/web/player.js";
import { Controls, SETTLE_MS } from "./controls.js";
import { LinkBuilder } from "./link_builder.js";
import { Page } from "./page.js";
import { listenForTooltips } from "./tooltips.js";
import { extractPosition, LAST_ROUND } from "./url_state.js";

/** Dispatches "request" for each request, "regions" when its HTML is written, and "shown" when it is complete. */
export class App extends EventTarget {
  /** The latest request. */
  request = null;
  /** The last {request, reply} that was completely shown. */
  shown = null;
  /** Where the player opens with the next scene. Null keeps its position. */
  #nextPosition = null;
  #requestCount = 0;
  #lastPaintedNumber = 0;
  #settleTimer;
  #settlingReasons = new Set();

  constructor({ address, glossary, assets = null, links = new LinkBuilder() }) {
    super();
    Object.assign(this, { address, links, page: new Page(assets, glossary) });
    this.controls = new Controls(this);
    listenForTooltips();
  }

  /** `host` has Plotly, and those of the player's callbacks that need a server. */
  connectSource(source, host) {
    this.source = source;
    this.player = new Player(this.page.stage, {
      onIdle: () => this.#writeAddress(),
      placeSettings: () => this.page.arrangeRegions(),
      ...host,
    });
    this.page.attachPlayer(this.player);
  }

  get isCurrent() {
    return this.shown?.request === this.request;
  }

  /** The link of the view on screen, with the player's position. */
  get link() {
    const { round, ...otherPosition } = this.player.position;
    const hasRounds = round && (!this.player.scene || this.player.frameCount > 1);
    return { ...this.shown?.reply.link, ...(hasRounds && { round }), ...otherPosition };
  }

  /** The link of the latest request, which may not be on screen yet. */
  get latestLink() {
    return this.isCurrent ? this.link : this.request.link;
  }

  /** Shows a link that is already in the address bar. `isExternal`: the user typed it, or came from elsewhere. */
  showLink({ page, link }, isExternal = false) {
    this.links.adoptLink(page, link);
    this.requestView({ page, link, isArrival: true, isExternal }, extractPosition(link));
  }

  openLink(target) {
    this.address.push(target.page, target.link);
    this.showLink(target);
  }

  /** Follows the navigation. The page opens as it was left, on the data that the user has picked. */
  visitPage(page) {
    const link = page === "workshop" || page === "class" ? {} : this.links.buildLink(page);
    this.address.push(page, link);
    this.requestView({ page, link }, this.links.getPosition(page));
  }

  /** `isPreview` is a step of a drag. `replacesHistory` adds no entry to the history. */
  changeSettings(changes, { isPreview, holdsAxes, replacesHistory } = {}) {
    const { page } = this.request;
    const link = this.links.applyChanges(page, changes, isPreview);
    const position = "view" in changes ? this.links.getPosition(page, changes.view) : null;
    if ("dataset" in changes) this.player.followPoint(null);
    if (!isPreview) {
      const fullLink = { ...link, ...(position ?? this.#nextPosition ?? this.player.position) };
      if (replacesHistory) this.address.replace(page, fullLink);
      else this.address.push(page, fullLink);
    }
    this.requestView({ page, link, isPreview, holdsAxes }, position);
  }

  prefetchSettings(changeList) {
    if (!this.request) return;
    const { page } = this.request;
    const requests = changeList.map((changes) => ({ page, link: this.links.previewChanges(page, changes) }));
    this.source.prefetchViews(requests);
  }

  /** Requests the same view again, with `overrides` added to the request. */
  refreshView(overrides = {}, position = null) {
    const { page, feedback } = this.request;
    const request = this.isCurrent ? { page, feedback, link: this.shown.reply.link } : this.request;
    this.requestView({ ...request, ...overrides, isRefresh: true }, position);
  }

  requestView(request, position) {
    if (position) {
      this.player.transport.pause(false);
      this.#nextPosition = position;
    }
    this.request = { ...request, number: ++this.#requestCount };
    clearTimeout(this.#settleTimer);
    this.page.setBusy(true);
    this.dispatchEvent(new Event("request"));
    this.source.requestView(this.request, (answered, reply) => this.#handleReply(answered, reply));
  }

  /** The page has `data-settling` while there is any `reason` why its axes are not final. */
  setSettling(reason, isSettling) {
    if (isSettling) this.#settlingReasons.add(reason);
    else this.#settlingReasons.delete(reason);
    this.page.node.toggleAttribute("data-settling", this.#settlingReasons.size > 0);
  }

  #handleReply(request, reply) {
    if (request !== this.request) return this.#paintSuperseded(request, reply);
    this.page.setPageId(request.page);
    this.page.writeRegions(reply.regions, this.controls.draggedControl);
    if (!request.isPreview) this.links.recordReply(request, reply);
    this.dispatchEvent(new CustomEvent("regions", { detail: reply }));
    if (reply.queuePosition !== null) return this.page.setBusy(true, reply.queuePosition);
    this.#paintScene(request, reply);
    this.shown = { request, reply };
    this.dispatchEvent(new Event("shown"));
    this.#writeAddress();
    if (request.holdsAxes) this.#scheduleAxisRelease();
  }

  /** During a drag, an older picture is better than none. */
  #paintSuperseded(request, reply) {
    const isDragStep = (request.isPreview || request.holdsAxes) && !this.#nextPosition;
    if (!isDragStep || !reply.scene || request.number < this.#lastPaintedNumber) return;
    this.#paintScene(request, reply);
    this.page.setBusy(true);
  }

  #paintScene(request, reply) {
    const { page, player } = this;
    this.#lastPaintedNumber = request.number;
    page.showError(reply.errorMessage);
    // A slider may pass through values that have no picture. The last picture stays while it is held.
    if (reply.scene || !request.isPreview) {
      const position = this.#nextPosition;
      this.#nextPosition = null;
      if (position) player.setInitialPosition(Object.keys(position).length ? position : (reply.start ?? {}));
      player.showScene(reply.scene, {
        id: reply.sceneId,
        holdAxes: request.holdsAxes,
        drawing: reply.drawing,
        isLatest: request === this.request,
      });
      page.arrangeRegions();
    }
    this.setSettling("held axes", false);
    page.setBusy(false);
  }

  #scheduleAxisRelease() {
    this.setSettling("held axes", true);
    this.#settleTimer = setTimeout(() => {
      if (this.controls.draggedControl) return this.#scheduleAxisRelease();
      this.player.releaseAxes();
      this.setSettling("held axes", false);
    }, SETTLE_MS);
  }

  #writeAddress() {
    if (!this.isCurrent || this.request.isPreview) return;
    const { page } = this.request;
    const { position, isAtEnd, transport } = this.player;
    const { link } = this.shown.reply;
    this.links.savePosition(page, link.view, isAtEnd ? { ...position, round: LAST_ROUND } : position);
    this.address.replace(page, transport.isPlaying ? link : this.link);
  }
}
