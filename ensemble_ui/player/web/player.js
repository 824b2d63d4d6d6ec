// The player: holds the state {round, phase, pick} and renders every part of a scene from it. `pick` is the
// index of the selected point.
//
// `host` provides `Plotly`, and optionally these callbacks: `onIdle()` when the position stops changing,
// `changeSettings(changes, options)`, `changeDrawing(drawing, isPreview)`, `fetchDetail(index)` and
// `placeSettings()`. An exported file has no server, so it provides only the first and the last.

import { Cells } from "./cells.js";
import { DetailPanel } from "./detail_panel.js";
import { createElement, replaceChildrenIfChanged } from "./dom.js";
import { releaseGrids } from "./fields.js";
import { Filmstrip } from "./filmstrip.js";
import { guardDoubleClicks, guardSlidersFromSwipes } from "./gestures.js";
import { attachKeyboardShortcuts } from "./keyboard.js";
import { setPresenting } from "./presenter.js";
import { saveScreenshot } from "./screenshot.js";
import { Sketchpad } from "./sketchpad.js";
import { TextBox } from "./text.js";
import { computeZoom, getTheme, isDarkTheme } from "./theme.js";
import { Transport } from "./transport.js";
import { clamp, getBroadcastLength, resolveValue } from "./values.js";

const TRANSITION_MS = 550;
const SLOW_TRANSITION_MS = 2800;
const END = Number.POSITIVE_INFINITY;
const prefersReducedMotion = () => matchMedia("(prefers-reduced-motion: reduce)").matches;

