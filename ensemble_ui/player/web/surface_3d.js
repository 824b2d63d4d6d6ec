// Paints a field as a 3D surface, which a drag or the arrow keys rotate.

import { computeScores } from "./fields.js";
import { attachDrag } from "./gestures.js";
import { formatNumber } from "./numbers.js";
import { clamp } from "./values.js";

const RESOLUTION = 40; // columns per feature
const BOX_HEIGHT = 0.62; // relative to the side of the box's base
const DEFAULT_ANGLES = { azimuth: -0.55, elevation: 0.5 };

const getViewAngles = (state) => ({
  azimuth: state.azimuth ?? DEFAULT_ANGLES.azimuth,
  elevation: state.elevation ?? DEFAULT_ANGLES.elevation,
});

/** `project` maps box coordinates, each from 0 to 1, to pixels. `getDepth` increases away from the viewer. */
function createCamera(view) {
  const { azimuth, elevation } = getViewAngles(view.state);
  const [cos, sin] = [Math.cos(azimuth), Math.sin(azimuth)];
  const scale = Math.min(view.width / 1.75, view.height / 1.5);
  const getDepth = (u, v) => (u - 0.5) * sin + (v - 0.5) * cos;
  const project = (u, v, w) => [
    view.width / 2 + scale * ((u - 0.5) * cos - (v - 0.5) * sin),
    0.48 * view.height -
      scale * (getDepth(u, v) * Math.sin(elevation) + (w - 0.5) * BOX_HEIGHT * Math.cos(elevation)),
  ];
  return { project, getDepth };
}

function tracePath(context, project, corners) {
  context.beginPath();
  for (const corner of corners) context.lineTo(...project(...corner));
}

/** Paints each column's top face and the two side faces that are visible, from back to front. */
function paintColumns(context, { ramp }, view, { project, getDepth }, values) {
  const getHeight = (i, j) =>
    Math.min(i, j) < 0 || Math.max(i, j) >= RESOLUTION
      ? 0
      : clamp((values[j * RESOLUTION + i] - ramp.low) / (ramp.high - ramp.low), 0, 1);
  const [di, dj] = [getDepth(1, 0.5) > 0 ? -1 : 1, getDepth(0.5, 1) > 0 ? -1 : 1]; // towards the viewer
  const orderBackToFront = (direction) =>
    Array.from({ length: RESOLUTION }, (_, k) => (direction > 0 ? k : RESOLUTION - 1 - k));
  const fillFace = (corners, color) => {
    tracePath(context, project, corners);
    context.fillStyle = color;
    context.fill();
  };
  const overlap = 0.12 / RESOLUTION; // Hides the seams between adjacent faces.
  for (const j of orderBackToFront(dj)) {
    for (const i of orderBackToFront(di)) {
      const [u0, u1, v0, v1] = [
        i / RESOLUTION - overlap,
        (i + 1) / RESOLUTION + overlap,
        j / RESOLUTION - overlap,
        (j + 1) / RESOLUTION + overlap,
      ];
      const [u, v, w, value] = [
        di > 0 ? u1 : u0,
        dj > 0 ? v1 : v0,
        getHeight(i, j),
        values[j * RESOLUTION + i],
      ];
      const [neighborHeightU, neighborHeightV] = [getHeight(i + di, j), getHeight(i, j + dj)];
      if (neighborHeightU < w)
        fillFace(
          [
            [u, v0, w],
            [u, v1, w],
            [u, v1, neighborHeightU],
            [u, v0, neighborHeightU],
          ],
          view.theme.getShadedColor(value, ramp, 0.72),
        );
      if (neighborHeightV < w)
        fillFace(
          [
            [u0, v, w],
            [u1, v, w],
            [u1, v, neighborHeightV],
            [u0, v, neighborHeightV],
          ],
          view.theme.getShadedColor(value, ramp, 0.86),
        );
      fillFace(
        [
          [u0, v0, w],
          [u1, v0, w],
          [u1, v1, w],
          [u0, v1, w],
        ],
        view.theme.getCssColor(value, ramp),
      );
    }
  }
}

