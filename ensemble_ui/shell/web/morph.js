// Updates part of the page to new HTML, keeping its focus, open menus and typed text.

export const FIELDS = "input, select"; // The user may have changed these, and their HTML does not show it.

const isSameNode = (old, next) => old.nodeName === next.nodeName && old.id === next.id;

/** `draggedControl`, and any region inside `node`, are left unchanged. */
export function morphContent(node, html, draggedControl) {
  const template = document.createElement("template");
  template.innerHTML = html;
  morphChildren(node, template.content, draggedControl);
}

function morphChildren(parent, source, draggedControl) {
  const newChildren = [...source.childNodes];
  const ids = new Set(newChildren.map((node) => node.id));
  // Moving a node would remove its focus, so obsolete nodes are removed first.
  for (const old of [...parent.children]) if (old.id && !ids.has(old.id)) old.remove();
  let old = parent.firstChild;
  for (const next of newChildren) {
    const match = next.id ? [...parent.children].find((child) => child.id === next.id) : old;
    if (!match || !isSameNode(match, next)) {
      parent.insertBefore(next, old);
      continue;
    }
    while (old && old !== match && !old.id) {
      old = old.nextSibling;
      old.previousSibling.remove();
    }
    if (old === match) old = old.nextSibling;
    else parent.insertBefore(match, old);
    morphNode(match, next, draggedControl);
  }
  while (old) {
    const { nextSibling } = old;
    old.remove();
    old = nextSibling;
  }
}

function morphNode(old, next, draggedControl) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  if (old === draggedControl || old.dataset.region) return;
  if (!old.matches(FIELDS) && !old.querySelector(FIELDS) && old.isEqualNode(next)) return;
  for (const { name } of [...old.attributes]) {
    if (!next.hasAttribute(name) && name !== "open" && name !== "src") old.removeAttribute(name);
  }
  for (const { name, value } of next.attributes)
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const { selectedIndex } = next;
  if (old.nodeName !== "TEXTAREA") morphChildren(old, next, draggedControl);
  if (old.nodeName === "SELECT") old.selectedIndex = selectedIndex;
  // What is entered in a form stays until it is sent. Other inputs show the server's value.
  if (old.nodeName !== "INPUT" || old.form || old.type === "file") return;
  old.checked = next.checked;
  if (old.value !== next.value) old.value = next.value;
}
