// One tooltip that explains whatever has `data-tip`: on hover, on focus or on a tap.

import { createElement } from "../../player/web/dom.js";
import { clamp } from "../../player/web/values.js";

export function listenForTooltips() {
  const tooltip = createElement("div.tip", { popover: "manual", role: "tooltip", id: "tip" });
  let anchor = null;

  function showTooltip(node) {
    if (node === anchor) return;
    anchor?.removeAttribute("aria-describedby");
    anchor = node;
    tooltip.remove();
    if (!node) return;
    tooltip.textContent = node.dataset.tip;
    node.setAttribute("aria-describedby", tooltip.id);
    // Inside the player or the app, the tooltip inherits their colours and is visible in full screen.
    (node.closest(".ep-player, [data-testid=stApp]") ?? document.body).append(tooltip);
    tooltip.showPopover();
    positionTooltip();
  }

  function positionTooltip() {
    if (!anchor) return;
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const fitsBelow = bottom + tooltip.offsetHeight + 12 < window.innerHeight;
    tooltip.style.left = `${clamp(left - 20, 8, window.innerWidth - tooltip.offsetWidth - 8)}px`;
    tooltip.style.top = `${fitsBelow ? bottom + 6 : top - tooltip.offsetHeight - 6}px`;
  }

  for (const type of ["pointerover", "focusin", "click"]) {
    document.addEventListener(type, ({ target }) => showTooltip(target.closest?.("[data-tip]") ?? null));
  }
  document.addEventListener("scroll", positionTooltip, true);
  document.addEventListener("keydown", ({ key }) => key === "Escape" && showTooltip(null));
}
