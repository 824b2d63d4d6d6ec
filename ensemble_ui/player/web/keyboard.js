// Keyboard shortcuts. A presentation clicker sends PageDown and PageUp.

import { createElement } from "./dom.js";
import { setPresenting, toggleDock, toggleFullscreen } from "./presenter.js";

// [keys, label, description, action]
const BINDINGS = [
  [["PageDown", "ArrowRight"], "PageDown or →", "Step", (player) => player.stepFrames(1)],
  [["PageUp", "ArrowLeft"], "PageUp or ←", "Back", (player) => player.stepFrames(-1)],
  [["]"], "]", "Next whole round", (player) => player.seekRound(player.state.round + 1)],
  [["["], "[", "Previous whole round", (player) => player.seekRound(player.state.round - 1)],
  [["Home"], "Home", "First round", (player) => player.jumpToFrame(0)],
  [["End"], "End", "Last round", (player) => player.jumpToFrame(player.frameCount - 1)],
  [[" "], "Space", "Play or pause", (player) => player.transport.togglePlayback()],
  [["+", "="], "+", "Faster", (player) => player.transport.changeSpeed(1)],
  [["-"], "−", "Slower", (player) => player.transport.changeSpeed(-1)],
  [["n"], "N", "Follow the next point", (player) => player.followNextPoint()],
  [[], "Tab to a plot", "A crosshair: arrows move it (Shift: further), Enter clicks"],
  [["p"], "P", "Presenter view", (player) => setPresenting(player, !player.isPresenting)],
  [["s"], "S", "In the presenter view: show or hide the settings", (player) => toggleDock(player)],
  [["f"], "F", "Full screen", (player) => toggleFullscreen(player)],
  [["?"], "?", "These keys", (player) => player.detailPanel.toggleShortcuts()],
  [["Escape"], "Esc", "Close, or leave the presenter view", (player) => player.handleEscape()],
];

const TEXT_INPUTS = "input:not([type=range], [type=radio], [type=checkbox]), [contenteditable]";
const MENUS = "[role=menu], [role=dialog], dialog, [popover]:not(.ep-player)";
const SCROLLERS = "pre, .scrolls, .explanation table, .math.block";

/**
 * Whether the focused control handles `key` itself. PageUp and PageDown come from a clicker, so they work on
 * any control. A slider or a select that was only clicked (`isClicked`) keeps just the arrow keys.
 */
function isHandledByTarget({ key, target }, isClicked) {
  if (target.closest(`${MENUS}, textarea`)) return true;
  if (key.startsWith("Page")) return false;
  if (target.matches(TEXT_INPUTS)) return true;
  if (target.matches(".ep-crosshair")) return key === " " || key.startsWith("Arrow");
  if (key.startsWith("Arrow")) return target.matches(`input:not(.ep-scrubber), select, ${SCROLLERS}`);
  if (target.matches("select")) return !isClicked && key !== "Escape";
  if (key === "Home" || key === "End")
    return !isClicked && target.matches(`[type=range]:not(.ep-scrubber), ${SCROLLERS}`);
  return key === " " && target.matches("button, summary, [role=button], [type=checkbox], [type=radio]");
}

export function attachKeyboardShortcuts(player) {
  let clickedNode = null;

  function handleKey(event) {
    if (event.ctrlKey || event.metaKey || event.altKey || !player.scene || !event.target.closest) return;
    if (isHandledByTarget(event, event.target === clickedNode)) {
      clickedNode = null;
      return;
    }
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    const binding = BINDINGS.find(([keys]) => keys.includes(key));
    if (!binding) return;
    binding[3](player);
    if (key === "Escape") return;
    event.preventDefault();
    event.stopPropagation();
  }
  // The presenter view covers the page, so the focus wraps around inside it.
  function trapFocus({ target }) {
    const { root, isPresenting } = player;
    if (!isPresenting || root.contains(target)) return;
    const focusableNodes = [...root.querySelectorAll("button, input, select, summary, [tabindex]")].filter(
      (node) => node.offsetParent,
    );
    focusableNodes
      .at(root.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_FOLLOWING ? 0 : -1)
      .focus();
  }
  window.addEventListener("pointerdown", ({ target }) => {
    clickedNode = target;
  });
  window.addEventListener("focusin", ({ target }) => {
    if (target !== clickedNode) clickedNode = null;
  });
  window.addEventListener("keydown", handleKey, true);
  window.addEventListener("focusin", trapFocus);
}

export function createShortcutTable() {
  const createRow = ([, label, description]) =>
    createElement(
      "tr",
      {},
      createElement("td", {}, createElement("kbd", {}, label)),
      createElement("td", {}, description),
    );
  return [createElement("h4", {}, "Keys"), createElement("table.ep-keys", {}, ...BINDINGS.map(createRow))];
}
