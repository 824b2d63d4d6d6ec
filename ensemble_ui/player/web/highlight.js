// Highlights a tree node's region on a plot by dimming the rest, and circles the point whose path is shown.

import { createElement } from "./dom.js";
import { clamp } from "./values.js";

export class Highlight {
  constructor(plot) {
    Object.assign(this, { plot, region: null, point: null });
    this.box = createElement("i.ep-region", { hidden: "", "data-testid": "region" });
    this.ring = createElement("i.ep-ring", { hidden: "" });
    plot.stack.append(createElement("div.ep-spotlight", {}, this.box, this.ring));
  }

  /** `region` is {low, high} with an entry for each axis, and `point` is [x, y]. Either may be null. */
  update(changes) {
    Object.assign(this, changes);
    this.updatePosition();
  }

  updatePosition() {
    const { region, point, box, ring } = this;
    const { view } = this.plot;
    if (box.hidden && ring.hidden && !region && !point) return;
    box.hidden = !(region && view);
    ring.hidden = !(point && view);
    if (!ring.hidden) ring.style.translate = `${view.x(point[0])}px ${view.y(point[1])}px`;
    if (box.hidden) return;
    const [left, right] = [region.low, region.high].map(([x]) => clamp(view.x(x), 0, view.width));
    const [bottom, top] = [region.low, region.high].map(([, y]) => clamp(view.y(y), 0, view.height));
    box.style.cssText = `left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
  }
}
