// Finds text that is clipped, overlapping or outside the viewport. It must load before the page's scripts.

// Text on a canvas is not in the document, so fillText records its bounding box.
const { fillText, clearRect } = CanvasRenderingContext2D.prototype;
Object.assign(CanvasRenderingContext2D.prototype, {
  clearRect(...box) {
    this.canvas.labels = [];
    clearRect.apply(this, box);
  },
  fillText(text, x, y) {
    const metrics = this.measureText(text);
    const [left, right] = [x - metrics.actualBoundingBoxLeft, x + metrics.actualBoundingBoxRight];
    const [top, bottom] = [y - metrics.actualBoundingBoxAscent, y + metrics.actualBoundingBoxDescent];
    // The data determines the points' positions, so their labels may overlap.
    if (this.globalAlpha > 0.2 && !/^(\d+|[×+])$/.test(text))
      this.canvas.labels?.push({ text, left, right, top, bottom });
    fillText.call(this, text, x, y);
  },
});

function collectTextBoxes(root) {
  const textBoxes = [];
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const { data, parentElement: parent } = walker.currentNode;
    if (!data.trim() || !parent.checkVisibility({ opacityProperty: true }) || parent.closest("math, option"))
      continue;
    const range = document.createRange();
    range.selectNode(walker.currentNode);
    for (const { left, right, top, bottom, height } of range.getClientRects()) {
      const isHorizontal = !parent.closest(".ytitle");
      const inset = isHorizontal ? 0.2 * height : 0; // A line box is taller than its glyphs.
      if (right > left)
        textBoxes.push({ text: data, left, right, top: top + inset, bottom: bottom - inset, parent });
    }
  }
  for (const canvas of root.querySelectorAll(".ep-sheet")) {
    const box = canvas.getBoundingClientRect();
    const labels = canvas.checkVisibility({ opacityProperty: true }) ? (canvas.labels ?? []) : [];
    for (const { text, left, right, top, bottom } of labels) {
      const isOutside = right < 0 || left > box.width || bottom < 0 || top > box.height;
      const [x, y] = [box.left, box.top];
      if (!isOutside)
        textBoxes.push({ text, left: left + x, right: right + x, top: top + y, bottom: bottom + y, canvas });
    }
  }
  return textBoxes;
}

window.findLayoutErrors = () => {
  const errors = [];
  const app = document.querySelector("[data-testid=app]");
  const textBoxes = collectTextBoxes(app).filter(
    ({ parent }) => !parent?.closest(".scrolls, .ep-film, .ep-diagram"),
  );
  const overflows = (inner, outer, tolerance) =>
    Math.max(
      outer.left - inner.left,
      inner.right - outer.right,
      outer.top - inner.top,
      inner.bottom - outer.bottom,
    ) > tolerance;
  for (const [i, a] of textBoxes.entries()) {
    if (a.left < -1 || a.right > innerWidth + 1) errors.push(`off the screen: ${a.text}`);
    const container = a.canvas ?? a.parent.closest(".ep-cell, .ep-caption");
    if (container && overflows(a, container.getBoundingClientRect(), a.canvas ? 1.5 : 6))
      errors.push(`clipped: ${a.text}`);
    for (const b of textBoxes.slice(0, i)) {
      const overlapWidth = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      const overlapHeight = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
      if (overlapWidth > 1.5 && overlapHeight > 1.5) errors.push(`overlap: ${b.text} / ${a.text}`);
    }
  }
  for (const node of app.querySelectorAll(".ep-title, .ep-legend > span, .ep-text, .ep-caption")) {
    const isTruncated = node.scrollWidth > node.clientWidth + 2 || node.scrollHeight > node.clientHeight + 4;
    if (isTruncated && getComputedStyle(node).overflow !== "visible")
      errors.push(`truncated: ${node.textContent.slice(0, 40)}`);
  }
  const getBox = (selector) => app.querySelector(selector)?.getBoundingClientRect();
  const plot = getBox(".ep-main .ep-sheets");
  if (plot?.width && Math.min(plot.width, plot.height) < 130)
    errors.push(`small: the main plot is ${plot.width} by ${plot.height}`);
  if (innerWidth > 768 && innerHeight >= 560 && getBox(".ep-transport").bottom > innerHeight + 1)
    errors.push("off the screen: the play button");
  if (innerHeight < 560 || innerWidth < 560) {
    const plots = [
      ...app.querySelectorAll(".ep-cell:not(.ep-small, [data-area=gauge]) > .ep-plot:not([hidden])"),
    ];
    if (plots.some(({ clientWidth, clientHeight }) => Math.min(clientWidth, clientHeight) < 200))
      errors.push("small: a plot is under 200 pixels");
  }
  return [...new Set(errors)];
};
