// A panel's legend.

import { createElement, resizeCanvas } from "./dom.js";
import { formatNumber } from "./numbers.js";
import { drawPoint } from "./points.js";

function createSwatch({ color, mark, shape }, { theme, zoom }) {
  const canvas = createElement("canvas");
  const width = ["line", "dash"].includes(mark) ? 20 : 15;
  const context = resizeCanvas(canvas, width * zoom, 15 * zoom);
  context.scale(zoom, zoom);
  const cssColor = theme.getCssColor(color);
  context.fillStyle = cssColor;
  if (mark === "line") context.fillRect(0, 6, 20, 3);
  else if (mark === "dash") for (const x of [0, 7.5, 15]) context.fillRect(x, 6.5, 5, 2);
  else if (mark === "area") context.fillRect(1, 1, 13, 13);
  else {
    const outline = mark === "outline";
    drawPoint(context, theme, 7.5, 7.5, {
      shape,
      color: cssColor,
      outline,
      radius: outline ? 3.5 : 4.5,
      hollow: mark === "hollow",
    });
  }
  return canvas;
}

function createLegendEntry(entry, style) {
  if (entry.color?.kind !== "Ramp") return createElement("span", {}, createSwatch(entry, style), entry.label);
  const { name, low, high } = entry.color;
  const bar = createElement("i.ep-ramp", {
    style: `background: linear-gradient(90deg, ${style.theme.ramps[name]})`,
  });
  return createElement(
    "span",
    {},
    `${entry.label}: ${formatNumber(low, ".3g", "")}`,
    bar,
    formatNumber(high, ".3g", ""),
  );
}

export const createLegend = (entries, style) => entries.map((entry) => createLegendEntry(entry, style));
