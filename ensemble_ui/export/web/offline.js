// Starts the app on a page with no server: an exported file, a page of a course site, or a notebook's frame.

import { createElement } from "../../player/web/dom.js";
import { inflate } from "../../player/web/unpack.js";
import { App } from "../../shell/web/app.js";
import { showShareDialog } from "../../shell/web/share.js";
import { Address } from "../../shell/web/url_state.js";
import { decodeBase64, SceneTable } from "./scene_table.js";

const LOCAL_FILE_NOTE =
  "This address works on this computer only. Copy the site's folder to a file host to share it.";

function handleAction(app, button) {
  const action = button?.dataset.action;
  // The focused button would otherwise receive the next Space.
  button?.blur();
  if (action === "explain") document.getElementById("explanation").scrollIntoView({ behavior: "smooth" });
  if (action !== "share") return;
  const url = app.address.buildUrl("", app.link);
  showShareDialog(
    app.page.node,
    url,
    [],
    url.protocol === "file:" ? [createElement("p.note", {}, LOCAL_FILE_NOTE)] : [],
  );
}

const contents = JSON.parse(document.getElementById("contents").textContent);
if (contents.plotly) {
  const source = new TextDecoder().decode(await inflate(decodeBase64(contents.plotly)));
  document.head.append(createElement("script", {}, source));
}
const address = new Address(new URL(window.location.href), [""], { addsHistory: false });
const app = new App({ address, glossary: contents.glossary });
app.connectSource(new SceneTable(contents), { Plotly: window.Plotly });
app.page.mountRegion("sidebar", document.querySelector("body > aside"));
app.page.mountRegion("main", document.getElementById("picture"));
app.page.markTerms(document.getElementById("below"));
document.addEventListener("click", ({ target }) => handleAction(app, target.closest("[data-action]")));
document.body.classList.toggle("embedded", window.parent !== window);
app.showLink(address.read());
