// The page's regions. They outlive Streamlit's reruns, and each is filled with HTML from the server.

import { createElement, DeferredResizeObserver } from "../../player/web/dom.js";
import { FIELDS, morphContent } from "./morph.js";
import { createTermMarker } from "./terms.js";

const BUSY_NOTICE_DELAY_MS = 250;
const REGIONS_WITH_TERMS = ["headline", "aside", "algorithm"];
const PAGE_REGIONS = [...REGIONS_WITH_TERMS, "settings", "code", "notices", "below", "attempt-preview"];
const phoneQuery = matchMedia("(width <= 768px)");
const createRegion = (name, tag = "div") => createElement(`${tag}.${name}`, { "data-region": name });

export class Page {
  #writtenHtml = new WeakMap();
  #busyTimer;

  constructor(assets, glossary) {
    this.assets = assets;
    this.markTerms = createTermMarker(glossary);
    this.welcome = createElement("div.welcome", { "data-testid": "welcome" });
    this.algorithm = createRegion("algorithm");
    this.settings = createRegion("settings");
    this.code = createRegion("code");
    this.error = createElement("p.notice.notice-refusal", { role: "alert", hidden: "" });
    this.status = createElement("p.status", { role: "status", hidden: "" });
    this.messages = createElement("div.notices");
    const toggle = createElement(
      "button.more-settings",
      { type: "button", "aria-expanded": false },
      "All settings",
    );
    toggle.onclick = () => toggle.setAttribute("aria-expanded", toggle.ariaExpanded !== "true");
    this.settingsToggle = toggle;
    this.stage = createElement("div.stage", {}, this.status, this.error);
    const headings = [this.welcome, createRegion("headline", "header"), createRegion("notices")];
    this.top = createElement("div.top", {}, ...headings, this.messages);
    this.node = createElement(
      "div.app",
      { "data-testid": "app" },
      this.top,
      createElement("div.body", {}, createRegion("aside"), this.stage),
      createRegion("attempt-preview"),
      createRegion("below"),
    );
    // The picture takes the height that the headline and the notices leave.
    const setTopHeight = () => this.node.style.setProperty("--top", `${this.top.offsetHeight}px`);
    new DeferredResizeObserver(setTopHeight).observe(this.top);
    phoneQuery.addEventListener("change", () => this.arrangeRegions());
  }

  get id() {
    return this.node.dataset.page;
  }

  /** `html` is a page's explanation, which comes from Streamlit because it never changes. */
  mountRegion(name, parent, html) {
    if (html && this.#writtenHtml.get(parent) !== html) {
      this.#writtenHtml.set(parent, html);
      parent.innerHTML = html;
      this.markTerms(parent);
      // On a phone these scroll horizontally, which the keyboard can do only if they are focusable.
      for (const scroller of parent.querySelectorAll("table, .math.block")) scroller.tabIndex = 0;
    }
    if (name === "sidebar") this.sidebar = parent;
    const node = { main: this.node, code: this.code }[name];
    if (node && node.parentNode !== parent) parent.append(node);
    this.arrangeRegions();
  }

  attachPlayer(player) {
    this.player = player;
    const caption = player.caption.node;
    new MutationObserver(() => this.markTerms(caption)).observe(caption, { childList: true });
    const showPhase = () => this.algorithm.setAttribute("data-phase", player.root.dataset.phase);
    new MutationObserver(showPhase).observe(player.root, { attributeFilter: ["data-phase"] });
  }

  /** The settings are in the sidebar, or under the picture on a phone, or beside it in the presenter view. */
  arrangeRegions() {
    const { player, settings } = this;
    const isPresenting = Boolean(player?.isPresenting);
    const isDocked = player && !player.root.hidden && (phoneQuery.matches || isPresenting);
    const settingsParent = isDocked ? player.dock : phoneQuery.matches ? this.stage : this.sidebar;
    if (settingsParent && settings.parentNode !== settingsParent)
      settingsParent.append(settings, this.settingsToggle);
    const algorithmParent = phoneQuery.matches ? this.node : this.sidebar;
    if (algorithmParent && algorithmParent.lastChild !== this.algorithm)
      algorithmParent.append(this.algorithm);
    // The presenter view covers the page, but must still say when its picture is out of date.
    if (isPresenting === (this.messages.parentNode !== this.top)) return;
    (isPresenting ? player.root : this.top).append(this.messages);
    (isPresenting ? player.root : this.stage).prepend(this.status);
  }

  getRegion(name) {
    return (
      { settings: this.settings, code: this.code, algorithm: this.algorithm }[name] ??
      this.node.querySelector(`[data-region=${name}]`)
    );
  }

  /** `draggedControl` is left unchanged. */
  writeRegions(regions, draggedControl) {
    for (const [name, html] of Object.entries(regions)) {
      const node = this.getRegion(name);
      // The user may have changed an input, so a region that has one is always written again.
      if (!node || (this.#writtenHtml.get(node) === html && !node.querySelector(FIELDS))) continue;
      this.#writtenHtml.set(node, html);
      morphContent(node, html, draggedControl);
      if (REGIONS_WITH_TERMS.includes(name)) this.markTerms(node);
    }
    for (const image of this.settings.querySelectorAll("[data-asset]")) {
      const { href } = new URL(image.dataset.asset, this.assets);
      if (image.src !== href) image.src = href;
    }
  }

  /** A new `id` empties the regions. */
  setPageId(id) {
    if (this.id === id) return;
    this.node.dataset.page = id;
    document.body.classList.toggle("no-sidebar", id === "workshop" || id === "class");
    this.writeRegions(Object.fromEntries(PAGE_REGIONS.map((name) => [name, ""])));
  }

  /** Shows a notice that comes from the browser, in place of the last with this `id`. Empty `text` removes it. */
  showMessage(id, text) {
    this.messages.querySelector(`[data-id=${id}]`)?.remove();
    if (text)
      this.messages.append(createElement("p.notice.notice-warning", { role: "alert", "data-id": id }, text));
  }

  /** Shows why the view has no picture. */
  showError(text) {
    this.error.textContent = text;
    this.error.hidden = !text;
  }

  /** Says that the picture is out of date, if that lasts for `BUSY_NOTICE_DELAY_MS`. */
  setBusy(isBusy, queuePosition = 0) {
    const otherJobs = queuePosition === 1 ? "1 other job" : `${queuePosition} other jobs`;
    this.status.textContent = queuePosition
      ? `The server is busy. You are in the queue, after ${otherJobs}.`
      : "Fitting…";
    if (this.node.ariaBusy === String(isBusy)) return;
    this.node.ariaBusy = isBusy;
    clearTimeout(this.#busyTimer);
    this.status.hidden = true;
    if (isBusy)
      this.#busyTimer = setTimeout(() => this.status.removeAttribute("hidden"), BUSY_NOTICE_DELAY_MS);
  }
}
