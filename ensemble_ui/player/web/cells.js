// A scene's cells, keyed by area name. Cells whose area is not in `scene.grid` go below the grid.

import { Cell } from "./cell.js";
import { createElement } from "./dom.js";

/** Returns how many cells precede the playback controls in the stacked layout. Small ones go in pairs. */
function countLeadingCells(panels) {
  if (!panels[0]?.small) return 1;
  const endIndex = panels.findIndex(({ small, square }) => !(small && square));
  return Math.max(2, endIndex < 0 ? panels.length : endIndex);
}

export class Cells extends Map {
  constructor(player) {
    super();
    Object.assign(this, { player, grid: createElement("div.ep-grid"), below: createElement("div.ep-below") });
  }

  /** Reuses a cell for as long as consecutive scenes have its area. */
  arrangeCells(scene, style, holdAxes) {
    const { grid, below } = this;
    this.#setGridTemplate(scene);
    const areas = new Map();
    for (const panel of scene.panels) areas.set(panel.area, [...(areas.get(panel.area) ?? []), panel]);
    for (const [area, cell] of this) {
      if (areas.has(area)) continue;
      if (cell === this.enlargedCell) this.enlargeCell(null);
      cell.destroy();
      this.delete(area);
    }
    const gridAreas = scene.grid.join(" ").split(/\s+/);
    const leadingCount = countLeadingCells([...areas.values()].map(([panel]) => panel));
    const childCounts = new Map([grid, below].map((container) => [container, 0]));
    for (const [order, [area, panels]] of [...areas].entries()) {
      const cell = this.get(area) ?? new Cell(area, this.player);
      const container = gridAreas.includes(area) ? grid : below;
      if (cell.node.parentNode !== container) cell.isOnScreen = container === grid;
      // DOM order sets the tab order and the screen reader's order, so it must not depend on earlier scenes.
      const nextNode = container.children[childCounts.get(container)] ?? null;
      if (nextNode !== cell.node) container.insertBefore(cell.node, nextNode);
      childCounts.set(container, childCounts.get(container) + 1);
      cell.node.style.setProperty("--area", area);
      cell.node.classList.toggle("ep-leading", order < leadingCount);
      cell.node.classList.toggle("ep-main", order === 0);
      cell.setPanels(panels, style, holdAxes);
      this.set(area, cell);
    }
    this.enlargeCell(this.enlargedCell);
  }

  #setGridTemplate(scene) {
    const { style } = this.grid;
    const defaultLayout = [scene.grid, scene.columns, scene.rows];
    const layouts = { "": defaultLayout, "narrow-": scene.narrow_layout ?? defaultLayout };
    for (const [prefix, [areas, columns, rows]] of Object.entries(layouts)) {
      style.setProperty(`--${prefix}areas`, areas.map((row) => `"${row}"`).join(" "));
      style.setProperty(`--${prefix}columns`, columns);
      style.setProperty(`--${prefix}rows`, rows || `repeat(${areas.length}, 1fr)`);
    }
  }

  /** Makes `cell` fill the grid. null restores the normal layout. */
  enlargeCell(cell) {
    this.enlargedCell = cell;
    this.grid.classList.toggle("ep-one-chart", cell?.node.parentNode === this.grid);
    for (const otherCell of this.values()) {
      otherCell.node.classList.toggle("ep-enlarged", otherCell === cell);
      otherCell.enlargeButton.ariaPressed = otherCell === cell;
    }
  }
}
