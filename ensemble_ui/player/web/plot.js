// A panel's plot: Plotly's axes, drawn once per scene, under canvases that are repainted on state changes.

import { computePlotArea, drawAxes } from "./axes.js";
import { createElement, resizeCanvas } from "./dom.js";
import { createView, isLayerVisible, paintLayer } from "./layers.js";
import { collectDependencies, interpolateLayer, resolveValues } from "./values.js";

/** Consecutive layers with the same dependencies share a canvas, so static layers are not repainted. */
function groupLayers(layers) {
  const layerGroups = [];
  for (const layer of layers) {
    const stateKeys = [...collectDependencies(layer)].sort();
    if (String(stateKeys) !== String(layerGroups.at(-1)?.stateKeys ?? "none"))
      layerGroups.push({ stateKeys, layers: [] });
    layerGroups.at(-1).layers.push(layer);
  }
  return layerGroups;
}

/** Returns the pixel bounds [left, top, right, bottom] of a panel's axis ranges in another panel's `view`. */
function computeExtent({ x, y }, view) {
  const [[left, right], [bottom, top]] = [x, y].map(({ layout }) => layout.range);
  return [view.x(left), view.y(top), view.x(right), view.y(bottom)];
}

export class Plot {
  constructor(Plotly) {
    this.Plotly = Plotly;
    this.axes = createElement("div.ep-axes", { "aria-hidden": true });
    this.stack = createElement("div.ep-sheets");
    this.node = createElement("div.ep-plot", { role: "figure" }, this.axes, this.stack);
  }

  /** `holdAxes` keeps the previous scene's axes, which avoids a Plotly redraw and makes changes visible. */
  setPanel(panel, style, holdAxes) {
    const getAxesKey = ({ x, y }) => String([x, y].map(({ layout }) => [layout.title.text, layout.type]));
    const keepsAxes = holdAxes && this.axesPanel && getAxesKey(this.axesPanel) === getAxesKey(panel);
    Object.assign(this, {
      panel,
      style,
      layers: panel.layers,
      view: null,
      axesPanel: keepsAxes ? this.axesPanel : panel,
    });
  }

  /** Shows `layers` on the same axes. undefined restores the panel's own layers. */
  overrideLayers(layers) {
    const nextLayers = layers ?? this.panel.layers;
    if (nextLayers === this.layers) return;
    this.layers = nextLayers;
    if (this.view) this.#createLayerGroups();
  }

  #updateLayout() {
    const { axesPanel: panel, style, node } = this;
    const box = { width: node.clientWidth, height: node.clientHeight };
    if (box.width < 30 || box.height < 20) return;
    const area = computePlotArea(panel, box.width, box.height, style.zoom);
    const hasNoAxes = !panel.x.layout.visible && !panel.y.layout.visible;
    this.axes.hidden = hasNoAxes;
    if (!hasNoAxes) drawAxes(this.Plotly, this.axes, panel, box, area, style);
    for (const side of ["left", "top", "width", "height"]) this.stack.style[side] = `${area[side]}px`;
    this.stack.classList.toggle("ep-framed", panel.square);
    this.view = createView(panel, area.width, area.height, style);
    if (panel !== this.panel) this.view.extent = computeExtent(this.panel, this.view);
    this.#createLayerGroups();
  }

  #createLayerGroups() {
    const oldCanvases = this.stack.querySelectorAll(".ep-sheet");
    this.layerGroups = groupLayers(this.layers).map((group, i) => {
      const canvas = oldCanvases[i] ?? this.stack.appendChild(createElement("canvas.ep-sheet"));
      return { ...group, context: resizeCanvas(canvas, this.view.width, this.view.height) };
    });
    for (const canvas of [...oldCanvases].slice(this.layerGroups.length)) canvas.remove();
  }

  /** `progress` runs from 0 to 1 during the transition from the previous state to `state`. */
  paint(state, progress) {
    if (!this.view) this.#updateLayout();
    const { view } = this;
    if (!view) return;
    view.state = state;
    for (const group of this.layerGroups) {
      const key = String(group.stateKeys.map((name) => state[name]));
      if (key === group.key && group.isComplete) continue;
      if (key !== group.key) group.startLayers = group.paintedLayers;
      group.key = key;
      group.isComplete = progress === 1;
      group.paintedLayers = group.layers.map((layer, i) => {
        if (!isLayerVisible(layer, state)) return null;
        const target = resolveValues(layer, state);
        if (group.isComplete || !group.startLayers) return target;
        return interpolateLayer(group.startLayers[i] ?? { ...target, alpha: 0 }, target, progress);
      });
      group.context.clearRect(0, 0, view.width, view.height);
      for (const layer of group.paintedLayers) if (layer) paintLayer(group.context, layer, view);
    }
  }

  /** Returns the event's [x, y] in pixels, relative to the plot area. */
  getPointerPosition(event) {
    const { left, top } = this.stack.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }

  destroy() {
    this.Plotly.purge(this.axes);
  }
}
