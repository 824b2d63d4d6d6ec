// Paints any layer. A view is {width, height, x(), y(), zoom, theme, font, state}.

import { formatNumber } from "./numbers.js";
import { paintPoints } from "./points.js";
import { paintSurface3D } from "./surface_3d.js";
import { paintDisagreement, paintSurface } from "./surfaces.js";
import { clamp, getBroadcastLength, getItem } from "./values.js";

function setLineStyle(context, { width, dash }, view) {
  context.lineWidth = width * view.zoom;
  context.lineJoin = "bevel";
  context.setLineDash(dash ? [6 * view.zoom, 4 * view.zoom] : []);
}

function paintLines(context, layer, view) {
  const { x, y, base, curve_count: maxCurveCount } = layer;
  const vertexCount = x.length;
  const curveCount = Math.min(y.length / vertexCount, maxCurveCount ?? Number.POSITIVE_INFINITY);
  const pixelXs = Array.from(x, view.x);
  setLineStyle(context, layer, view);
  for (
    let curve = maxCurveCount === null ? 0 : Math.max(0, curveCount - layer.window);
    curve < curveCount;
    curve++
  ) {
    const offset = curve * vertexCount;
    context.beginPath();
    let isPathOpen = false;
    for (let i = 0; i < vertexCount; i++) {
      const value = y[offset + i];
      // A tree's curve is piecewise constant, so skipping the inner vertices of each flat run saves time.
      if (isPathOpen && i + 1 < vertexCount && value === y[offset + i - 1] && value === y[offset + i + 1])
        continue;
      const py = view.y(value);
      if (isPathOpen) context.lineTo(pixelXs[i], py);
      else context.moveTo(pixelXs[i], py);
      isPathOpen = !Number.isNaN(py);
    }
    context.strokeStyle = context.fillStyle = view.theme.getCssColor(getItem(layer.color, curve));
    if (base === null) context.stroke();
    else {
      for (let i = vertexCount - 1; i >= 0; i--) context.lineTo(pixelXs[i], view.y(getItem(base, i)));
      context.fill();
    }
  }
}

/** Sets each mark's colour, then calls `draw(x0, y0, x1, y1)` in pixels. */
function forEachSpan(context, { x0, y0, x1, y1, color }, view, draw) {
  let currentColor;
  for (let i = 0, markCount = getBroadcastLength(x0, y0, x1, y1); i < markCount; i++) {
    if (getItem(color, i) !== currentColor) {
      currentColor = getItem(color, i);
      context.strokeStyle = context.fillStyle = view.theme.getCssColor(currentColor);
    }
    draw(view.x(getItem(x0, i)), view.y(getItem(y0, i)), view.x(getItem(x1, i)), view.y(getItem(y1, i)));
  }
}

function paintSegments(context, layer, view) {
  setLineStyle(context, layer, view);
  forEachSpan(context, layer, view, (x0, y0, x1, y1) => {
    // Thousands of vertical residual segments are much faster to draw as rectangles than as paths.
    if (x0 === x1 && !layer.dash && !layer.arrow) {
      return context.fillRect(x0 - context.lineWidth / 2, y0, context.lineWidth, y1 - y0);
    }
    context.beginPath();
    context.moveTo(x0, y0);
    context.lineTo(x1, y1);
    if (layer.arrow) {
      const angle = Math.atan2(y1 - y0, x1 - x0);
      const arrowheadLength = Math.min((4 + 2 * layer.width) * view.zoom, Math.hypot(x1 - x0, y1 - y0) / 2);
      for (const angleOffset of [-0.5, 0.5]) {
        context.moveTo(
          x1 - arrowheadLength * Math.cos(angle + angleOffset),
          y1 - arrowheadLength * Math.sin(angle + angleOffset),
        );
        context.lineTo(x1, y1);
      }
    }
    context.stroke();
  });
}

