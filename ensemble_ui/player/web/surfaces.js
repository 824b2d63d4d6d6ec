// Paints the Surface and Disagreement layers.

import { classifyGrid, computeScores } from "./fields.js";
import { resolveValues } from "./values.js";

const imageBuffers = new Map();

/** Calls `fillPixels` to write an image, row 0 at the bottom, then scales the image to the plot. */
function paintPixels(context, view, { width, height }, smooth, fillPixels) {
  const key = `${width}x${height}`;
  if (!imageBuffers.has(key)) {
    if (imageBuffers.size > 16) imageBuffers.clear();
    const image = new ImageData(width, height);
    const canvas = Object.assign(document.createElement("canvas"), { width, height });
    imageBuffers.set(key, { canvas, image, pixels: new Uint32Array(image.data.buffer) });
  }
  const { canvas, image, pixels } = imageBuffers.get(key);
  fillPixels(pixels);
  canvas.getContext("2d").putImageData(image, 0, 0);
  context.save();
  context.imageSmoothingEnabled = smooth;
  context.transform(1, 0, 0, -1, 0, view.height);
  const [left, top, right, bottom] = view.extent ?? [0, 0, view.width, view.height];
  // Held axes may extend beyond the field. A smooth field's edge pixels are then stretched to fill them.
  const computeSpans = (size, low, high, fullSize) => [
    [0, size, low, high - low],
    ...(smooth && low > 0 ? [[0, 1, 0, low]] : []),
    ...(smooth && high < fullSize ? [[size - 1, 1, high, fullSize - high]] : []),
  ];
  const [low, high] = [view.height - bottom, view.height - top].map(Math.round);
  for (const [sx, sw, x, w] of computeSpans(width, Math.round(left), Math.round(right), view.width)) {
    for (const [sy, sh, y, h] of computeSpans(height, low, high, view.height))
      context.drawImage(canvas, sx, sy, sw, sh, x, y, w, h);
  }
  context.restore();
}

function applyRamp(pixels, values, ramp, theme) {
  const table = theme.rampPixels[ramp.name];
  const undefinedColor = theme.getPixelColor("muted");
  const { low } = ramp;
  const indexScale = 255 / (ramp.high - low || 1);
  for (let i = 0; i < pixels.length; i++) {
    const index = (values[i] - low) * indexScale;
    pixels[i] = Number.isNaN(index) ? undefinedColor : table[index < 0 ? 0 : index > 255 ? 255 : index | 0];
  }
}

function traceBoundary(pixels, { width, height, predictedClass }, color, extraWidth) {
  for (let y = 0; y < height; y++) {
    const nextRowOffset = y + 1 < height ? width : 0;
    for (let i = y * width, last = i + width - 1; i <= last; i++) {
      if (i < last && predictedClass[i] !== predictedClass[i + 1]) pixels[i] = pixels[i + extraWidth] = color;
      if (predictedClass[i] !== predictedClass[i + nextRowOffset])
        pixels[i] = pixels[i + nextRowOffset * extraWidth] = color;
    }
  }
}

function computeSurfaceGrid(surface, view, resolution) {
  const stage = surface.stage ?? view.state.round + surface.round_offset;
  return stage < 0 ? null : computeScores(surface.source, stage, resolution);
}

/** Reduces the resolution for a plot under 200 pixels wide. undefined keeps the default. */
const chooseResolution = (field, view) =>
  field.smooth !== false && view.width < 200 ? Math.ceil(view.width * 1.5) : undefined;

export function paintSurface(context, layer, view) {
  const { source, ramp, fill, boundary } = layer;
  const grid = computeSurfaceGrid(layer, view, chooseResolution(source, view));
  if (!grid) return;
  paintPixels(context, view, grid, source.smooth !== false, (pixels) => {
    if (ramp) return applyRamp(pixels, grid.planes[0], ramp, view.theme);
    const { predictedClass, margin } = classifyGrid(grid, source.logits);
    const { classTints } = view.theme;
    if (fill)
      for (let i = 0; i < pixels.length; i++) pixels[i] = classTints[(predictedClass[i] << 8) | margin[i]];
    else pixels.fill(0);
    if (boundary !== null) traceBoundary(pixels, grid, view.theme.getPixelColor(boundary), fill ? 0 : 1);
  });
}

export function paintDisagreement(context, { first, second, ramp, color }, view) {
  const computeGrid = (surface, resolution) => {
    const grid = computeSurfaceGrid(resolveValues(surface, view.state), view, resolution);
    return ramp ? grid : classifyGrid(grid, surface.source.logits);
  };
  const a = computeGrid(first, chooseResolution(first.source, view));
  const b = computeGrid(second, a.width);
  paintPixels(context, view, a, true, (pixels) => {
    if (ramp) {
      const differences = a.planes[0].map((value, i) => Math.abs(value - b.planes[0][i]));
      return applyRamp(pixels, differences, ramp, view.theme);
    }
    const pixelColor = view.theme.getPixelColor(color);
    for (let i = 0; i < pixels.length; i++)
      pixels[i] = a.predictedClass[i] === b.predictedClass[i] ? 0 : pixelColor;
  });
}