function paintTrueSurface(context, { true_surface: trueSurface, ramp }, view, { project }) {
  const [size] = trueSurface.shape;
  const getVertex = (i, j) => [
    i / (size - 1),
    j / (size - 1),
    (trueSurface[j * size + i] - ramp.low) / (ramp.high - ramp.low),
  ];
  const indices = Array.from({ length: size }, (_, k) => k);
  Object.assign(context, { strokeStyle: view.theme.colors.ink, lineWidth: view.zoom, globalAlpha: 0.45 });
  for (const line of indices.filter((k) => k % 3 === 0)) {
    for (const corners of [indices.map((k) => getVertex(line, k)), indices.map((k) => getVertex(k, line))]) {
      tracePath(context, project, corners);
      context.stroke();
    }
  }
  context.globalAlpha = 1;
}

/** Labels the features on the two nearest edges of the base, and the target on the leftmost vertical edge. */
function paintAxes(context, { axis_names: axisNames, bounds, ramp }, view, { project, getDepth }) {
  const [u, v] = [getDepth(1, 0.5) > 0 ? 0 : 1, getDepth(0.5, 1) > 0 ? 0 : 1];
  const offsetOutward = (edge, distance) => edge + (edge ? distance : -distance);
  const [verticalAxis] = [
    [0, 0],
    [0, 1],
    [1, 0],
    [1, 1],
  ].sort((a, b) => project(...a, 0)[0] - project(...b, 0)[0]);
  const drawLabel = (text, position, size, xOffset = 0) => {
    const [x, y] = project(...position);
    context.font = `${size * view.zoom}px ${view.font}`;
    const halfWidth = context.measureText(text).width / 2;
    context.fillText(
      text,
      clamp(x + xOffset * view.zoom, halfWidth, view.width - halfWidth),
      clamp(y, 8, view.height - 8),
    );
  };
  const formatTick = ([low, high], fraction) => formatNumber(low + fraction * (high - low), ".2g", "");
  Object.assign(context, { textAlign: "center", textBaseline: "middle", lineWidth: 1 });
  context.strokeStyle = context.fillStyle = view.theme.colors.muted;
  tracePath(context, project, [
    [...verticalAxis, 0],
    [...verticalAxis, 1],
  ]);
  context.stroke();
  for (const fraction of [0.2, 0.8]) {
    drawLabel(formatTick(bounds[0], fraction), [fraction, offsetOutward(v, 0.09), 0], 12);
    drawLabel(formatTick(bounds[1], fraction), [offsetOutward(u, 0.09), fraction, 0], 12);
    drawLabel(formatTick([ramp.low, ramp.high], fraction), [...verticalAxis, fraction], 12, -18);
  }
  context.fillStyle = view.theme.colors.ink;
  drawLabel(axisNames[0], [0.5, offsetOutward(v, 0.2), 0], 14);
  drawLabel(axisNames[1], [offsetOutward(u, 0.2), 0.5, 0], 14);
  drawLabel(axisNames[2], [...verticalAxis, 1.1], 14);
}

export function paintSurface3D(context, layer, view) {
  const camera = createCamera(view);
  const [values] = computeScores(layer.source, view.state.round + layer.round_offset, RESOLUTION).planes;
  paintColumns(context, layer, view, camera, values);
  if (layer.true_surface) paintTrueSurface(context, layer, view, camera);
  paintAxes(context, layer, view, camera);
}

/** Returns a function that tests whether the plot currently shows a 3D surface. */
export function attachRotation(plot, player) {
  const isSurface3D = () => plot.panel?.layers[0]?.kind === "Surface3D";
  const rotateBy = (dx, dy) => {
    const { azimuth, elevation } = getViewAngles(player.state);
    player.setViewAngles(azimuth + dx / 110, clamp(elevation + dy / 160, 0.1, 1.35));
  };
  attachDrag(plot.node, (downEvent) => {
    let lastEvent = downEvent;
    const onMove = (event) => {
      rotateBy(event.clientX - lastEvent.clientX, event.clientY - lastEvent.clientY);
      lastEvent = event;
    };
    return isSurface3D() ? { onMove, startsOnHorizontalMove: true } : null;
  });
  plot.node.addEventListener("keydown", ({ key }) => {
    const delta = { ArrowLeft: [-15, 0], ArrowRight: [15, 0], ArrowUp: [0, -15], ArrowDown: [0, 15] }[key];
    if (delta && isSurface3D()) rotateBy(...delta);
  });
  return isSurface3D;
}
