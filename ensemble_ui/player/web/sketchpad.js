// Drawing on a plot. Each change sends the whole list of strokes to the host, which refits the model.
//
// A stroke is {tool, points}. `tool` is a class index (0 for regression), "move", "erase" or "clear".
// `points` are [u, v] fractions of the plot's width and height.

import { createElement, replaceChildrenIfChanged, resizeCanvas } from "./dom.js";
import { attachDrag } from "./gestures.js";
import { drawPoint } from "./points.js";
import { clamp } from "./values.js";

const SPACING_PIXELS = { pen: 11, spray: 5, erase: 6 };
const SPRAY_RADIUS_PIXELS = 22;

export class Sketchpad {
  constructor(player) {
    Object.assign(this, { player, strokes: [], brush: "pen", isOpen: false, pen: 0 });
    this.toolbar = createElement("div.ep-tools", { role: "group", "aria-label": "Drawing tools" });
    this.toggleButton = createElement(
      "button.ep-draw",
      { type: "button", title: "Add or erase points on this plot" },
      "Draw",
    );
    this.toggleButton.onclick = () => {
      this.isOpen = !this.isOpen;
      this.#enableTouchDrawing(true);
      this.#updateToolbar();
    };
    this.canvas = createElement("canvas.ep-sketch");
    attachDrag(this.canvas, (downEvent) => ({
      startsOnPress: downEvent.pointerType !== "touch" || this.isTouchDrawingEnabled,
      onStart: () => this.#beginStroke(this.cell.plot.getPointerPosition(downEvent)),
      onMove: (event) => this.stroke && this.#extendStroke(event),
      onEnd: () => this.endStroke(),
      onCancel: () => this.cancelStroke(),
    }));
  }

