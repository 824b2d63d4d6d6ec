// DOM helpers.

/**
 * createElement("button.primary", {title: "Play"}, child, "text"). Strings become text nodes, never markup.
 */
export function createElement(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const ICONS = {
  play: "M8 5v14l11-7z",
  pause: "M8 5v14M16 5v14",
  first: "M6 6v12M18 6l-8 6 8 6z",
  last: "M18 6v12M6 6l8 6-8 6z",
  back: "M15 6l-6 6 6 6",
  step: "M9 6l6 6-6 6",
  fullscreen: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  present: "M3 5h18v11H3zM12 16v4M8 20h8",
  camera: "M4 8h4l1.5-2.5h5L16 8h4v11H4zM12 10.5a2.75 2.75 0 1 0 .01 0",
  help: "M9 9a3 3 0 1 1 4.5 2.6c-1 .6-1.5 1.2-1.5 2.4M12 18v.01",
  close: "M6 6l12 12M18 6L6 18",
};

export function setIcon(button, icon, label) {
  button.innerHTML = `<svg viewBox="0 0 24 24" aria-hidden="true"><path d="${ICONS[icon]}"/></svg>`;
  button.title = label;
  button.setAttribute("aria-label", label);
}

export function createIconButton(icon, label, onclick) {
  const button = createElement("button.ep-icon", { type: "button", onclick });
  setIcon(button, icon, label);
  return button;
}

/** Sizes a canvas in device pixels, clears it, and returns a context that is scaled to CSS pixels. */
export function resizeCanvas(canvas, width, height) {
  const pixelRatio = Math.min(window.devicePixelRatio, 2);
  const size = `${width} ${height} ${pixelRatio}`;
  const context = canvas.getContext("2d");
  if (canvas.size !== size) {
    Object.assign(canvas, {
      size,
      width: Math.max(1, Math.round(width * pixelRatio)),
      height: Math.max(1, Math.round(height * pixelRatio)),
    });
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    context.scale(pixelRatio, pixelRatio);
  }
  context.clearRect(0, 0, width + 1, height + 1);
  return context;
}

/**
 * A ResizeObserver whose callback runs in the next frame. A callback that changes the layout while
 * notifications are delivered makes the browser report an error.
 */
export class DeferredResizeObserver extends ResizeObserver {
  #frame = 0;

  constructor(callback) {
    super(() => {
      cancelAnimationFrame(this.#frame);
      this.#frame = requestAnimationFrame(callback);
    });
  }

  disconnect() {
    cancelAnimationFrame(this.#frame);
    super.disconnect();
  }
}

/** Replaces the children of `node`, unless `cacheKey` is the same as last time. This avoids a reflow. */
export function replaceChildrenIfChanged(node, cacheKey, createChildren) {
  const key = JSON.stringify(cacheKey);
  if (node.childrenKey !== key) node.replaceChildren(...createChildren());
  node.childrenKey = key;
}

/** Shows a dialog over the page, and removes it when it closes. */
export function openDialog(parent, attributes, ...children) {
  const dialog = createElement("dialog.share", { closedby: "any", ...attributes }, ...children);
  dialog.onclose = () => dialog.remove();
  parent.append(dialog);
  dialog.showModal();
  return dialog;
}

export function saveFile(blob, name) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
