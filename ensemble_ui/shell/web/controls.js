// Listens to the controls that settings/controls.html renders. Every slider of the app goes through here.

export const SETTLE_MS = 400; // The axes stay fixed until a slider has been idle for this long.
const KEY_GESTURE_MS = 1000; // Key presses on one control, at most this far apart, are one history entry.

const findControl = (node) => node.closest?.("[data-setting]");

/** Returns a slider's link text, `stopOffset` stops from its value. Undefined past either end. */
function readSliderText(input, stopOffset = 0) {
  const value = Number((Number(input.value) + stopOffset * Number(input.step)).toPrecision(12));
  if (value < Number(input.min) || value > Number(input.max)) return undefined;
  return input.dataset.stops ? input.dataset.stops.split(" ")[value] : String(value);
}

function readLinkText(input, control) {
  if (input.type === "range") return readSliderText(input);
  if (input.role === "switch") return input.checked ? "1" : "0";
  if (input.type !== "checkbox") return input.value;
  return [...control.querySelectorAll(":checked")].map((checkbox) => checkbox.value).join(",") || "none";
}

function showSliderValue(input, control) {
  const label = readSliderText(input).replace("none", "no limit");
  input.ariaValueText = control.querySelector(".control-value").textContent = label;
}

function closeGallery(input) {
  input.closest(".gallery")?.hidePopover();
}

export class Controls {
  /** The control whose slider is being dragged. */
  draggedControl = null;
  #hasMoved = false;
  #isKeyboardInput = false;
  #direction = 1;
  #lastValue;
  #lastKeyCommit = null;

  constructor(app) {
    this.app = app;
    const listen = (type, listener) => document.addEventListener(type, listener, { capture: true });
    listen("pointerdown", ({ target }) => {
      this.#isKeyboardInput = false;
      if (target.type !== "range" || !findControl(target)) return;
      this.draggedControl = findControl(target);
      this.#hasMoved = false;
    });
    listen("keydown", () => {
      this.#isKeyboardInput = true;
    });
    for (const type of ["pointerup", "pointercancel"]) listen(type, () => this.#endDrag());
    for (const type of ["focusin", "pointerover"])
      listen(type, ({ target }) => !this.draggedControl && this.#prefetchNeighbours(target));
    // The arrow keys also "click" a picture, but then the gallery stays open, until Enter or Escape.
    listen(
      "click",
      ({ target }) => !this.#isKeyboardInput && target.type === "radio" && closeGallery(target),
    );
    listen("keydown", (event) => {
      if (event.key !== "Enter" || !event.target.closest?.(".gallery")) return;
      // Closing focuses the gallery's button, which this key press would otherwise activate.
      event.preventDefault();
      closeGallery(event.target);
    });
    listen("input", (event) => {
      if (event.target.type !== "range" || !findControl(event.target)) return;
      event.stopPropagation(); // Streamlit's listeners would cost time in every frame of a drag.
      this.#handleSliderInput(event.target);
    });
    listen(
      "change",
      ({ target }) => target.type !== "range" && findControl(target) && this.#handleChange(target),
    );
  }

  #handleSliderInput(input) {
    const control = findControl(input);
    const value = Number(input.value);
    this.#direction = value < this.#lastValue ? -1 : 1;
    this.#lastValue = value;
    this.#hasMoved = true;
    showSliderValue(input, control);
    if (control === this.draggedControl) {
      const changes = { [control.dataset.setting]: readSliderText(input) };
      this.app.changeSettings(changes, { isPreview: true, holdsAxes: true });
    } else this.#commitValue(input);
    this.#prefetchNeighbours(input);
  }

  #endDrag() {
    const input = this.draggedControl?.querySelector("input");
    this.draggedControl = null;
    if (input && this.#hasMoved) this.#commitValue(input);
  }

  #handleChange(input) {
    if (!input.reportValidity()) return;
    this.#commitValue(input);
    // A clicked control would otherwise receive the arrow keys and Space, which belong to the player.
    if (!this.#isKeyboardInput) document.activeElement.blur();
  }

  #commitValue(input) {
    const control = findControl(input);
    const key = control.dataset.setting;
    const previous = this.#lastKeyCommit;
    const replacesHistory =
      this.#isKeyboardInput && key === previous?.key && performance.now() - previous.time < KEY_GESTURE_MS;
    this.#lastKeyCommit = this.#isKeyboardInput ? { key, time: performance.now() } : null;
    const holdsAxes = input.type === "range";
    this.app.changeSettings({ [key]: readLinkText(input, control) }, { holdsAxes, replacesHistory });
  }

  /** With the neighbouring stops prefetched, a step costs only the painting. */
  #prefetchNeighbours(input) {
    const control = findControl(input);
    if (input.type !== "range" || !control) return;
    const texts = [1, -1, 2, 3]
      .map((offset) => readSliderText(input, offset * this.#direction))
      .filter(Boolean);
    this.app.prefetchSettings(texts.map((text) => ({ [control.dataset.setting]: text })));
  }
}