  /** If the tools opened by default, a swipe on the canvas scrolls until the user presses a tool button. */
  #enableTouchDrawing(isEnabled) {
    this.isTouchDrawingEnabled = isEnabled;
    this.canvas.style.touchAction = isEnabled ? "" : "auto";
  }

  /** `drawing` is the server's description of the scene's strokes, or null if the points are not editable. */
  setDrawing(drawing, isLatest) {
    // Strokes belong to the dataset that they were drawn on.
    if (drawing?.base !== this.drawing?.base) this.stroke = null;
    if (drawing && (drawing.base !== this.drawing?.base || (isLatest && !this.stroke)))
      this.strokes = drawing.strokes;
    this.drawing = drawing;
    const cell = drawing?.has_tools && this.player.cells.get("main");
    if (!cell) {
      for (const node of [this.toggleButton, this.toolbar, this.canvas]) node.remove();
      if (this.cell) Object.assign(this.cell.plot, { drawAt: null, onPaint: null });
      Object.assign(this, { cell: null, isOpen: false, wasOpenRequested: false });
      return;
    }
    if (this.canvas.parentNode !== cell.plot.stack) {
      cell.header.append(this.toggleButton);
      cell.legend.after(this.toolbar);
      cell.plot.stack.append(this.canvas);
      cell.plot.onPaint = () => cell.plot.view !== this.view && this.#paint();
    }
    this.cell = cell;
    if (drawing.open && !this.wasOpenRequested && !this.isOpen) {
      this.isOpen = !matchMedia("(pointer: coarse)").matches;
      this.#enableTouchDrawing(false);
    }
    this.wasOpenRequested = drawing.open;
    if (!drawing.pens.some(({ tool }) => tool === this.pen)) this.pen = 0;
    if (!this.stroke) this.#updateToolbar();
    this.#paint();
  }

  #updateToolbar() {
    const { toolbar, drawing, pen, brush, strokes } = this;
    const focusedLabel = toolbar.querySelector(":focus")?.textContent;
    replaceChildrenIfChanged(toolbar, [drawing.pens, pen, brush, strokes.length > 0], () =>
      this.#createToolButtons(),
    );
    [...toolbar.children].find((button) => button.textContent === focusedLabel)?.focus();
    this.toggleButton.ariaPressed = this.isOpen;
    this.cell.plot.drawAt = this.isOpen ? (position) => this.#drawAt(position) : null;
    toolbar.hidden = this.canvas.hidden = !this.isOpen;
  }

  #createToolButtons() {
    const createButton = (label, onclick, pressed) => {
      const node = createElement("button", { type: "button" }, label);
      node.onclick = () => {
        onclick();
        this.#enableTouchDrawing(true);
        this.#updateToolbar();
      };
      if (pressed !== undefined) node.ariaPressed = pressed;
      return node;
    };
    const createClassButton = ({ name, tool, color }) => {
      const selectClass = () =>
        Object.assign(this, { pen: tool, brush: this.brush === "erase" ? "pen" : this.brush });
      const node = createButton(name, selectClass, tool === this.pen && this.brush !== "erase");
      node.prepend(createElement("i", { style: `background: var(--class${color})` }));
      return node;
    };
    const createBrushButton = (label, brush) =>
      createButton(label, () => Object.assign(this, { brush }), this.brush === brush);
    const undoButton = createButton("Undo", () => this.setStrokes(this.strokes.slice(0, -1)));
    undoButton.disabled = this.strokes.length === 0;
    return [
      ...this.drawing.pens.map(createClassButton),
      createBrushButton("Pen", "pen"),
      createBrushButton("Spray", "spray"),
      createBrushButton("Erase", "erase"),
      undoButton,
      createButton("Clear", () => this.setStrokes([...this.strokes, { tool: "clear", points: [] }])),
    ];
  }

  #drawAt(position) {
    this.#beginStroke(position);
    this.endStroke();
  }

  #beginStroke(position) {
    this.stroke = {
      tool: this.brush === "erase" ? "erase" : this.pen,
      points: [],
    };
    this.lastPosition = position;
    this.size = [this.cell.plot.view.width, this.cell.plot.view.height];
    for (let i = 0; i < (this.brush === "spray" ? 6 : 1); i++) this.#addPoint(this.lastPosition);
    this.#previewStroke();
  }

  /** Adds evenly spaced points along the path, whatever the pointer's speed. */
  #extendStroke(event) {
    const [x, y] = this.cell.plot.getPointerPosition(event);
    const [spacing, previousCount] = [SPACING_PIXELS[this.brush], this.stroke.points.length];
    for (;;) {
      const [dx, dy] = [x - this.lastPosition[0], y - this.lastPosition[1]];
      const fraction = spacing / Math.hypot(dx, dy);
      if (fraction > 1) break;
      this.lastPosition = [this.lastPosition[0] + dx * fraction, this.lastPosition[1] + dy * fraction];
      this.#addPoint(this.lastPosition);
    }
    if (this.stroke.points.length > previousCount) this.#previewStroke();
  }

  #addPoint([x, y]) {
    const radius = this.brush === "spray" ? SPRAY_RADIUS_PIXELS * Math.sqrt(Math.random()) : 0;
    const angle = 2 * Math.PI * Math.random();
    const point = [
      (x + radius * Math.cos(angle)) / this.size[0],
      1 - (y + radius * Math.sin(angle)) / this.size[1],
    ];
    if (point.every((fraction) => fraction === clamp(fraction, 0, 1))) this.stroke.points.push(point);
  }

  endStroke() {
    const { stroke } = this;
    this.stroke = null;
    if (stroke?.points.length) this.setStrokes([...this.strokes, stroke]);
  }

  /** Discards the unfinished stroke, and restores the scene that its preview replaced. */
  cancelStroke() {
    if (!this.stroke) return;
    this.stroke = null;
    this.setStrokes(this.strokes);
  }

  /** Moves the training point at `from` to `to`, in data coordinates. `endStroke` commits the move. */
  movePoint(from, to) {
    const { frame } = this.drawing;
    const normalizePosition = (position) =>
      position.map((value, i) => (frame[i] ? (value - frame[i][0]) / (frame[i][1] - frame[i][0]) : 0));
    this.stroke = { tool: "move", points: [normalizePosition(from), normalizePosition(to)] };
    this.#previewStroke();
  }

  #previewStroke() {
    this.player.host.changeDrawing(
      { base: this.drawing.base, strokes: [...this.strokes, this.stroke] },
      true,
    );
    this.#paint();
  }

  setStrokes(strokes) {
    this.strokes = strokes;
    this.player.host.changeDrawing({ base: this.drawing.base, strokes }, false);
    if (this.cell) this.#updateToolbar();
    this.#paint();
  }

  /** Paints the stroke points that the scene does not include yet. */
  #paint() {
    const view = this.cell?.plot.view;
    this.view = view;
    if (!view) return;
    const { theme, width, height, zoom } = view;
    const { pens, eraser, strokes: fittedStrokes } = this.drawing;
    const context = resizeCanvas(this.canvas, width, height);
    const strokes = this.stroke ? [...this.strokes, this.stroke] : this.strokes;
    for (const [i, { tool, points }] of strokes.entries()) {
      for (const [u, v] of points.slice(fittedStrokes[i]?.points.length)) {
        const [x, y] = [u * width, (1 - v) * height];
        if (tool === "erase") {
          context.beginPath();
          context.ellipse(x, y, eraser * width, eraser * height, 0, 0, 2 * Math.PI);
          context.fillStyle = `${theme.colors.paper}80`;
          context.fill();
        } else if (tool !== "move") {
          const shape = pens.find((pen) => pen.tool === tool)?.color ?? 0;
          drawPoint(context, theme, x, y, { shape, radius: 4.5 * zoom, color: theme.getCssColor(shape) });
        }
      }
    }
  }
}
