// One area of the scene's grid: a panel, or several as tabs.

import { Diagram } from "./diagram.js";
import { createElement, createIconButton, DeferredResizeObserver, replaceChildrenIfChanged } from "./dom.js";
import { Highlight } from "./highlight.js";
import { createLegend } from "./legend.js";
import { Plot } from "./plot.js";
import { attachPointDrag } from "./point_drag.js";
import { attachPointer } from "./pointer.js";
import { attachRotation } from "./surface_3d.js";
import { TextBox } from "./text.js";
import { attachThresholdDrag } from "./threshold_drag.js";
import { resolveValue } from "./values.js";

const MIN_HEIGHT_WITH_TEXT_PIXELS = 280;
const MIN_WIDTH_WITH_AXES_PIXELS = 200;

const hideAxis = (axis) => ({ ...axis, layout: { ...axis.layout, visible: false } });

export class Cell {
  constructor(area, player) {
    this.player = player;
    this.isOnScreen = true;
    this.title = new TextBox(createElement("div.ep-title"));
    this.tabList = createElement("div.ep-tabs", { role: "tablist" });
    this.legend = createElement("div.ep-legend");
    this.text = new TextBox(createElement("div.ep-text"));
    this.plot = new Plot(player.host.Plotly);
    this.highlight = new Highlight(this.plot);
    this.buttons = createElement("div.ep-buttons");
    this.header = createElement("header", {}, this.title.node, this.tabList);
    this.node = createElement(
      "section.ep-cell",
      { "data-area": area },
      this.header,
      this.text.node,
      this.buttons,
      this.legend,
      this.plot.node,
    );
    attachPointDrag(this.plot, player);
    this.isSurface3D = attachRotation(this.plot, player);
    this.enlargeButton = createIconButton("fullscreen", "Enlarge this chart", () =>
      player.cells.enlargeCell(player.cells.enlargedCell === this ? null : this),
    );
    this.enlargeButton.classList.add("ep-enlarge");
    this.plot.node.append(this.enlargeButton);
    this.logScaleButton = createElement(
      "button.ep-log",
      { type: "button", onclick: () => player.toggleLogScale() },
      "Log scale",
    );
    attachThresholdDrag(this.plot, player);
    this.crosshair = attachPointer(this.plot, player);

    this.resizeObserver = new DeferredResizeObserver(() => {
      const size = `${this.plot.node.clientWidth}x${this.plot.node.clientHeight}`;
      if (size === this.size) return;
      if (this.panel.x) this.plot.setPanel(this.plotPanel, this.style, player.isHoldingAxes);
      this.paint(player.state, 1);
    });
    this.resizeObserver.observe(this.plot.node);
    // An off-screen plot is not painted until it is scrolled into view.
    this.intersectionObserver = new IntersectionObserver((entries) => {
      this.isOnScreen = entries.at(-1).isIntersecting;
      this.paint(player.state, 1);
    });
    this.intersectionObserver.observe(this.node);
  }

  /** Returns the id of tab `i` in the query parameter `show`. */
  getTabId(i) {
    return this.panels[i].id || `${this.panels[i].area}-${i + 1}`;
  }

