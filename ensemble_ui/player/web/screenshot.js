// Saves the player as a PNG, by rendering a clone of it inside an SVG image.

import { waitForAxes } from "./deferred_plotly.js";
import { createElement, saveFile } from "./dom.js";

const DEFAULT_SCALE = 2;
const MARGIN = 12;
const TOOL_SELECTOR = ".ep-draw, .ep-tools, .ep-log, .ep-icon, .ep-tip";
const FIXED_SIZE_SELECTOR = ".ep-stage, .ep-cell > *, .ep-legend > span, canvas";

/** The rules of a cross-origin style sheet, as in a notebook, are not readable. */
const isSameOrigin = (sheet) => !sheet.href || sheet.href.startsWith(`${window.location.origin}/`);

/** An SVG image cannot fetch resources, so the page's fonts are embedded as data URLs. */
async function embedFonts(rules, family) {
  const isUsedFont = (rule) =>
    rule instanceof CSSFontFaceRule &&
    rule.style.getPropertyValue("font-style") !== "italic" &&
    family.includes(rule.style.getPropertyValue("font-family").replaceAll('"', ""));
  const embedFont = async ({ cssText, parentStyleSheet }) => {
    const [, url] = cssText.match(/url\("(.+?)"\)/);
    const response = await fetch(new URL(url, parentStyleSheet.href ?? document.baseURI));
    const reader = new FileReader();
    reader.readAsDataURL(await response.blob());
    await new Promise((resolve) => reader.addEventListener("load", resolve));
    return cssText.replace(url, reader.result);
  };
  return Promise.all(rules.filter(isUsedFont).map(embedFont));
}

/** Clones `screen` with placeholders for its canvases. Sizes are fixed, because font metrics may differ. */
function cloneScreen(screen, height) {
  const copy = screen.cloneNode(true);
  const originals = screen.querySelectorAll(FIXED_SIZE_SELECTOR);
  for (const [i, node] of copy.querySelectorAll(FIXED_SIZE_SELECTOR).entries()) {
    const box = originals[i].getBoundingClientRect();
    Object.assign(node.style, { flex: "none", width: `${box.width}px`, height: `${box.height}px` });
  }
  for (const canvas of copy.querySelectorAll("canvas")) {
    const placeholder = createElement("span", { class: canvas.className, style: canvas.style.cssText });
    placeholder.style.display = "inline-block";
    canvas.replaceWith(placeholder);
  }
  for (const tool of copy.querySelectorAll(TOOL_SELECTOR)) tool.style.visibility = "hidden";
  Object.assign(copy.style, { flex: "none", height: `${height}px` });
  return copy;
}

/** Returns a function that captures the player as a PNG blob. `getScale(area)` returns the pixel ratio. */
export async function prepareScreenshot(root, getScale = () => DEFAULT_SCALE) {
  await waitForAxes();
  // On a phone the panels are stacked along the page, so only the main panel is captured.
  const screen = [...root.querySelectorAll(".ep-screen, .ep-main")].find((node) => node.offsetHeight);
  const { width, height } = screen.getBoundingClientRect();
  const { fontFamily } = getComputedStyle(root);
  const rules = [...document.styleSheets].filter(isSameOrigin).flatMap((sheet) => [...sheet.cssRules]);
  const css = rules.map((rule) => rule.cssText).filter((text) => /\.ep-|plotly|\b(math|mi)\b/.test(text));
  css.push(...(await embedFonts(rules, fontFamily)));
  const scale = getScale(width * height);
  const [imageWidth, imageHeight] = [width, height].map((side) => Math.round(scale * (side + 2 * MARGIN)));

  return async () => {
    const style = createElement("style", {}, css.join("\n"));
    const page = createElement(
      "div.ep-player",
      { style: root.style.cssText },
      style,
      cloneScreen(screen, height),
    );
    page.style.fontFamily = fontFamily;
    page.style.setProperty("--st-font", fontFamily);
    const markup = new XMLSerializer().serializeToString(page);
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}">
      <foreignObject width="100%" height="100%">${markup}</foreignObject></svg>`;
    const outputCanvas = createElement("canvas", { width: imageWidth, height: imageHeight });
    const context = outputCanvas.getContext("2d");
    context.scale(scale, scale);
    context.translate(MARGIN, MARGIN);
    // WebKit draws an SVG before the images inside it are decoded, so the canvases are painted separately.
    const origin = screen.getBoundingClientRect();
    for (const canvas of screen.querySelectorAll("canvas:not(.ep-tools *)")) {
      const box = canvas.getBoundingClientRect();
      if (box.width && box.height)
        context.drawImage(canvas, box.left - origin.left, box.top - origin.top, box.width, box.height);
    }
    const image = createElement("img", { src: `data:image/svg+xml,${encodeURIComponent(svg)}` });
    await image.decode();
    context.globalCompositeOperation = "destination-over";
    context.drawImage(image, 0, 0);
    context.fillStyle = root.style.getPropertyValue("--paper");
    context.resetTransform();
    context.fillRect(0, 0, imageWidth, imageHeight);
    return new Promise((resolve) => outputCanvas.toBlob(resolve));
  };
}

export async function saveScreenshot(root, name) {
  const takeScreenshot = await prepareScreenshot(root);
  saveFile(await takeScreenshot(), `${name}.png`);
}
