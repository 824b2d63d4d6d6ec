// Dragging a split threshold along an axis. A guide line moves immediately, and the scene follows after a
// refit.

import { createElement } from "./dom.js";
import { attachDrag } from "./gestures.js";
import { clamp, resolveValues } from "./values.js";

/**
 * Writes the threshold at [px, py] into `setting`, with just enough digits to distinguish adjacent pixels.
 */
export function setThreshold(player, { setting, axis, prefix, suffix }, view, [px, py], options) {
  const [x, y] = [clamp(px, 0, view.width), clamp(py, 0, view.height)];
  const value = view.unproject(x, y)[axis];
  const pixelSize = Math.abs(view.unproject(x + 1, y + 1)[axis] - value);
  const unit = 10 ** Math.round(Math.log10(pixelSize));
  const threshold = Number((Math.round(value / unit) * unit).toPrecision(15));
  player.host.changeSettings({ [setting]: `${prefix}${threshold}${suffix}` }, options);
}

export function attachThresholdDrag(plot, player) {
  const { node } = plot;
  const line = createElement("i.ep-cut", { hidden: "" });
  plot.stack.append(line);

  attachDrag(node, (downEvent) => {
    const { view, panel } = plot;
    if (!view || !node.matches(".ep-cuttable") || plot.drawAt) return null;
    const pointer = resolveValues(panel.pointer, player.state);
    let position = plot.getPointerPosition(downEvent);

    function previewThreshold() {
      line.hidden = false;
      line.style.cssText = pointer.axis
        ? `width: 100%; translate: 0 ${clamp(position[1], 0, view.height)}px`
        : `height: 100%; translate: ${clamp(position[0], 0, view.width)}px 0`;
      setThreshold(player, pointer, view, position, { isPreview: true });
    }

    function commitThreshold() {
      line.hidden = true;
      plot.isDragging = false;
      setThreshold(player, pointer, view, position);
    }

    return {
      onStart() {
        plot.isDragging = true;
        player.transport.pause();
        previewThreshold();
      },
      onMove(event) {
        position = plot.getPointerPosition(event);
        previewThreshold();
      },
      onEnd: commitThreshold,
      // The address must match the previewed scene, and the threshold is not the user's data.
      onCancel: commitThreshold,
    };
  });
}