function paintBars(context, layer, view) {
  context.lineWidth = 2 * view.zoom;
  const method = layer.hollow ? "strokeRect" : "fillRect";
  forEachSpan(context, layer, view, (x0, y0, x1, y1) => context[method](x0, y0, x1 - x0, y1 - y0));
}

const ANCHOR_FRACTIONS = { left: 0, center: 0.5, right: 1 };

/** Clamps a label's position to the plot, so that a label near an edge is not clipped. */
function clampLabelPosition(context, label, [x, y], { size }, view) {
  const [width, halfHeight] = [context.measureText(label).width, (size * view.zoom) / 2];
  const anchorOffset = width * ANCHOR_FRACTIONS[context.textAlign];
  return [
    clamp(x, anchorOffset, view.width - width + anchorOffset),
    clamp(y, halfHeight, view.height - halfHeight),
  ];
}

function paintLabels(context, layer, view) {
  const { x, y, text, color, offset, weight } = layer;
  context.font = `600 ${layer.size * view.zoom}px ${view.font}`;
  context.textAlign = layer.align;
  context.textBaseline = "middle";
  context.strokeStyle = view.theme.colors.paper;
  context.lineWidth = 3 * view.zoom;
  context.lineJoin = "round";
  for (let i = 0, markCount = getBroadcastLength(x, y, text); i < markCount; i++) {
    const label = formatNumber(getItem(text, i), layer.format, "");
    if (!label) continue;
    const offsetScale = Math.sqrt(Math.max(getItem(weight, i), 1)) * view.zoom;
    const [px, py] = [view.x(getItem(x, i)), view.y(getItem(y, i))];
    let position = [px + offset[0] * offsetScale, py - offset[1] * offsetScale];
    if (offset.some(Boolean) && px === clamp(px, 0, view.width) && py === clamp(py, 0, view.height))
      position = clampLabelPosition(context, label, position, layer, view);
    context.fillStyle = view.theme.getCssColor(getItem(color, i));
    if (layer.halo) context.strokeText(label, ...position);
    context.fillText(label, ...position);
  }
}

function paintCursor(context, { x, dims_right: dimsRight }, view) {
  const px = view.x(x);
  context.fillStyle = `${view.theme.colors.paper}66`;
  if (dimsRight) context.fillRect(px, 0, view.width - px, view.height);
  context.fillStyle = view.theme.colors.ink;
  context.fillRect(px - 0.75, 0, 1.5, view.height);
}

const PAINTERS = {
  Bars: paintBars,
  Cursor: paintCursor,
  Disagreement: paintDisagreement,
  Labels: paintLabels,
  Lines: paintLines,
  Points: paintPoints,
  Surface3D: paintSurface3D,
  Segments: paintSegments,
  Surface: paintSurface,
};

export const isLayerVisible = (layer, state) => layer.phases?.includes(state.phase) ?? true;

/** `layer` must hold resolved values: see resolveValues. */
export function paintLayer(context, layer, view) {
  context.save();
  context.globalAlpha = layer.alpha;
  PAINTERS[layer.kind](context, layer, view);
  context.restore();
}

/** Returns the view of a panel at `width` by `height` pixels. `unproject` maps pixels to data coordinates. */
export function createView(panel, width, height, style) {
  const createScale = ({ layout: { type, range } }, from, to) => {
    const slope = (to - from) / (range[1] - range[0]);
    const project = (value) => from + ((value ?? Number.NaN) - range[0]) * slope;
    const invert = (pixel) => range[0] + (pixel - from) / slope;
    if (type !== "log") return [project, invert];
    return [(value) => project(Math.log10(Math.max(value, 1e-300))), (pixel) => 10 ** invert(pixel)];
  };
  const [x, invertX] = createScale(panel.x, 0, width);
  const [y, invertY] = createScale(panel.y, height, 0);
  return { ...style, width, height, x, y, unproject: (px, py) => [invertX(px), invertY(py)] };
}
