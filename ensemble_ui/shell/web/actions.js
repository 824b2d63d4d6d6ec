// What the page's links, buttons and forms do, apart from the settings and the user's tables.

import { openShareDialog } from "./share.js";

const NAVIGATION_LINKS =
  "[data-testid=stTopNavLink], [data-testid=stSidebarNavLink], [data-testid=stTopNavDropdownLink]";

const isStreamlitConnected = () =>
  document.querySelector("[data-testid=stApp]")?.dataset.testConnectionState === "CONNECTED";

/** Streamlit cannot change the page while it has no connection, but loading the address can. */
async function reloadWhenReachable(app) {
  await app.connection.waitUntilReachable();
  app.address.flush();
  window.location.reload();
}

/** Streamlit's dialog about its lost connection would block the whole page, which works without it. */
function closeConnectionDialog() {
  if (!isStreamlitConnected()) document.querySelector(".stDialog [aria-label=Close]")?.click();
}

function blurNavigation({ target }) {
  if (target.closest("[data-testid=stHeader]")) target.blur();
}

function openHref(app, href) {
  app.openLink(app.address.read(href));
  app.page.node.scrollIntoView({ block: "start" });
  // The focused link would otherwise receive the next Space.
  if (app.request.page !== "workshop") document.activeElement.blur();
}

function followNavigation(app, event, anchor) {
  // Streamlit goes on to change the page. It finds the address already right, and adds no entry.
  app.visitPage(app.address.read(anchor.href).page);
  app.page.node.closest("[data-testid=stMain]")?.scrollTo(0, 0);
  if (!isStreamlitConnected()) reloadWhenReachable(app);
  // A closing menu returns the focus to its button, which would receive the next Space.
  if (event.detail && anchor.dataset.testid === "stTopNavDropdownLink")
    document.addEventListener("focusin", blurNavigation, { once: true });
}

export function listenForActions(app) {
  const actions = {
    share: () => openShareDialog(app),
    tour: () => app.tour.showStep(0),
    "remove-drawing": () => app.player.sketchpad.setStrokes([]),
    "erase-progress": () => app.exercises.eraseProgress(),
    "reset-page": () => {
      const { page } = app.request;
      app.links.resetPage(page);
      app.openLink({ page, link: {} });
    },
  };

  function handleClick(event) {
    const node = event.target.closest?.("a[href], button");
    if (!node || !app.request || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const { dataset } = node;
    if (node.matches(NAVIGATION_LINKS)) followNavigation(app, event, node);
    else if ("open" in dataset) {
      event.preventDefault();
      openHref(app, node.href);
    } else if (node.getAttribute("href")?.startsWith("#")) {
      // A jump within the page must not add to the history.
      event.preventDefault();
      document.getElementById(node.hash.slice(1))?.scrollIntoView({ behavior: "smooth" });
    } else if (dataset.dataset) app.changeSettings({ dataset: dataset.dataset });
    else if (dataset.help) app.exercises.requestHelp(dataset.help);
    else actions[dataset.action]?.();
    if (event.detail && node.closest(".headline, .settings, .sources") && !node.matches(".help")) node.blur();
  }

  new MutationObserver(closeConnectionDialog).observe(document.body, { childList: true });
  document.addEventListener("click", handleClick, true);
  document.addEventListener(
    "change",
    ({ target }) => target.matches("select[data-open]") && openHref(app, target.value),
  );
  document.addEventListener("submit", (event) => {
    if (!("answer" in event.target.dataset)) return;
    event.preventDefault();
    app.exercises.submitAnswer(new FormData(event.target).get("answer") ?? "");
  });
  window.addEventListener("popstate", () => {
    if (!isStreamlitConnected() && app.address.read().page !== app.request?.page) reloadWhenReachable(app);
  });
}
