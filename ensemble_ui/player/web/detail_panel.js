// The panel that opens over the plots, with a member's rules or the keyboard shortcuts.

import { Diagram } from "./diagram.js";
import { createElement, createIconButton } from "./dom.js";
import { createShortcutTable } from "./keyboard.js";

export class DetailPanel {
  constructor(player) {
    // `round` identifies the member whose rules are open. The path of `selectedPoint` is highlighted in them.
    Object.assign(this, { player, round: null, selectedPoint: null, diagrams: [] });
    this.node = createElement("aside.ep-detail", { hidden: "", "data-testid": "detail" });
  }

  get isOpen() {
    return !this.node.hidden;
  }

  toggleShortcuts() {
    const wasOpen = this.isOpen && this.node.querySelector(".ep-keys");
    this.close();
    if (wasOpen) return;
    this.#showContent("", ...createShortcutTable());
    this.node.scrollIntoView({ block: "nearest" });
  }

  /** In `html`, each `data-diagram` attribute holds a Diagram as JSON. The panel does not cover the plot. */
  openRules(html, round) {
    const { player, node } = this;
    this.close(false);
    this.round = round;
    this.#showContent(html);
    const plot = player.cells.get(player.scene.filmstrip.area).node;
    node.style.setProperty("--beside", `${(100 * plot.offsetWidth) / player.root.offsetWidth}%`);
    node.style.setProperty("--tall", `${(100 * plot.offsetHeight) / node.parentNode.offsetHeight}%`);
    for (const placeholder of node.querySelectorAll("[data-diagram]")) {
      const diagram = new Diagram(player);
      placeholder.replaceWith(diagram.node);
      diagram.setTree(JSON.parse(placeholder.dataset.diagram));
      this.diagrams.push(diagram);
    }
    for (const diagram of this.diagrams) diagram.render();
    player.previewMember(null);
    // In the stacked layout the rules are below the plot, and both must be in view.
    for (const target of [node, plot]) target.scrollIntoView({ block: "nearest" });
    player.notifyIdle();
  }

  #showContent(html, ...nodes) {
    this.node.innerHTML = html;
    this.node.classList.toggle("ep-rules", Boolean(this.node.querySelector("[data-diagram]")));
    this.node.append(
      ...nodes,
      createIconButton("close", "Close", () => this.close()),
    );
    this.node.hidden = false;
  }

  /** `shouldRepaint` is false if the caller is about to repaint. */
  close(shouldRepaint = true) {
    const hadRules = this.round !== null;
    for (const diagram of this.diagrams) diagram.destroy();
    Object.assign(this, { round: null, selectedPoint: null, diagrams: [] });
    this.node.hidden = true;
    if (!hadRules || !shouldRepaint) return;
    this.player.previewMember(null);
    this.player.notifyIdle();
  }
}
