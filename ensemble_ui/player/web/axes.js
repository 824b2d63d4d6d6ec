// The static part of a panel, which Plotly draws: its axes and grid.

import { clamp } from "./values.js";

const PLOTLY_CONFIG = { staticPlot: true };

/** Returns the extra pixels for tick labels of over four characters, which uploaded data can produce. */
function computeExtraLabelWidth({ range: [low, high], type, tickformat, tickvals }) {
  if (type === "log" || tickformat || tickvals) return 0;
  const decimals = clamp(-Math.floor(Math.log10(Math.abs(high - low) / 4)), 0, 8);
  const characterCount = Math.max(Math.abs(low), Math.abs(high)).toFixed(decimals).length;
  return 6.5 * clamp(characterCount - 4, 0, 7);
}

/** Returns the plot area's {left, top, width, height} inside a box of `width` by `height` pixels. */
export function computePlotArea(panel, width, height, zoom) {
  const isVisible = (axis) => axis.layout.visible;
  const getMargin = (axis, defaultMargin) =>
    (axis.margin || defaultMargin - (axis.layout.title.text ? 0 : 18)) * zoom;
  const left = isVisible(panel.y)
    ? getMargin(panel.y, (panel.square ? 46 : 58) + computeExtraLabelWidth(panel.y.layout))
    : 1;
  // An axis without a title has category names as tick labels, which may need two lines.
  const hasNames = panel.x.layout.ticktext?.some((text) => text.includes(" "));
  const bottom = isVisible(panel.x)
    ? getMargin(panel.x, hasNames && !panel.x.layout.title.text ? 58 : 46)
    : 1;
  let top = isVisible(panel.x) || isVisible(panel.y) ? 8 : 1;
  let [w, h] = [width - left - (isVisible(panel.x) ? 12 : 1), height - top - bottom];
  const centeringOffset = panel.square ? Math.max(0, w - h) / 2 : 0;
  // A square plot with no x axis and no title is centred vertically.
  if (panel.square && !isVisible(panel.x) && !panel.title) top += Math.round(Math.max(0, h - w) / 2);
  if (panel.square) w = h = Math.min(w, h);
  return {
    left: Math.round(left + centeringOffset),
    top,
    width: Math.max(20, Math.floor(w)),
    height: Math.max(20, Math.floor(h)),
  };
}

const measuringContext = document.createElement("canvas").getContext("2d");

function measureTextWidth(text, size, font) {
  measuringContext.font = `${size}px ${font}`;
  return measuringContext.measureText(text).width;
}

/** Shrinks a title that is longer than its axis, and truncates it if it still does not fit. */
function fitTitle(title, length, defaultSize, family, color) {
  const size = clamp(
    (defaultSize * 0.8 * length) / measureTextWidth(title, defaultSize, family),
    0.8 * defaultSize,
    defaultSize,
  );
  let text = title;
  // Truncation must not split an HTML entity, such as &lt;.
  while (text.length > 2 && measureTextWidth(text, size, family) > 0.85 * length)
    text = `${text.replace(/(&\w+;|.)…?$/u, "")}…`;
  return { text, font: { size: Math.round(size * 2) / 2, color } };
}

/** Wraps or shrinks overlapping category labels. Overlapping numeric labels are dropped instead. */
function fitTicks({ tickvals, ticktext, range, type, title }, length, defaultSize, font) {
  if (!(tickvals?.length > 1)) return {};
  const positions = tickvals.map(
    (value) => (length * ((type === "log" ? Math.log10(value) : value) - range[0])) / (range[1] - range[0]),
  );
  const order = [...positions.keys()].sort((a, b) => positions[a] - positions[b]);
  const measureLabel = (text) =>
    Math.max(...text.split("<br>").map((line) => measureTextWidth(line, defaultSize, font)));
  const getSpacingRatio = (texts, a, b) =>
    (positions[b] - positions[a]) / ((measureLabel(texts[a]) + measureLabel(texts[b])) / 2 + 4);
  const getMinSpacingRatio = (texts) =>
    Math.min(...order.slice(1).map((b, i) => getSpacingRatio(texts, order[i], b)));
  if (getMinSpacingRatio(ticktext) >= 1) return {};
  if (title.text) {
    const keptIndices = [];
    for (const i of order)
      if (!keptIndices.length || getSpacingRatio(ticktext, keptIndices.at(-1), i) >= 1) keptIndices.push(i);
    return { tickvals: keptIndices.map((i) => tickvals[i]), ticktext: keptIndices.map((i) => ticktext[i]) };
  }
  const lines = ticktext.map(wrapInTwoLines);
  return { ticktext: lines, tickfont: { size: defaultSize * clamp(getMinSpacingRatio(lines), 0.7, 1) } };
}

function wrapInTwoLines(text) {
  const spaces = [...text.matchAll(/ /g)].map(({ index }) => index);
  const [middle] = spaces.sort((a, b) => Math.abs(a - text.length / 2) - Math.abs(b - text.length / 2));
  return middle ? `${text.slice(0, middle)}<br>${text.slice(middle + 1)}` : text;
}

export function drawAxes(Plotly, node, panel, box, area, { theme, zoom, font }) {
  const { ink, muted, grid } = theme.colors;
  const buildAxisLayout = ({ layout }, length) => ({
    ...layout,
    title: { ...layout.title, ...fitTitle(layout.title.text, length, 13.5 * zoom, font, ink) },
    fixedrange: true,
    automargin: false,
    zeroline: false,
    showline: true,
    linecolor: muted,
    gridcolor: grid,
    ticks: "outside",
    ticklen: 3,
    tickcolor: muted,
    tickangle: 0,
    exponentformat: "power",
  });
  const layout = {
    ...box,
    margin: {
      l: area.left,
      t: area.top,
      r: box.width - area.left - area.width,
      b: box.height - area.top - area.height,
      autoexpand: false,
    },
    xaxis: {
      ...buildAxisLayout(panel.x, box.width),
      ...fitTicks(panel.x.layout, area.width, 12.5 * zoom, font),
    },
    yaxis: buildAxisLayout(panel.y, box.height),
    font: { family: font, size: 12.5 * zoom, color: muted },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
  };
  const layoutKey = JSON.stringify(layout);
  if (layoutKey === node.layoutKey) return;
  node.layoutKey = layoutKey;
  Plotly.react(node, [], layout, PLOTLY_CONFIG);
}
