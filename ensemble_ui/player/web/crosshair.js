// A keyboard-driven pointer on a plot. Only Tab focuses it, so after a click the arrow keys still step
// frames.

import { createElement } from "./dom.js";
import { clamp } from "./values.js";

const KEY_DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const [SMALL_STEP, LARGE_STEP] = [2, 10]; // per cent of the plot

/** Calls `onMove([x, y], clicked)` with pixel coordinates in the plot, and `onLeave()` on blur. */
export function createCrosshair(plot, onMove, onLeave) {
  const node = createElement("div.ep-crosshair", {
    tabindex: 0,
    role: "application",
    "aria-label": "Arrows move, Enter clicks",
  });
  let [xPercent, yPercent] = [50, 50];

  node.onblur = onLeave;
  node.onkeydown = (event) => {
    const clicked = event.key === "Enter" || event.key === " ";
    if (!(clicked || KEY_DIRECTIONS[event.key]) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [dx, dy] = KEY_DIRECTIONS[event.key] ?? [0, 0];
    const step = event.shiftKey ? LARGE_STEP : SMALL_STEP;
    [xPercent, yPercent] = [clamp(xPercent + dx * step, 0, 100), clamp(yPercent + dy * step, 0, 100)];
    node.style.cssText = `--across: ${xPercent}%; --down: ${yPercent}%`;
    const { view } = plot;
    if (view)
      onMove([(view.width * xPercent) / 100, (view.height * yPercent) / 100], clicked && !event.repeat);
  };
  return node;
}
