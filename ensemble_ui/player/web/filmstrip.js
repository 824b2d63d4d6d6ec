// The filmstrip: one canvas that shows whichever thumbnails are scrolled into view.

import { createElement, DeferredResizeObserver, resizeCanvas } from "./dom.js";
import { createView, paintLayer } from "./layers.js";
import { clamp, resolveValues } from "./values.js";

const DEBOUNCE_MS = 150;

export class Filmstrip {
  constructor(player) {
    this.player = player;
    this.canvas = createElement("canvas");
    this.track = createElement("div", {}, this.canvas);
    const label = "Members. Hover to preview one; click, or press Enter, for its rules";
    this.node = createElement("div.ep-film", { tabindex: 0, role: "group", "aria-label": label }, this.track);
    this.node.onscroll = () => this.#paint();
    this.node.onpointermove = (event) =>
      this.#setHoveredRound(event.pointerType === "touch" ? null : this.#getRoundAt(event));
    this.node.onpointerleave = () => this.#setHoveredRound(null);
    this.node.onclick = (event) => this.#selectRound(this.#getRoundAt(event));
    this.node.onkeydown = (event) => {
      if (event.key === "Enter") this.#selectRound(player.state.round);
    };
    this.resizeObserver = new DeferredResizeObserver(
      () => this.spec && this.node.clientWidth !== this.width && this.#resize(),
    );
    this.resizeObserver.observe(this.node);
  }

  /** While `isSliding`, thumbnail updates are debounced, so that they do not delay the main plot. */
  setScene(scene, style, isSliding) {
    clearTimeout(this.debounceTimer);
    if (isSliding && scene.filmstrip && this.spec) {
      this.debounceTimer = setTimeout(() => {
        this.setScene(scene, style);
        this.showRound(this.player.state.round);
      }, DEBOUNCE_MS);
      return;
    }
    Object.assign(this, {
      spec: scene.filmstrip,
      roundCount: scene.rounds,
      style,
      hoveredRound: null,
      currentRound: null,
    });
    this.node.hidden = !scene.filmstrip;
    if (!scene.filmstrip) return;
    this.thumbnailSize = Math.round(44 * style.zoom);
    this.stride = this.thumbnailSize + 5;
    this.thumbnails = new Map();
    const panel = scene.panels.find((candidate) => candidate.area === scene.filmstrip.area);
    this.view = createView(panel, this.thumbnailSize, this.thumbnailSize, { ...style, zoom: 0.55 });
    this.track.style.width = `${this.roundCount * this.stride + 2}px`;
    this.#resize();
  }

  #resize() {
    this.width = this.node.clientWidth;
    this.context = resizeCanvas(
      this.canvas,
      Math.min(this.width, this.roundCount * this.stride + 2),
      this.thumbnailSize + 4,
    );
    this.#paint();
  }

  #getRoundAt(event) {
    const round = Math.floor(
      (event.clientX - this.node.getBoundingClientRect().left + this.node.scrollLeft) / this.stride,
    );
    return round < this.roundCount ? round : null;
  }

  #setHoveredRound(round) {
    if (round === this.hoveredRound) return;
    this.hoveredRound = round;
    this.player.previewMember(round);
    this.#paint();
  }

  async #selectRound(round) {
    if (round === null) return;
    this.player.seekRound(round);
    await this.openRules(round);
  }

  /** Opens the rules of the base learner of `round`, if the host can supply them. */
  async openRules(round) {
    const { player } = this;
    const { scene } = player;
    const html = scene.filmstrip?.has_rules && (await player.host.fetchDetail?.(round));
    if (html && scene === player.scene) player.detailPanel.openRules(html, round);
  }

  #getThumbnail(round) {
    if (!this.thumbnails.has(round)) {
      const canvas = createElement("canvas");
      const context = resizeCanvas(canvas, this.thumbnailSize, this.thumbnailSize);
      const { theme, font, zoom } = this.style;
      const state = { ...this.player.state, round };
      context.fillStyle = theme.colors.card;
      context.fillRect(0, 0, this.thumbnailSize, this.thumbnailSize);
      for (const layer of this.spec.layers)
        paintLayer(context, resolveValues(layer, state), { ...this.view, state });
      context.font = `600 ${10.5 * zoom}px ${font}`;
      context.fillStyle = `${theme.colors.paper}d0`;
      context.fillRect(0, 0, context.measureText(round + 1).width + 4, 12 * zoom);
      context.fillStyle = theme.colors.ink;
      context.fillText(round + 1, 2, 9.5 * zoom);
      this.thumbnails.set(round, canvas);
    }
    return this.thumbnails.get(round);
  }

  showRound(round) {
    if (!this.spec || round === this.currentRound) return;
    this.currentRound = round;
    const minScrollLeft = (round + 2) * this.stride - this.width;
    if (this.hoveredRound === null)
      this.node.scrollLeft = clamp(this.node.scrollLeft, minScrollLeft, (round - 1) * this.stride);
    this.#paint();
  }

  #paint() {
    if (!this.spec || this.currentRound === null) return;
    const { context, stride, thumbnailSize, width } = this;
    const scrollLeft = this.node.scrollLeft;
    const { accent, ink } = this.style.theme.colors;
    context.clearRect(0, 0, width, thumbnailSize + 4);
    const end = Math.min(this.roundCount, Math.ceil((scrollLeft + width) / stride));
    for (let round = Math.max(0, Math.floor(scrollLeft / stride)); round < end; round++) {
      const left = Math.round(2 + round * stride - scrollLeft);
      const isHighlighted = round === this.currentRound || round === this.hoveredRound;
      context.globalAlpha = isHighlighted || round < this.currentRound ? 1 : 0.4;
      context.drawImage(this.#getThumbnail(round), left, 2, thumbnailSize, thumbnailSize);
      context.strokeStyle = round === this.currentRound ? accent : ink;
      context.lineWidth = 2.5;
      if (isHighlighted) context.strokeRect(left - 0.5, 1.5, thumbnailSize + 1, thumbnailSize + 1);
    }
  }
}
