// The player's style: its zoom, and a scene's light or dark palette with its colour lookup tables.

import { clamp } from "./values.js";

const parseHexColor = (hex) => [1, 3, 5].map((i) => Number.parseInt(hex.slice(i, i + 2), 16));
const blendColors = (a, b, fraction) =>
  a.map((channel, i) => Math.round(channel + (b[i] - channel) * fraction));
const packPixel = ([r, g, b]) => ((255 << 24) | (b << 16) | (g << 8) | r) >>> 0;

/** The host sets the text colour, and light text implies a dark theme. */
export function isDarkTheme(host) {
  const [r, g, b] = getComputedStyle(host).color.match(/[\d.]+/g);
  return Number(r) + Number(g) + Number(b) > 384;
}

/**
 * Returns the scale of text and marks, 1 on a laptop. It is quantized, because each change costs a rebuild.
 */
export function computeZoom(isPresenting) {
  const [width, height, maxZoom] = isPresenting ? [850, 620, 2] : [1300, 860, 1.3];
  const fitScale = Math.min(window.innerWidth / width, window.innerHeight / height);
  return clamp(Math.round(fitScale * 20) / 20, 1, maxZoom);
}

const themeCache = new Map();

/** Scenes with the same palette share its lookup tables and sprites. */
export function getTheme(palette) {
  const key = JSON.stringify(palette);
  if (!themeCache.has(key)) themeCache.set(key, new Theme(palette));
  return themeCache.get(key);
}

class Theme {
  constructor({ classes, shapes, colors, ramps }) {
    Object.assign(this, { classes, shapes, colors, ramps });
    const paper = parseHexColor(colors.paper);
    // 256 tints per class. The lightest still shows the class's hue.
    this.classTints = Uint32Array.from({ length: classes.length * 256 }, (_, i) =>
      packPixel(blendColors(paper, parseHexColor(classes[i >> 8]), 0.06 + 0.24 * ((i & 255) / 255) ** 0.7)),
    );
    this.rampPixels = {};
    this.rampColors = {};
    this.shadeCache = {};
    for (const [name, stops] of Object.entries(ramps)) {
      const gradient = Array.from({ length: 256 }, (_, i) => {
        const position = (i / 256) * (stops.length - 1);
        const stop = Math.floor(position);
        return blendColors(parseHexColor(stops[stop]), parseHexColor(stops[stop + 1]), position - stop);
      });
      this.rampPixels[name] = Uint32Array.from(gradient, packPixel);
      this.rampColors[name] = gradient.map((color) => `rgb(${color})`);
    }
  }

  getCssColor(color, ramp) {
    if (!ramp)
      return typeof color === "string" ? this.colors[color] : this.classes[color % this.classes.length];
    const index = clamp(Math.floor((256 * (color - ramp.low)) / (ramp.high - ramp.low)), 0, 255);
    // 32 shades are enough for marks, and marks of one shade share a sprite.
    return this.rampColors[ramp.name][(index & ~7) + 4];
  }

  /** Returns `color` blended with the ink, which gives text a contrast of 4.5:1 on a card. */
  getTextColor(color) {
    return `rgb(${blendColors(parseHexColor(this.getCssColor(color)), parseHexColor(this.colors.ink), 0.38)})`;
  }

  /** Returns the colour of `value` on `ramp`, multiplied by `brightness` (0 to 1). */
  getShadedColor(value, ramp, brightness) {
    const baseColor = this.getCssColor(value, ramp);
    this.shadeCache[baseColor + brightness] ??= baseColor.replace(/\d+/g, (channel) =>
      Math.round(channel * brightness),
    );
    return this.shadeCache[baseColor + brightness];
  }

  getPixelColor(color) {
    return packPixel(parseHexColor(this.getCssColor(color)));
  }

  applyTo(root) {
    for (const [name, color] of Object.entries(this.colors)) root.style.setProperty(`--${name}`, color);
    for (const [k, color] of this.classes.entries()) root.style.setProperty(`--class${k}`, color);
  }
}
