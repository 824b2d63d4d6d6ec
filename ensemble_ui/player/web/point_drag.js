// Dragging a training point. The sketchpad records the move, and the model is refitted.

import { createElement } from "./dom.js";
import { attachDrag } from "./gestures.js";
import { findNearestIndex } from "./pointer.js";
import { clamp } from "./values.js";

const HIT_RADIUS_PIXELS = { mouse: 10, pen: 14, touch: 24 }; // by pointer type

export function attachPointDrag(plot, player) {
  const { node } = plot;
  const ring = createElement("i.ep-grip", { hidden: "" });
  plot.stack.append(ring);

  function findPointAt(event) {
    const layer = plot.layers?.find(
      (candidate) => candidate.draggable && (candidate.phases?.includes(player.state.phase) ?? true),
    );
    const { view } = plot;
    if (!layer || !view || !player.sketchpad.drawing || plot.drawAt) return null;
    const [px, py] = plot.getPointerPosition(event);
    const getDistance = (i) => Math.hypot(view.x(layer.x[i]) - px, view.y(layer.y[i]) - py);
    const i = findNearestIndex(
      layer.x.length,
      getDistance,
      HIT_RADIUS_PIXELS[event.pointerType] ?? HIT_RADIUS_PIXELS.mouse,
    );
    return i === null ? null : [layer.x[i], layer.y[i]];
  }

  function showRing(x, y) {
    Object.assign(ring, { hidden: false, style: `translate: ${x}px ${y}px` });
    node.querySelector(".ep-tip").hidden = true;
  }

  function hideRing() {
    ring.hidden = true;
    plot.isDragging = false;
  }

  node.addEventListener("pointermove", (event) => {
    if (!plot.isDragging) node.classList.toggle("ep-movable", Boolean(findPointAt(event)));
  });
  attachDrag(node, (downEvent) => {
    const coordinates = findPointAt(downEvent);
    if (!coordinates) return null;
    const startPosition = [plot.view.x(coordinates[0]), plot.view.y(coordinates[1])];
    return {
      onStart() {
        plot.isDragging = true;
        showRing(...startPosition);
      },
      onMove(event) {
        const { view } = plot;
        if (!view) return;
        const [px, py] = plot.getPointerPosition(event);
        const [x, y] = [clamp(px, 0, view.width), clamp(py, 0, view.height)];
        showRing(x, y);
        player.sketchpad.movePoint(coordinates, view.unproject(x, y));
      },
      onEnd() {
        hideRing();
        player.sketchpad.endStroke();
      },
      onCancel() {
        hideRing();
        player.sketchpad.cancelStroke();
      },
    };
  });
}
