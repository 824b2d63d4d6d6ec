// Paints the Points layer.

import { getBroadcastLength, getItem } from "./values.js";

const buildPolygon = (vertexCount, radius, rotation, innerRadius = radius) =>
  Array.from({ length: vertexCount }, (_, i) => {
    const angle = 2 * Math.PI * (i / vertexCount + rotation);
    const vertexRadius = i % 2 ? innerRadius : radius;
    return [vertexRadius * Math.sin(angle), -vertexRadius * Math.cos(angle)];
  });

// One marker shape per class, each with about the area of a unit circle. null is the circle.
const SHAPES = [
  null,
  buildPolygon(4, 1.25, 1 / 8),
  buildPolygon(3, 1.45, 0),
  buildPolygon(4, 1.3, 0),
  buildPolygon(3, 1.45, 1 / 2),
  buildPolygon(10, 1.55, 0, 0.72),
  buildPolygon(8, 1.6, 1 / 8, 0.62),
  buildPolygon(3, 1.45, 1 / 4),
  buildPolygon(8, 1.6, 0, 0.62),
  buildPolygon(3, 1.45, 3 / 4),
];

function traceShape(context, shape, x, y, radius) {
  const corners = SHAPES[shape % SHAPES.length];
  context.beginPath();
  if (!corners) return context.arc(x, y, radius, 0, 2 * Math.PI);
  for (const [dx, dy] of corners) context.lineTo(x + dx * radius, y + dy * radius);
  context.closePath();
}

export function drawPoint(
  context,
  theme,
  x,
  y,
  { shape, radius, color, hollow, outline, strokeColorName = "paper" },
) {
  const shapeIndex = theme.shapes[shape];
  if (outline) {
    // A full-width outline would make a tiny point appear to have a large weight.
    const outlineScale = Math.min(1, 0.15 + radius / 4);
    traceShape(context, shapeIndex, x, y, radius + 2.2 * outlineScale);
    context.strokeStyle = theme.colors.ink;
    context.lineWidth = 1.8 * outlineScale;
    context.stroke();
  }
  traceShape(context, shapeIndex, x, y, radius);
  context.fillStyle = hollow ? theme.colors.paper : color;
  context.fill();
  context.strokeStyle = hollow ? color : theme.colors[strokeColorName];
  context.lineWidth = hollow ? 1.3 : Math.min(0.9, radius / 4);
  context.stroke();
}

const MIN_POINTS_FOR_SPRITES = 400;

/** Copying a cached sprite is several times faster than filling and stroking a path. */
function getSprite(view, pixelRatio, mark) {
  const radius = Math.round(mark.radius * 4) / 4;
  const key = `${mark.shape} ${radius} ${mark.color} ${+mark.hollow} ${+mark.outline} ${mark.strokeColorName} ${pixelRatio}`;
  view.theme.sprites ??= new Map();
  const { sprites } = view.theme;
  if (!sprites.has(key)) {
    const side =
      2 *
      Math.ceil(
        ((radius + (mark.outline ? 2.2 : 0)) * (view.theme.shapes[mark.shape] > 1 ? 1.6 : 1) + 1) *
          pixelRatio,
      );
    const canvas = Object.assign(document.createElement("canvas"), { width: side, height: side });
    const context = canvas.getContext("2d");
    context.setTransform(pixelRatio, 0, 0, pixelRatio, side / 2, side / 2);
    drawPoint(context, view.theme, 0, 0, { ...mark, radius });
    sprites.set(key, canvas);
  }
  return sprites.get(key);
}

export function paintPoints(context, layer, view) {
  const { x, y, color, shape, size, weight, hollow, outline, ramp, shows_weight: showsWeight } = layer;
  const pointCount = getBroadcastLength(x, y);
  const { a: pixelRatio } = context.getTransform();
  const order = [];
  for (let i = 0; i < pointCount; i++) if (getItem(weight, i) > 0) order.push(i);
  // Paint in descending order of weight, so that large points do not hide small ones.
  if (weight?.length) order.sort((i, j) => weight[j] - weight[i]);
  context.font = `600 ${11 * view.zoom}px ${view.font}`;
  context.textAlign = "center";
  for (const i of order) {
    const [px, py] = [view.x(getItem(x, i)), view.y(getItem(y, i))];
    if (Number.isNaN(px + py)) continue;
    const mark = {
      shape: getItem(shape, i),
      radius: Math.min(Math.max(size * Math.sqrt(getItem(weight, i)), 1.3), 60) * view.zoom,
      // A ramp's pale colours would be invisible on a hollow marker.
      color:
        ramp && getItem(hollow, i)
          ? view.theme.colors.muted
          : view.theme.getCssColor(getItem(color, i), ramp),
      hollow: getItem(hollow, i),
      outline: getItem(outline, i),
      strokeColorName: ramp ? "ink" : "paper",
    };
    if (pointCount < MIN_POINTS_FOR_SPRITES || mark.radius > 12) drawPoint(context, view.theme, px, py, mark);
    else {
      const sprite = getSprite(view, pixelRatio, mark);
      const snapToPixel = (coordinate) =>
        (Math.round(coordinate * pixelRatio) - sprite.width / 2) / pixelRatio;
      context.drawImage(
        sprite,
        snapToPixel(px),
        snapToPixel(py),
        sprite.width / pixelRatio,
        sprite.width / pixelRatio,
      );
    }
    if (showsWeight) {
      context.fillStyle = view.theme.colors.paper;
      context.fillText(Math.round(getItem(weight, i)), px, py + 4 * view.zoom);
    }
  }
}
