// A tree's diagram: a card for each node. Subtrees that do not fit are folded, and the user can unfold them.

import { createElement, DeferredResizeObserver } from "./dom.js";
import { computeTreeLayout } from "./tree_layout.js";
import { clamp, getItem, resolveValue, resolveValues } from "./values.js";

// In pixels before scaling. These must match diagram.css.
const [TITLE_FONT_SIZE, NOTE_FONT_SIZE, LINE_HEIGHT, PADDING, MARGIN] = [13, 12, 14, 5, 3];
const [MIN_LEVEL_SPACING, MAX_LEVEL_SPACING, FOLD_BUTTON_HEIGHT] = [17, 44, 17];
const [MIN_SCALE, MAX_SCALE, MAX_X_STRETCH] = [0.84, 1.15, 1.5];

let measuringContext;

function measureTextWidth(text, font) {
  measuringContext ??= document.createElement("canvas").getContext("2d");
  measuringContext.font = font;
  // The cards use tabular digits, which all have the width of "0".
  return measuringContext.measureText(text.replace(/\d/g, "0")).width;
}

function createSvgElement(tag, attributes = {}) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

export class Diagram {
  constructor(player) {
    Object.assign(this, { player, cards: new Map(), highlightedNode: null });
    this.branches = createSvgElement("svg", { "aria-hidden": true });
    this.branchLabels = ["yes", "no"].map((word) => createElement("small.ep-answer", {}, word));
    this.content = createElement("div.ep-world", {}, this.branches, ...this.branchLabels);
    this.scrollContent = createElement("div", {}, this.content);
    const label = "Tree diagram. Up and down arrows go through the nodes, and Enter folds or unfolds one";
    this.node = createElement("div.ep-diagram", { role: "group", "aria-label": label }, this.scrollContent);
    this.resizeObserver = new DeferredResizeObserver(() => {
      this.renderKey = null;
      this.render();
    });
    this.resizeObserver.observe(this.node, { box: "border-box" });
  }

  /** `tree` is a Diagram of diagram.py, or null. */
  setTree(tree) {
    this.#clearHighlight();
    if (tree !== this.tree) this.unfolded = new Map(); // node -> whether the user unfolded or folded it
    Object.assign(this, { tree, renderKey: null, sizes: new Map(), parents: [] });
    this.node.hidden = !tree;
    for (const [node, left] of tree?.left.entries() ?? []) {
      if (left) this.parents[left] = this.parents[left + 1] = node;
    }
    for (const card of this.cards.values()) card.contentKey = null;
  }

