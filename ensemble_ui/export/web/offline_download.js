// Asks the server for the HTML file that works offline, with the sliders that the user chooses to keep.

import { createElement, saveFile } from "../../player/web/dom.js";
import { readJsonLines } from "../../shell/web/connection.js";
import { formatMegabytes, ProgressDialog } from "./progress.js";

const MAX_SLIDERS = 2;
const MAX_SIZE_LABEL = "25 MB";

/** The server's lines of progress. The last one has the file. */
async function* streamProgress(app, keys, signal) {
  const query = new URLSearchParams(keys.map((key) => ["slider", key]));
  for await (const line of readJsonLines(await app.postView(`offline?${query}`, signal))) {
    if (line.error_message) throw new Error(line.error_message);
    yield line;
  }
}

async function buildFile(app, name, keys, progress) {
  progress.showProgress("Waiting for the server…");
  for await (const { done, total, missing, bytes, html } of streamProgress(app, keys, progress.signal)) {
    progress.showProgress(
      `Picture ${done} of ${total}. The file has ${formatMegabytes(bytes)} so far.`,
      done,
      total,
    );
    if (!html) continue;
    const file = new Blob([html], { type: "text/html" });
    saveFile(file, name);
    const missingNote = missing
      ? ` ${missing} of its ${total} pictures are missing, and it says why for each.`
      : "";
    return `Saved ${name}, ${formatMegabytes(file.size)}.${missingNote}`;
  }
  throw new Error("The server stopped before the file was complete. Try again.");
}

/** With no slider there is one scene, which the server has already built. */
export async function saveOfflinePage(app, name) {
  const progress = new ProgressDialog(app, "Player that works offline");
  await progress.runTask(async () => {
    await buildFile(app, name, [], progress);
    progress.dialog.close();
  });
}

function createSliderCheckbox(control) {
  const key = control.dataset.setting;
  const section = key.includes(".") && control.closest("section")?.querySelector("h6")?.textContent;
  const label = [section, control.querySelector("input").ariaLabel].filter(Boolean).join(": ");
  return createElement("label", {}, createElement("input", { type: "checkbox", value: key }), label);
}

export function chooseSliders(app, name) {
  const labels = [...document.querySelectorAll(".control-slider")].map(createSliderCheckbox);
  const list = createElement("fieldset.slider-choices", { "aria-label": "Sliders to keep" }, ...labels);
  const startButton = createElement("button.primary", { type: "button", disabled: "" }, "Build the file");
  const instructions = labels.length
    ? `Choose one or two sliders. Their pictures are built now, so they work with no server. The file holds at most ${MAX_SIZE_LABEL}.`
    : "This view has no slider.";
  const progress = new ProgressDialog(
    app,
    "Player with working sliders",
    [createElement("p", {}, instructions), list],
    [startButton],
  );
  const getSelectedKeys = () => [...list.querySelectorAll(":checked")].map((checkbox) => checkbox.value);
  list.onchange = () => {
    const count = getSelectedKeys().length;
    for (const checkbox of list.elements) checkbox.disabled = !checkbox.checked && count === MAX_SLIDERS;
    startButton.disabled = count === 0;
  };
  startButton.onclick = async () => {
    startButton.disabled = list.disabled = true;
    await progress.runTask(() => buildFile(app, name, getSelectedKeys(), progress));
    startButton.disabled = list.disabled = false;
  };
}
