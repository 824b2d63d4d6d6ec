// Distinguishes a deliberate gesture from a swipe, which must only scroll the page.

const LONG_PRESS_MS = 400;
const CLICK_RADIUS_PIXELS = 4; // A shorter mouse movement is a click.
const TAP_RADIUS_PIXELS = 8; // A shorter touch movement is a tap or a long press.

const getOffset = (from, to) => [to.clientX - from.clientX, to.clientY - from.clientY];
const getDistance = (from, to) => Math.hypot(...getOffset(from, to));

function isHorizontalMove(from, to) {
  const [dx, dy] = getOffset(from, to).map(Math.abs);
  return dx > TAP_RADIUS_PIXELS && dx > dy;
}

/**
 * Recognizes drags on `node`. A mouse drag starts on movement, and a touch drag only after a long press.
 *
 * `createDrag(pointerdownEvent)` returns null if nothing is draggable there, or else an object with:
 *   onMove(event)
 *   onStart(), onEnd(), onCancel()  optional; `onCancel` replaces `onEnd` if the browser interrupts the drag
 *   startsOnPress                   optional; the drag starts at pointerdown, for any pointer type
 *   startsOnHorizontalMove          optional; a horizontal touch movement needs no long press
 */
export function attachDrag(node, createDrag) {
  let gesture = null;
  let suppressesClick = false;

  function startDrag() {
    gesture.isActive = true;
    clearTimeout(gesture.timer);
    node.setPointerCapture(gesture.downEvent.pointerId);
    gesture.drag.onStart?.();
  }

  function finishGesture(callbackName) {
    const { drag, isActive, timer } = gesture;
    gesture = null;
    clearTimeout(timer);
    suppressesClick = isActive;
    if (isActive) drag[callbackName]?.();
  }

  function listenToGesture(type, listener) {
    node.addEventListener(
      type,
      (event) => event.pointerId === gesture?.downEvent.pointerId && listener(event),
    );
  }

  node.addEventListener("pointerdown", (event) => {
    // A second finger makes the gesture a pinch.
    if (gesture) finishGesture("onCancel");
    suppressesClick = false;
    const drag =
      event.isPrimary && event.button === 0 && !event.target.closest("button") && createDrag(event);
    if (!drag) return;
    gesture = { drag, downEvent: event, isActive: false, isTouch: event.pointerType === "touch" };
    if (drag.startsOnPress) startDrag();
    else if (gesture.isTouch) gesture.timer = setTimeout(startDrag, LONG_PRESS_MS);
  });
  listenToGesture("pointermove", (event) => {
    const { drag, downEvent, isTouch } = gesture;
    // The button was released outside `node`, before the pointer was captured.
    if (!event.buttons) return finishGesture("onCancel");
    if (!gesture.isActive) {
      if (getDistance(downEvent, event) <= (isTouch ? TAP_RADIUS_PIXELS : CLICK_RADIUS_PIXELS)) return;
      clearTimeout(gesture.timer);
      if (isTouch && !(drag.startsOnHorizontalMove && isHorizontalMove(downEvent, event))) return;
      startDrag();
    }
    drag.onMove(event);
  });
  listenToGesture("pointerup", () => finishGesture("onEnd"));
  listenToGesture("pointercancel", () => finishGesture("onCancel"));
  // `touch-action` is fixed at touchstart, so only this listener can stop the scrolling after a long press.
  node.addEventListener(
    "touchmove",
    (event) => gesture?.isActive && event.cancelable && event.preventDefault(),
    {
      passive: false,
    },
  );
  node.addEventListener("contextmenu", (event) => gesture?.isTouch && event.preventDefault());
  // The click that follows a drag's pointerup is not a separate action.
  node.addEventListener(
    "click",
    (event) => suppressesClick && event.detail && event.stopImmediatePropagation(),
    true,
  );
}

/** Ignores a double click's second click if the first one put a different control under the pointer. */
export function guardDoubleClicks() {
  let firstLabel;
  function handleClick(event) {
    if (event.detail === 0) return;
    const label = event.target.closest?.("a, button, label")?.textContent;
    if (event.detail === 1) firstLabel = label;
    if (label === firstLabel) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  }
  window.addEventListener("click", handleClick, true);
}

/**
 * Chromium moves a slider at touchstart, even if the touch then scrolls the page. This withholds the `input`
 * events until the touch has become a tap or a horizontal drag.
 */
export function guardSlidersFromSwipes() {
  let touch = null;
  const listen = (type, listener) =>
    window.addEventListener(type, listener, { capture: true, passive: true });

  function releaseInput() {
    const { slider, withheldValue } = touch;
    touch = null;
    if (withheldValue === undefined) return;
    slider.value = withheldValue;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
  }

  listen("pointerdown", (event) => {
    const { target: slider, pointerType } = event;
    const isSliderTouch = pointerType === "touch" && slider.type === "range";
    touch = isSliderTouch ? { slider, downEvent: event, initialValue: slider.value } : null;
  });
  listen("input", (event) => {
    if (event.target !== touch?.slider) return;
    event.stopImmediatePropagation();
    touch.withheldValue = touch.slider.value;
    touch.slider.value = touch.initialValue;
  });
  listen("pointermove", (event) => touch && isHorizontalMove(touch.downEvent, event) && releaseInput());
  listen("pointerup", () => touch && releaseInput());
  for (const type of ["touchend", "touchcancel"])
    listen(type, () => {
      touch = null;
    });
}
