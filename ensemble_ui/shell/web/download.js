// The buttons that download a file.

import { saveAnimation } from "../../export/web/animation.js";
import { chooseSliders, saveOfflinePage } from "../../export/web/offline_download.js";
import { saveFile } from "../../player/web/dom.js";

async function downloadFile(app, name, button) {
  const fileName = name.replace(/^view/, `${app.request.page.replace("-", "_")}_view`);
  if ("sliders" in button.dataset) return chooseSliders(app, fileName);
  if (name === "view.html") return saveOfflinePage(app, fileName);
  if (name === "view.gif") return saveAnimation(app, fileName);
  const response = await app.fetchForView(`download/${name}`);
  if (response) saveFile(await response.blob(), fileName);
}

export function listenForDownloads(app) {
  document.addEventListener("click", async ({ target }) => {
    const button = target.closest?.("[data-download]");
    if (!button) return;
    button.ariaBusy = true;
    await downloadFile(app, button.dataset.download, button);
    button.ariaBusy = false;
  });
}