export class Player {
  constructor(parent, host) {
    Object.assign(this, { parent, host, cells: new Cells(this), state: { round: 0, phase: 0, pick: 0 } });
    this.phaseBar = createElement("div.ep-phases");
    this.caption = new TextBox(createElement("div.ep-caption", { "data-testid": "caption" }));
    this.filmstrip = new Filmstrip(this);
    this.transport = new Transport(this);
    this.sketchpad = new Sketchpad(this);
    this.detailPanel = new DetailPanel(this);
    this.screen = createElement(
      "div.ep-screen",
      {},
      createElement("div.ep-stage", {}, this.cells.grid),
      this.phaseBar,
      this.caption.node,
    );
    this.dock = createElement("div.ep-dock");
    const top = createElement(
      "div.ep-top",
      {},
      this.screen,
      this.filmstrip.node,
      this.transport.node,
      this.dock,
      this.detailPanel.node,
    );
    this.root = createElement(
      "div.ep-player",
      { "data-testid": "player", tabindex: -1, hidden: "" },
      top,
      this.cells.below,
    );
    parent.append(this.root);
    attachKeyboardShortcuts(this);
    guardSlidersFromSwipes();
    guardDoubleClicks();
    window.addEventListener("resize", () => this.#updateStyle());
    // The host's theme sets its text colour. The style sheet gives the probe a colour transition, so a theme
    // change fires `transitionend`.
    const themeProbe = createElement("i.ep-probe", { ontransitionend: () => this.#updateStyle() });
    parent.append(themeProbe);
    this.root.onfullscreenchange = () => setPresenting(this, document.fullscreenElement === this.root);
    // A clicked button would keep the focus and consume the next Space key press.
    this.root.onclick = ({ detail: clickCount }) =>
      clickCount && this.root.querySelector("button:focus")?.blur();
  }

  /** Sets the next scene's position, as the query parameters round, phase, point and show. */
  setInitialPosition(position) {
    this.initialPosition = position;
  }

  /** Renders an unpacked scene, or hides the player if `scene` is null. */
  showScene(scene, { id, holdAxes, drawing, isLatest }) {
    const { root, initialPosition } = this;
    const isNew = id !== root.dataset.scene;
    if (!scene) {
      this.transport.pause(false);
      setPresenting(this, false);
      this.scene = null;
      root.hidden = true;
      delete root.dataset.scene;
      return;
    }
    if (isNew) {
      this.scene = scene;
      releaseGrids();
      this.detailPanel.close(false);
    }
    root.hidden = false;
    this.initialPosition = null;
    if (initialPosition) this.#applyPosition(initialPosition);
    if (isNew || initialPosition || (this.isHoldingAxes && !holdAxes)) this.#buildScene(holdAxes);
    this.sketchpad.setDrawing(drawing, isLatest);
    root.dataset.scene = id;
    if (initialPosition && this.#shouldAutoplay(initialPosition)) this.transport.play();
    if (initialPosition && this.visibleIds.has("rules")) this.filmstrip.openRules(this.state.round);
    else if (initialPosition && this.detailPanel.round !== null) this.detailPanel.close();
  }

  rebuildScene() {
    if (this.scene) this.#buildScene();
  }

  /** Refits the axes to the scene, after `holdAxes` froze them during a slider drag. */
  releaseAxes() {
    if (this.isHoldingAxes) this.rebuildScene();
  }

  #shouldAutoplay(position) {
    return this.scene.autoplay && !position.round && !prefersReducedMotion() && this.frameCount > 1;
  }

  #applyPosition(position) {
    const { scene } = this;
    const [round, phase, point] = [position.round, position.phase, position.point].map((text) =>
      Math.max(0, Number.parseInt(text, 10) || 0),
    );
    const defaultRound = this.#shouldAutoplay(position) ? 0 : scene.start < 0 ? END : scene.start;
    const defaultPhase = round || defaultRound > 0 ? END : 0;
    this.requested = { round: round ? round - 1 : defaultRound, phase: phase ? phase - 1 : defaultPhase };
    const isLast = this.requested.round >= scene.rounds - 1 && this.requested.phase >= this.phaseCount - 1;
    if (isLast) this.requested = { round: END, phase: END };
    this.followedPoint = point ? this.#findPointIndex(point) : null;
    this.cells.enlargeCell(null);
    this.visibleIds = new Set(position.show?.split(","));
  }

  /** The last frame is stored as END, so the player stays at the end if the next scene has more rounds. */
  #requestFrame(frame) {
    const [round, phase] = [Math.floor(frame / this.phaseCount), frame % this.phaseCount];
    this.requested = frame === this.frameCount - 1 ? { round: END, phase: END } : { round, phase };
  }

  get isAtEnd() {
    return this.requested?.round === END;
  }

  /** The current position, as query parameters. */
  get position() {
    const { scene, state } = this;
    if (!scene) return this.initialPosition ?? {};
    const position = { round: String(state.round + 1) };
    if (this.phaseCount > 1) position.phase = String(state.phase + 1);
    if (this.#isFollowing)
      position.point = String(this.#pointNumbers?.[this.followedPoint] ?? this.followedPoint + 1);
    const visibleIds = [...this.cells.values()]
      .filter((cell) => cell.activeTab > 0)
      .map((cell) => cell.getTabId(cell.activeTab));
    if (this.visibleIds.has("log") && scene.panels.some((panel) => panel.log_y)) visibleIds.push("log");
    if (this.detailPanel.round !== null) visibleIds.push("rules");
    if (visibleIds.length) position.show = visibleIds.sort().join(",");
    return position;
  }

  #updateStyle() {
    if (
      this.scene &&
      (this.isDark !== isDarkTheme(this.parent) || this.style.zoom !== computeZoom(this.isPresenting))
    )
      this.#buildScene();
  }

  #buildScene(holdAxes = false) {
    this.isHoldingAxes = holdAxes;
    this.previewRound = this.hoveredPoint = null;
    const { scene, root } = this;
    this.isDark = isDarkTheme(this.parent);
    const zoom = computeZoom(this.isPresenting);
    this.style = {
      theme: getTheme(scene.themes[+this.isDark]),
      zoom,
      font: getComputedStyle(root).fontFamily,
    };
    this.style.theme.applyTo(root);
    root.style.setProperty("--zoom", zoom);
    root.style.colorScheme = this.isDark ? "dark" : "light";
    this.state.pick = this.#isFollowing ? this.followedPoint : scene.pick;
    this.cells.arrangeCells(scene, this.style, holdAxes);
    const createPhaseButton = (name, phase) =>
      createElement(
        "button",
        { type: "button", onclick: () => this.jumpToFrame(this.state.round * this.phaseCount + phase) },
        name,
      );
    replaceChildrenIfChanged(this.phaseBar, scene.phases, () => scene.phases.map(createPhaseButton));
    const hasFraction = (_, phase) => resolveValue(scene.caption, { phase })?.html.includes("<mfrac");
    this.screen.classList.toggle("ep-fractions", scene.phases.some(hasFraction));
    this.transport.setScene(scene);
    this.filmstrip.setScene(scene, this.style, holdAxes);
    root.dataset.frames = this.frameCount;
    this.#render(1);
  }

  get phaseCount() {
    return this.scene.phases.length || 1;
  }

  get frameCount() {
    return this.scene.rounds * this.phaseCount;
  }

  get frame() {
    return this.state.round * this.phaseCount + this.state.phase;
  }

  getLastFrame(round) {
    return (clamp(round, 0, this.scene.rounds - 1) + 1) * this.phaseCount - 1;
  }

  /** Leaves `requested` unclamped, so that a later scene with more rounds restores that round. */
  #render(progress) {
    const { scene, state, root, requested } = this;
    state.round = Math.min(requested.round, scene.rounds - 1);
    state.phase = Math.min(requested.phase, this.phaseCount - 1);
    if (this.detailPanel.round !== null && this.detailPanel.round !== state.round)
      this.detailPanel.close(false);
    this.#updatePreview();
    this.caption.render(scene.caption, state, this.style.theme);
    for (const [phase, phaseButton] of [...this.phaseBar.children].entries())
      phaseButton.ariaCurrent = phase === state.phase ? "step" : null;
    this.transport.render(state);
    for (const cell of this.cells.values()) cell.updateText(state);
    this.#paintCells(progress);
    this.filmstrip.showRound(state.round);
    Object.assign(root.dataset, {
      frame: this.frame + 1,
      round: state.round + 1,
      phase: state.phase + 1,
      pick: state.pick,
    });
  }

