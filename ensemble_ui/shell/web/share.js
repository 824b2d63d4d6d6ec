// The dialog that shows the view's link, its QR code, and the code that embeds it in another page.

import { createElement, openDialog } from "../../player/web/dom.js";
import { isLoopbackUrl } from "./url_state.js";

const MAX_QR_LENGTH = 2000;
const createNote = (text) => createElement("p.note", {}, text);

function buildEmbedCode(url) {
  const attributes = { src: url, title: "Ensemble Playground", allowfullscreen: "" };
  return createElement("iframe", { ...attributes, style: "width: 100%; height: 640px; border: 0" }).outerHTML;
}

/** A box of text, and a button that copies it. */
function createCopyField(name, label, value) {
  const input = createElement("input", { readonly: "", "aria-label": name, value });
  const button = createElement("button", { type: "button" }, label);
  button.onclick = () => {
    // The clipboard API is not available over a classroom's plain HTTP.
    input.select();
    if (document.execCommand("copy")) button.textContent = "Copied";
  };
  return createElement("div.copyable", {}, input, button);
}

export function showShareDialog(parent, url, above, below) {
  openDialog(
    parent,
    { "data-testid": "share", "aria-label": "Share this view" },
    ...above,
    createCopyField("Link", "Copy the link", url),
    createCopyField("Embed code", "Copy the embed code", buildEmbedCode(url)),
    ...below,
    createElement("form", { method: "dialog" }, createElement("button", {}, "Close")),
  );
}

export function openShareDialog(app) {
  const url = app.buildPublicUrl(app.request.page, app.link);
  const qrCode =
    url.href.length > MAX_QR_LENGTH
      ? createNote("This link is too long for a QR code. Copy it instead.")
      : createElement("img", {
          alt: "QR code of the link",
          src: new URL(`qr?link=${encodeURIComponent(url)}`, app.page.assets),
        });
  const notes = [];
  if (app.link.dataset === "upload") {
    const text = "A link cannot carry your uploaded file. Whoever opens it is told so, and sees other data.";
    notes.push(createElement("p.notice.notice-warning", {}, text));
  }
  const reachability = isLoopbackUrl(url)
    ? "This address works on this computer only. To share it with a room, start the app with --classroom."
    : "The link and the embed code work while this server runs.";
  notes.push(createNote(`${reachability} The Download menu has a file that needs no server.`));
  showShareDialog(app.page.node, url, [qrCode], notes);
}
