// A student's pen for bagging and cut for boosting. They only trace the finger: the server does the rest.
//
// A point is [u, v], as fractions of the plot's width and height.

import { createElement, DeferredResizeObserver, resizeCanvas } from "../../player/web/dom.js";
import { clamp } from "../../player/web/values.js";

const POINT_SPACING = 0.02;
const KEY_STEP = 0.02;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const KEY_HELP = {
  pen: "Arrows move the pen. Enter starts a line, and Enter again ends it.",
  cut: "Arrows move the cut. Enter places it.",
};

export class ActivityTools {
  constructor(classroom) {
    Object.assign(this, { classroom, app: classroom.app, feature: 0, lines: [], cursor: [0.5, 0.5] });
    // The player leaves the arrow keys to an element of the crosshair's class.
    this.crosshair = createElement("div.ep-crosshair", { tabindex: 0, role: "application" });
    this.crosshair.onkeydown = (event) => this.#handleKey(event);
    this.canvas = createElement("canvas.ep-sketch", { "data-testid": "class-tool" });
    this.canvas.onpointerdown = (event) => {
      if (!event.isPrimary) return;
      this.canvas.setPointerCapture(event.pointerId);
      this.#beginPath(this.#locateEvent(event));
    };
    this.canvas.onpointermove = (event) =>
      this.path && event.isPrimary && this.#extendPath(this.#locateEvent(event));
    this.canvas.onpointerup = () => this.path && this.#endPath();
    // The browser cancels a pointer that it takes over for a gesture, which is no answer.
    this.canvas.onpointercancel = () => {
      this.path = null;
      this.#paintPath();
    };
    const actions = {
      undo: () => this.#submitLines(this.lines.slice(0, -1)),
      clear: () => this.#submitLines([]),
      vertical: () => this.#setCutFeature(0),
      horizontal: () => this.#setCutFeature(1),
    };
    this.app.page.node.addEventListener("click", ({ target }) => actions[target.dataset?.tool]?.());
    this.resizeObserver = new DeferredResizeObserver(() => this.#paintPath());
  }

  /** `activity` names the `tool`, and has the `lines` or the `cut` that the server holds. */
  setActivity(activity) {
    if (activity.step !== this.activity?.step)
      Object.assign(this, { path: null, feature: activity.cut?.[0] ?? this.feature });
    this.activity = activity;
    this.plot = activity.tool && this.app.player.cells.get("main")?.plot;
    if (!this.plot) {
      for (const node of [this.canvas, this.crosshair]) node.remove();
      return this.resizeObserver.disconnect();
    }
    if (this.canvas.parentNode !== this.plot.stack) {
      this.plot.stack.append(this.canvas, this.crosshair);
      this.resizeObserver.observe(this.plot.stack);
    }
    this.crosshair.ariaLabel = KEY_HELP[activity.tool];
    // What has not reached the server yet stays on the screen.
    if (!this.classroom.hasUnconfirmedEntry) Object.assign(this, { lines: activity.lines, unsentPath: null });
    this.#paintPath();
  }

  #locateEvent(event) {
    const [x, y] = this.plot.getPointerPosition(event);
    const { clientWidth, clientHeight } = this.plot.stack;
    return [x / clientWidth, 1 - y / clientHeight].map((fraction) =>
      Number(clamp(fraction, 0, 1).toFixed(3)),
    );
  }

  #handleKey(event) {
    const direction = ARROWS[event.key];
    if (!direction && event.key !== "Enter") return;
    event.preventDefault();
    if (direction) {
      this.cursor = this.cursor.map((fraction, i) => clamp(fraction + direction[i] * KEY_STEP, 0, 1));
      this.crosshair.style.cssText = `--across: ${100 * this.cursor[0]}%; --down: ${100 - 100 * this.cursor[1]}%`;
      if (this.path) this.#extendPath(this.cursor);
    } else if (this.path) this.#endPath();
    else {
      this.#beginPath(this.cursor);
      if (this.activity.tool === "cut") this.#endPath();
    }
  }

  #beginPath(point) {
    this.path = [point];
    this.#paintPath();
  }

  #extendPath(point) {
    const [u, v] = this.path.at(-1);
    if (this.activity.tool === "cut") this.path = [point];
    else if (Math.hypot(point[0] - u, point[1] - v) >= POINT_SPACING) this.path.push(point);
    this.#paintPath();
  }

  #endPath() {
    const { path } = this;
    Object.assign(this, { path: null, unsentPath: path });
    if (this.activity.tool === "pen") this.#submitLines([...this.lines, path]);
    else this.#submitEntry({ feature: this.feature, threshold: path[0][this.feature] });
  }

  /** The cut that is already placed stays until the student places the next. */
  #setCutFeature(feature) {
    this.feature = feature;
    this.#paintPath();
  }

  #submitLines(lines) {
    this.lines = lines;
    this.#submitEntry({ lines });
  }

  #submitEntry(values) {
    this.classroom.submitEntry({ ...values, step: this.activity.step });
  }

  #paintPath() {
    if (!this.plot) return;
    for (const [feature, name] of ["vertical", "horizontal"].entries()) {
      this.app.page.node
        .querySelector(`[data-tool=${name}]`)
        ?.setAttribute("aria-pressed", feature === this.feature);
    }
    const { clientWidth: width, clientHeight: height } = this.plot.stack;
    const context = resizeCanvas(this.canvas, width, height);
    let path = this.path ?? this.unsentPath;
    if (!path) return;
    const [u, v] = path[0];
    if (this.activity.tool === "cut") path = [0, 1].map((end) => (this.feature ? [end, v] : [u, end]));
    const strokeStyle = this.app.player.style.theme.colors.accent;
    Object.assign(context, { strokeStyle, lineWidth: 4, lineCap: "round", lineJoin: "round" });
    context.beginPath();
    for (const [x, y] of path) context.lineTo(x * width, (1 - y) * height);
    context.stroke();
  }
}
