// The presenter view: the player alone, with large type, in the window or in full screen.

export function setPresenting(player, isPresenting) {
  if (isPresenting === Boolean(player.isPresenting)) return;
  player.isPresenting = isPresenting;
  const isFullscreen = document.fullscreenElement === player.root;
  player.root.classList.toggle("ep-presenting", isPresenting);
  // As a popover the player lies above all of the page's chrome, wherever it is mounted.
  player.root.popover = isPresenting && !isFullscreen ? "manual" : null;
  if (player.root.popover) player.root.showPopover();
  if (isFullscreen && !isPresenting) document.exitFullscreen();
  if (!isPresenting) player.root.classList.remove("ep-docked");
  player.host.placeSettings?.();
  // A control that is now hidden must not keep the keyboard focus.
  if (isPresenting) player.root.focus({ preventScroll: true });
  player.rebuildScene();
}

/** In the presenter view, shows or hides the settings. */
export function toggleDock(player) {
  if (!player.isPresenting || !player.host.placeSettings) return;
  if (!player.root.classList.toggle("ep-docked")) player.root.focus({ preventScroll: true });
}

export function toggleFullscreen(player) {
  const wasFullscreen = document.fullscreenElement;
  setPresenting(player, false);
  if (!wasFullscreen)
    (player.root.requestFullscreen?.() ?? Promise.reject()).catch(() => setPresenting(player, true));
}