  setPanels(panels, style, holdAxes) {
    Object.assign(this, { panels, style, preview: null });
    this.activeTab = Math.max(
      0,
      panels.findIndex((_, i) => this.player.visibleIds.has(this.getTabId(i))),
    );
    const panel = panels[this.activeTab];
    this.panel = panel;
    const hasTabs = panels.length > 1;
    const tabs = hasTabs ? panels : [];
    replaceChildrenIfChanged(this.tabList, [this.activeTab, tabs.length], () =>
      tabs.map((_, i) => this.#createTab(i)),
    );
    this.title.node.hidden = hasTabs;
    this.header.hidden = !hasTabs && !panel.title;
    const scaleButtons = panel.log_y ? [this.logScaleButton] : [];
    replaceChildrenIfChanged(
      this.legend,
      [panel.legend, scaleButtons.length, style.zoom, style.theme.classes],
      () => [...createLegend(panel.legend, style), ...scaleButtons],
    );
    const isLog = Boolean(panel.log_y) && this.player.visibleIds.has("log");
    this.logScaleButton.ariaPressed = isLog;
    // A gauge or a thumbnail is not a standalone chart, so it cannot be enlarged.
    this.enlargeButton.hidden = !panel.title || panel.area === "gauge";
    this.node.classList.toggle("ep-card", !panel.x && !panel.diagram);
    this.node.classList.remove("ep-text-beside");
    this.node.classList.toggle("ep-square", panel.square);
    this.node.classList.toggle("ep-small", panel.small);
    this.plot.node.hidden = !panel.x;
    this.plotPanel = isLog ? { ...panel, y: panel.log_y } : panel;
    if (panel.x) this.plot.setPanel(this.plotPanel, style, holdAxes);
    if (panel.diagram && !this.diagram) {
      this.diagram = new Diagram(this.player);
      this.node.append(this.diagram.node);
    }
    this.diagram?.setTree(panel.diagram);
    // A Seek pointer needs no crosshair, because the playback shortcuts already change the round.
    const kind = panel.pointer?.kind;
    const changesSettings =
      ["SetOnClick", "SetOnDrag"].includes(kind) && Boolean(this.player.host.changeSettings);
    this.crosshair.hidden = !(kind === "NearestPoint" || changesSettings || this.isSurface3D());
    this.plot.node.classList.toggle("ep-cuttable", kind === "SetOnDrag" && changesSettings);
  }

  /** Reuses the button elements across scenes, so that they keep the keyboard focus. */
  #updateButtons(state) {
    const buttonSpecs = this.player.host.changeSettings ? resolveValue(this.panel.buttons, state) : [];
    const row = this.buttons;
    while (row.children.length > buttonSpecs.length) row.lastChild.remove();
    for (const [i, { label, changes, pressed, round }] of buttonSpecs.entries()) {
      const button = row.children[i] ?? row.appendChild(createElement("button", { type: "button" }));
      if (button.textContent !== label) button.textContent = label;
      button.ariaPressed = pressed;
      button.disabled = Object.keys(changes).length === 0;
      button.onclick = () => this.player.changeSettings(changes, round);
    }
  }

  #createTab(i) {
    const onclick = () => {
      for (const tabIndex of this.panels.keys()) this.player.visibleIds.delete(this.getTabId(tabIndex));
      this.player.visibleIds.add(this.getTabId(i));
      this.setPanels(this.panels, this.style);
      this.updateText(this.player.state);
      this.paint(this.player.state, 1);
      this.tabList.children[i].focus();
      this.player.notifyIdle();
    };
    const button = createElement("button", {
      type: "button",
      role: "tab",
      "aria-selected": i === this.activeTab,
      onclick,
    });
    button.label = new TextBox(button);
    return button;
  }

  /** `preview` is {filmstrip, round} while a thumbnail is hovered. */
  updateText(state) {
    const { panel, preview, style } = this;
    if (preview) this.title.render(preview.filmstrip.title, { ...state, round: preview.round }, style.theme);
    else this.title.render(panel.title, state, style.theme);
    for (const [i, tab] of [...this.tabList.children].entries())
      tab.label.render(this.panels[i].title, state, style.theme);
    this.text.render(panel.text, state, style.theme);
    this.#updateButtons(state);
  }

  paint(state, progress) {
    const { panel, preview, plot } = this;
    if (this.isOnScreen) this.diagram?.render();
    // An off-screen plot still holds the previous scene, which fast scrolling or printing would reveal.
    plot.node.classList.toggle("ep-unpainted", !this.isOnScreen && !plot.view);
    if (!panel.x || !this.isOnScreen) return;
    if (!plot.view) {
      this.node.classList.toggle("ep-text-beside", this.#isTooLowForText());
      this.size = `${plot.node.clientWidth}x${plot.node.clientHeight}`;
      // Two square plots side by side on a phone need their whole width for the data.
      if (panel.small && panel.square && plot.node.clientWidth < MIN_WIDTH_WITH_AXES_PIXELS)
        plot.setPanel({ ...panel, x: hideAxis(panel.x), y: hideAxis(panel.y) }, this.style);
      const axisNames = [panel.y, panel.x].map((axis) => axis.layout.title.text).filter(Boolean);
      plot.node.setAttribute("aria-label", `${this.title.node.textContent}. ${axisNames.join(" against ")}`);
    }
    plot.overrideLayers(preview?.filmstrip.preview);
    plot.paint(preview ? { ...state, round: preview.round } : state, preview ? 1 : progress);
    plot.onPaint?.();
    this.highlight.updatePosition();
  }

  /** Whether text above the plot would leave the plot too little height. */
  #isTooLowForText() {
    if (!this.panel.text || this.panel.small) return false;
    const { clientWidth, clientHeight } = this.node;
    return clientHeight < MIN_HEIGHT_WITH_TEXT_PIXELS * this.style.zoom && clientWidth > 1.3 * clientHeight;
  }

  destroy() {
    this.resizeObserver.disconnect();
    this.intersectionObserver.disconnect();
    this.diagram?.destroy();
    this.plot.destroy();
    this.node.remove();
  }
}