  #paintCells(progress) {
    for (const cell of this.cells.values()) cell.paint(this.state, progress);
  }

  goToFrame(frame, animate = false) {
    // Playback waits for a slow phase to finish.
    if (animate && this.transport.isPlaying && performance.now() < this.slowTransitionEndTime) return;
    const target = clamp(frame, 0, this.frameCount - 1);
    const isSlow = target === this.frame + 1 && target % this.phaseCount === this.scene.slow_phase;
    this.#requestFrame(target);
    cancelAnimationFrame(this.animationRequest);
    this.slowTransitionEndTime = 0;
    if (!animate || this.phaseCount === 1 || prefersReducedMotion()) return this.#render(1);
    this.#render(0);
    const startTime = performance.now();
    if (isSlow) this.slowTransitionEndTime = startTime + SLOW_TRANSITION_MS;
    const animateFrame = () => {
      const progress = Math.min(
        (performance.now() - startTime) / (isSlow ? SLOW_TRANSITION_MS : TRANSITION_MS),
        1,
      );
      this.#paintCells(isSlow ? progress : progress * progress * (3 - 2 * progress));
      if (progress < 1) this.animationRequest = requestAnimationFrame(animateFrame);
    };
    this.animationRequest = requestAnimationFrame(animateFrame);
  }

  /** Handles a frame change by the user, which pauses playback. */
  jumpToFrame(frame, animate = false) {
    this.transport.pause();
    this.goToFrame(frame, animate);
    this.notifyIdle();
  }

  stepFrames(frameOffset) {
    this.jumpToFrame(this.frame + frameOffset, true);
  }

  seekRound(round) {
    this.jumpToFrame(this.getLastFrame(round));
  }

  notifyIdle() {
    this.host.onIdle?.();
  }

  get #followPointer() {
    return this.scene.panels.find((panel) => panel.pointer?.follow)?.pointer;
  }

  #countFollowablePoints() {
    return this.#followPointer ? getBroadcastLength(resolveValue(this.#followPointer.x, this.state)) : 0;
  }

  get #isFollowing() {
    return (
      this.followedPoint !== null &&
      this.followedPoint >= 0 &&
      this.followedPoint < this.#countFollowablePoints()
    );
  }

  /** A large dataset is subsampled for drawing, so a point's number is not always its index plus 1. */
  get #pointNumbers() {
    const number = this.#followPointer?.tooltip?.slots.number;
    return number && !number.offset ? number.array : null;
  }

  #findPointIndex(number) {
    return this.#pointNumbers?.indexOf(number) ?? number - 1;
  }

  followPoint(pick) {
    this.followedPoint = pick;
    if (pick === null) return;
    this.state.pick = pick;
    this.#render(1);
    this.notifyIdle();
  }

  followNextPoint() {
    if (this.#countFollowablePoints())
      this.followPoint((this.state.pick + 1) % this.#countFollowablePoints());
  }

  /** Passes the hovered point's index, or null, to the diagrams. `clicked` also selects the point. */
  hoverPoint(pick, clicked = false) {
    if (pick === this.hoveredPoint && !clicked) return;
    this.hoveredPoint = pick;
    if (clicked) this.detailPanel.selectedPoint = pick;
    for (const diagram of this.detailPanel.diagrams) diagram.render();
    for (const cell of this.cells.values()) cell.diagram?.render();
  }

  /** The index of the point that the user selected, or null. */
  get selectedPoint() {
    if (this.detailPanel.round !== null) return this.detailPanel.selectedPoint;
    return this.#isFollowing ? this.followedPoint : null;
  }

  changeSettings(changes, round = null) {
    this.transport.pause();
    if (round !== null) this.requested = { round, phase: END };
    this.host.changeSettings(changes);
  }

  /** `round` is the round of the hovered thumbnail, or null. */
  previewMember(round) {
    this.previewRound = round;
    this.#render(1);
  }

  /** A member whose rules are open takes precedence over the hovered thumbnail. */
  #updatePreview() {
    const { filmstrip } = this.scene;
    const round = this.detailPanel.round ?? this.previewRound ?? null;
    const cell = this.cells.get(filmstrip?.area);
    if (cell) cell.preview = round === null ? null : { filmstrip, round };
  }

  toggleLogScale() {
    if (!this.visibleIds.delete("log")) this.visibleIds.add("log");
    this.#buildScene();
    this.notifyIdle();
  }

  setViewAngles(azimuth, elevation) {
    Object.assign(this.state, { azimuth, elevation });
    this.#paintCells(1);
  }

  handleEscape() {
    if (this.detailPanel.isOpen) this.detailPanel.close();
    else if (this.cells.enlargedCell) this.cells.enlargeCell(null);
    else setPresenting(this, false);
  }

  saveScreenshot() {
    const words = this.scene.unit.toLowerCase().match(/\w+/g);
    return saveScreenshot(this.root, ["ensemble", ...words, this.state.round + 1].join("-"));
  }
}
