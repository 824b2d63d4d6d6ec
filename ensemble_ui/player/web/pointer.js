// Handles hover and click on a plot, by pointer or crosshair, according to the panel's `pointer`.

import { createCrosshair } from "./crosshair.js";
import { createElement } from "./dom.js";
import { attachDrag } from "./gestures.js";
import { TextBox } from "./text.js";
import { setThreshold } from "./threshold_drag.js";
import { clamp, getBroadcastLength, getItem, resolveValues } from "./values.js";

export function findNearestIndex(count, getDistance, maxDistance = Number.POSITIVE_INFINITY) {
  let [nearestIndex, minDistance] = [null, maxDistance];
  for (let i = 0; i < count; i++) {
    const distance = getDistance(i);
    if (distance < minDistance) [nearestIndex, minDistance] = [i, distance];
  }
  return nearestIndex;
}

/** Returns the crosshair. */
export function attachPointer(plot, player) {
  const tooltip = new TextBox(createElement("div.ep-tip", { hidden: "" }));
  plot.node.append(tooltip.node);

  function hideTooltip() {
    tooltip.node.hidden = true;
  }

  function handleLeave() {
    hideTooltip();
    player.hoverPoint(null);
  }

  function showTooltip(text, state, px, py) {
    tooltip.render(text, { ...player.state, ...state }, plot.view.theme);
    tooltip.node.hidden = false;
    const { offsetWidth, offsetHeight } = tooltip.node;
    tooltip.node.style.left = `${clamp(plot.stack.offsetLeft + px + 12, 0, plot.node.clientWidth - offsetWidth)}px`;
    tooltip.node.style.top = `${py + (py > offsetHeight + 20 ? -offsetHeight - 6 : 24)}px`;
  }

  function handlePointer([px, py], event) {
    const { view, panel } = plot;
    hideTooltip();
    if (!view || !panel.pointer || plot.drawAt || plot.isDragging) return;
    const isInside = px >= 0 && py >= 0 && px <= view.width && py <= view.height;
    const pointer = resolveValues(panel.pointer, player.state);
    const { kind, x, y } = pointer;
    const clicked = event.type === "click" && isInside;
    let cursor = "";
    if (kind === "Seek") {
      cursor = "ew-resize";
      const round = findNearestIndex(x.length, (i) => Math.abs(view.x(x[i]) - px));
      if (clicked || (event.type === "drag" && isInside)) player.seekRound(round);
      else if (isInside && pointer.tooltip) showTooltip(pointer.tooltip, { round }, px, py);
    } else if (kind === "SetOnClick" && player.host.changeSettings) {
      cursor = "crosshair";
      const [u, v] = view
        .unproject(px, py)
        .map((value) => String(pointer.integer ? Math.round(value) : Number(value.toPrecision(12))));
      if (clicked) player.host.changeSettings(y ? { [x]: u, [y]: v } : { [x]: u });
    } else if (kind === "SetOnDrag" && player.host.changeSettings) {
      cursor = pointer.axis ? "ns-resize" : "ew-resize";
      if (clicked) setThreshold(player, pointer, view, [px, py]);
    } else if (kind === "NearestPoint") {
      const pick = findNearestIndex(
        getBroadcastLength(x, y),
        (i) => Math.hypot(view.x(getItem(x, i)) - px, view.y(getItem(y, i)) - py),
        24,
      );
      if (pick !== null && pointer.follow) cursor = "pointer";
      if (pick !== null && pointer.follow && clicked) player.followPoint(pick);
      player.hoverPoint(pick, clicked);
      // Touch input has no hover to end, so the tooltip would keep covering the followed point.
      if (pick !== null && pointer.tooltip && !(pointer.follow && event.pointerType === "touch")) {
        showTooltip(pointer.tooltip, { pick }, px, py);
      }
    }
    plot.node.style.cursor = isInside ? cursor : "";
  }

  function handleCrosshairMove(position, clicked) {
    handlePointer(position, { type: clicked ? "click" : "move" });
    if (clicked) plot.drawAt?.(position);
  }

  function handlePointerEvent(event) {
    // A touch movement is a swipe, not a hover, and a button over the plot handles its own events.
    const isSwipe = event.type === "pointermove" && event.pointerType === "touch";
    if (isSwipe || event.target.closest("button")) hideTooltip();
    else handlePointer(plot.getPointerPosition(event), event);
  }

  plot.node.addEventListener("pointermove", handlePointerEvent);
  attachDrag(plot.node, (downEvent) => {
    const seekTo = (event) => handlePointer(plot.getPointerPosition(event), { type: "drag" });
    return plot.panel.pointer?.kind === "Seek" ? { onStart: () => seekTo(downEvent), onMove: seekTo } : null;
  });
  plot.node.addEventListener("click", handlePointerEvent, true);
  plot.node.addEventListener("pointerleave", handleLeave);
  return plot.stack.appendChild(createCrosshair(plot, handleCrosshairMove, handleLeave));
}