  get #cell() {
    return this.player.cells.get(this.tree?.area);
  }

  #clearHighlight() {
    this.#cell?.highlight.update({ region: null, point: null });
    this.highlightedNode = null;
  }

  destroy() {
    this.#clearHighlight();
    this.tree = null;
    this.resizeObserver.disconnect();
  }

  #isSplit(node) {
    const { left, split_frame: splitFrame, prune_frame: pruneFrame } = this.tree;
    const { frame } = this.player;
    return (
      left[node] > 0 &&
      frame >= (splitFrame[node] ?? 0) &&
      !(pruneFrame[node] >= 0 && frame >= pruneFrame[node])
    );
  }

  #getChildren(node) {
    return this.#isSplit(node) ? [this.tree.left[node], this.tree.left[node] + 1] : [];
  }

  #countLeaves(node) {
    return this.#getChildren(node).reduce((sum, child) => sum + this.#countLeaves(child), 0) || 1;
  }

  #getAncestors(node) {
    const parent = this.parents[node];
    return parent === undefined ? [] : [...this.#getAncestors(parent), parent];
  }

  #getCoordinates(pick) {
    const pointer = this.#cell?.panel.pointer;
    if (pick === null || pointer?.kind !== "NearestPoint") return null;
    const { x, y } = resolveValues(pointer, this.player.state);
    return [getItem(x, pick), getItem(y, pick)];
  }

  #findPath(coordinates, node) {
    if (!coordinates) return [];
    const { feature, threshold } = this.tree;
    const next = this.#getChildren(node)[Number(coordinates[feature[node]] > threshold[node])];
    return next ? [node, ...this.#findPath(coordinates, next)] : [node];
  }

  #computeRegion(node) {
    const { left, feature, threshold } = this.tree;
    const region = { low: [-Infinity, -Infinity], high: [Infinity, Infinity] };
    const path = [...this.#getAncestors(node), node];
    for (const [i, ancestor] of path.slice(0, -1).entries()) {
      region[path[i + 1] === left[ancestor] ? "high" : "low"][feature[ancestor]] = threshold[ancestor];
    }
    return region;
  }

  #getLines(node) {
    return (this.#isSplit(node) ? this.tree.split_text : this.tree.leaf_text)[node].split("\n");
  }

  #measureCard(node) {
    const contentKey = `${node} ${this.#isSplit(node)}`;
    if (!this.sizes.has(contentKey)) {
      const { font } = this.player.style;
      const [title, ...notes] = this.#getLines(node);
      const counts = this.tree.class_counts[node];
      if (counts) notes.push(counts.join(" + "));
      const widths = notes.map((note) => measureTextWidth(note, `600 ${NOTE_FONT_SIZE}px ${font}`));
      const width = Math.max(measureTextWidth(title, `650 ${TITLE_FONT_SIZE}px ${font}`), ...widths);
      this.sizes.set(contentKey, [
        Math.ceil(width) + 2 * PADDING,
        LINE_HEIGHT * (1 + notes.length) + (counts ? 9 : 6),
      ]);
    }
    return this.sizes.get(contentKey);
  }

  /** Returns the layout with `openNodes` unfolded, and the largest scales that fit `width` and `height`. */
  #computeLayout(root, openNodes, [width, height]) {
    const isFolded = (node) => this.#isSplit(node) && !openNodes.has(node);
    const layout = computeTreeLayout(
      root,
      (node) => (openNodes.has(node) ? this.#getChildren(node) : []),
      (node) => this.#measureCard(node),
    );
    const { heights, positions } = layout;
    const hasFoldButton = [...positions].some(
      ([node, { level }]) => level === heights.length - 1 && isFolded(node),
    );
    const cardsHeight =
      heights.reduce((a, b) => a + b) + (hasFoldButton ? FOLD_BUTTON_HEIGHT : 0) + 2 * MARGIN;
    const minHeight = cardsHeight + MIN_LEVEL_SPACING * (heights.length - 1);
    return {
      ...layout,
      openNodes,
      cardsHeight,
      scales: [width / (layout.width + 2 * MARGIN), height / minHeight],
    };
  }

  /** Unfolds the ancestors of `requiredNodes`, then, breadth first, every other node that fits in `box`. */
  #fitLayout(root, requiredNodes, box) {
    const { unfolded } = this;
    const userUnfolded = [...unfolded.keys()].filter((node) => unfolded.get(node));
    const initialNodes = [
      ...requiredNodes.flatMap((node) => this.#getAncestors(node)),
      ...userUnfolded,
      root,
    ];
    let best = this.#computeLayout(
      root,
      new Set(initialNodes.filter((node) => unfolded.get(node) !== false)),
      box,
    );
    const queue = [root];
    for (const node of queue) {
      if (this.#isSplit(node) && !best.openNodes.has(node) && !unfolded.has(node)) {
        const candidate = this.#computeLayout(root, new Set(best.openNodes).add(node), box);
        if (candidate.scales.every((scale, i) => scale >= Math.min(MIN_SCALE, best.scales[i])))
          best = candidate;
      }
      if (best.openNodes.has(node)) queue.push(...this.#getChildren(node));
    }
    return best;
  }

  /** Updates the diagram from the player's state. Does nothing if that state is unchanged. */
  render() {
    const { tree, player } = this;
    if (!tree || !player.scene) return;
    const [root, focus] = [tree.root, tree.focus].map((value) => resolveValue(value, player.state));
    const pick = player.selectedPoint ?? (tree.follows_pick ? player.state.pick : null);
    const renderKey = `${player.frame} ${pick}`;
    if (renderKey === this.renderKey && player.hoveredPoint === this.hoveredPoint) return;
    const coordinates = this.#getCoordinates(pick);
    const path = this.#findPath(coordinates, root);
    if (renderKey !== this.renderKey) {
      const focusNodes = focus < 0 ? [] : [this.#getChildren(focus)[0] ?? focus];
      if (!this.#drawTree(root, focus, [...focusNodes, ...path.slice(-1)])) return;
      this.#cell?.highlight.update({ point: tree.follows_pick ? null : coordinates });
    }
    Object.assign(this, { renderKey, hoveredPoint: player.hoveredPoint });
    const highlightedPath =
      player.hoveredPoint === null ? path : this.#findPath(this.#getCoordinates(player.hoveredPoint), root);
    for (const [node, { card, branch }] of this.cards) {
      for (const part of [card, branch]) part.classList.toggle("ep-on-path", highlightedPath.includes(node));
    }
  }

  #drawTree(root, focus, requiredNodes) {
    const { zoom } = this.player.style;
    // In the stacked layout the node fits its content, up to `maxHeight`, except during a slider drag.
    const maxHeight = Number.parseFloat(getComputedStyle(this.node).maxHeight);
    const { offsetWidth, offsetHeight } = this.node;
    this.node.style.height = maxHeight && this.player.isHoldingAxes ? `${offsetHeight}px` : "";
    const box = [offsetWidth / zoom, (maxHeight || offsetHeight) / zoom];
    if (!box[0] || !box[1]) return false;
    const { positions, heights, width, cardsHeight, openNodes, scales } = this.#fitLayout(
      root,
      requiredNodes,
      box,
    );
    const fitScale = Math.min(...scales);
    const scale = clamp(fitScale, MIN_SCALE, MAX_SCALE);
    const [viewWidth, viewHeight] = box.map((length) => length / scale);
    const xStretch = clamp((viewWidth - 2 * MARGIN) / width, 1, MAX_X_STRETCH);
    const levelSpacing = clamp(
      (viewHeight - cardsHeight) / Math.max(heights.length - 1, 1),
      MIN_LEVEL_SPACING,
      MAX_LEVEL_SPACING,
    );
    const fullSize = [
      Math.max(viewWidth, width + 2 * MARGIN),
      cardsHeight + levelSpacing * (heights.length - 1),
    ];
    const [pixelWidth, pixelHeight] = fullSize.map((length) => Math.floor(length * scale * zoom));
    this.scrollContent.style.cssText = `width: ${pixelWidth}px; height: ${pixelHeight}px`;
    this.content.style.scale = scale * zoom;

    const tops = [MARGIN];
    for (const height of heights) tops.push(tops.at(-1) + height + levelSpacing);
    const getTopCenter = (node) => {
      const { x, level } = positions.get(node);
      return [fullSize[0] / 2 + (x - width / 2) * xStretch, tops[level]];
    };
    for (const [node, { card, branch }] of this.cards) {
      if (positions.has(node)) continue;
      card.remove();
      branch.remove();
      this.cards.delete(node);
      if (this.highlightedNode === node) this.#highlightNode(null);
    }
    for (const branchLabel of this.branchLabels) branchLabel.hidden = true;
    for (const node of positions.keys())
      this.#positionCard(node, root, focus, openNodes.has(node), getTopCenter);
    const target = [this.toggledNode, ...requiredNodes, root].find((node) => positions.has(node));
    const [x, y] = getTopCenter(target).map((length) => length * scale * zoom);
    if (fitScale < MIN_SCALE) this.node.scrollTo(x - (box[0] * zoom) / 2, y - (box[1] * zoom) / 2);
    this.toggledNode = null;
    return true;
  }

  /** `getTopCenter(node)` returns the midpoint of a card's top edge. */
  #positionCard(node, root, focus, isOpen, getTopCenter) {
    const { sample_count: sampleCount, prune_frame: pruneFrame } = this.tree;
    const parts = this.cards.get(node) ?? this.#createCard(node);
    const { card, branch } = parts;
    const [[x, y], [width, height]] = [getTopCenter(node), this.#measureCard(node)];
    this.#updateCardContent(node, parts, isOpen);
    Object.assign(card.style, {
      width: `${width}px`,
      height: `${height}px`,
      translate: `${x - width / 2}px ${y}px`,
    });
    const isPruned = (candidate) => pruneFrame[candidate] === this.player.frame + 1;
    card.tabIndex = node === root ? 0 : -1;
    card.classList.toggle("ep-focus", node === focus);
    card.classList.toggle("ep-weak", this.#isSplit(node) && isPruned(node));
    for (const part of [card, branch])
      part.classList.toggle("ep-pale", this.#getAncestors(node).some(isPruned));
    if (node === root) return branch.removeAttribute("d");
    const parent = this.parents[node];
    const [px, top] = getTopCenter(parent);
    const py = top + this.#measureCard(parent)[1];
    const middle = (py + y) / 2;
    branch.setAttribute("d", `M${px} ${py - 2}C${px} ${middle} ${x} ${middle} ${x} ${y + 2}`);
    branch.setAttribute("stroke-width", 1.25 + (7 * sampleCount[node]) / sampleCount[root]);
    if (parent !== root) return;
    const side = node - this.tree.left[root];
    this.branchLabels[side].hidden = false;
    this.branchLabels[side].style.translate = `${side ? x + 6 : x - 26}px ${y - 19}px`;
  }

  #createCard(node) {
    const card = createElement("div.ep-node", {
      role: "group",
      onpointerenter: () => this.#highlightNode(node),
      onpointerleave: () => this.#highlightNode(null),
      onclick: () => this.#highlightNode(node), // On touch, pointerleave fires before click.
      onfocus: () => this.#highlightNode(node),
      onblur: () => this.#highlightNode(null),
      onkeydown: (event) => this.#handleKey(event, node),
    });
    const parts = {
      card: this.content.appendChild(card),
      branch: this.branches.appendChild(createSvgElement("path")),
    };
    this.cards.set(node, parts);
    return parts;
  }

  /** Left and Right control playback, so Up and Down move the focus through the cards in node order. */
  #handleKey(event, node) {
    if (event.key === "Enter") event.currentTarget.querySelector("button")?.click();
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const nodes = [...this.cards.keys()].sort((a, b) => a - b);
    this.cards.get(nodes[nodes.indexOf(node) + step])?.card.focus();
  }

  #updateCardContent(node, parts, isOpen) {
    const isSplit = this.#isSplit(node);
    const hiddenLeafCount = isSplit && !isOpen ? this.#countLeaves(node) : 0;
    const contentKey = `${isSplit} ${hiddenLeafCount}`;
    if (contentKey === parts.contentKey) return;
    parts.contentKey = contentKey;
    const { card } = parts;
    const { theme } = this.player.style;
    const [title, ...notes] = this.#getLines(node);
    const counts = this.tree.class_counts[node];
    const lines = notes.map((note) => createElement("span", {}, note));
    if (counts) {
      const createCountTerm = (n, k) => [
        k ? " + " : "",
        createElement("b", { style: `color: ${theme.getTextColor(k)}` }, String(n)),
      ];
      const createBarSegment = (n, k) =>
        createElement("i", { style: `flex: ${n}; background: ${theme.getCssColor(k)}` });
      lines.unshift(createElement("span", {}, ...counts.flatMap(createCountTerm)));
      lines.push(createElement("span.ep-shares", {}, ...counts.map(createBarSegment)));
    }
    card.replaceChildren(createElement("strong", {}, title), ...lines);
    card.classList.toggle("ep-leaf", !isSplit);
    card.style.setProperty("--tone", isSplit ? "var(--muted)" : theme.getCssColor(this.tree.color[node]));
    if (!isSplit) return;
    const name = hiddenLeafCount ? `Unfold ${hiddenLeafCount} leaves` : "Fold";
    const attributes = { type: "button", tabindex: -1, title: name, "aria-label": name };
    const toggle = createElement("button.ep-fold", attributes, hiddenLeafCount ? `+${hiddenLeafCount}` : "−");
    toggle.ariaExpanded = !hiddenLeafCount;
    toggle.onclick = (event) => {
      event.stopPropagation();
      for (const ancestor of this.#getAncestors(node)) if (hiddenLeafCount) this.unfolded.set(ancestor, true);
      this.unfolded.set(node, Boolean(hiddenLeafCount));
      Object.assign(this, { renderKey: null, toggledNode: node });
      this.render();
    };
    card.append(toggle);
  }

  #highlightNode(node) {
    this.highlightedNode = node;
    this.#cell?.highlight.update({ region: node === null ? null : this.#computeRegion(node) });
  }
}
