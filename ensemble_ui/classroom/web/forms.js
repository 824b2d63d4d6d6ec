// The buttons and forms of the class's page. Each names its command in `data-command`.

import { readDeadline } from "./deadlines.js";

function readFormValues(form, submitter) {
  const data = new FormData(form, submitter);
  const values = { ...Object.fromEntries(data), lessons: data.getAll("lessons") };
  return values.closes ? { ...values, closes: readDeadline(form.elements.closes) } : values;
}

export function listenForCommands(classroom) {
  const { app } = classroom;

  async function runCommand(name, { code, key, is_shared, ...values }, button) {
    if (name === "enter") return classroom.submitEntry(values);
    if (button.ariaBusy === "true") return;
    button.ariaBusy = true;
    const outcome = await classroom.sendCommand(name, values, { ...(code && { code }), ...(key && { key }) });
    button.ariaBusy = false;
    if (!outcome) return;
    if (outcome.notice) classroom.showMessage(outcome.notice);
    if (!("code" in outcome)) return classroom.refreshView();
    if (name !== "open") classroom.membership.setShared(Boolean(is_shared));
    classroom.updateCredentials(outcome);
    classroom.navigate("class", {});
  }

  /** Signing out also deletes the browser's token, so that its next user cannot rejoin as this one. */
  async function clearCredential(name) {
    if (classroom.isInstructor && classroom.status?.lead) await classroom.followMode.stopLeading();
    classroom.updateCredentials({ code: "", [name]: "", token: "" });
  }

  app.page.node.addEventListener("click", (event) => {
    const node = event.target.closest("a[data-go], button[data-command], button[data-forget]");
    if (!node || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    const { command, confirm, forget: name } = node.dataset;
    // After the first click of a double click, another command's button may be under the pointer.
    if (command && event.detail > 1) return;
    if (confirm && !window.confirm(confirm)) return;
    if (command) runCommand(command, JSON.parse(node.value), node);
    else if (name) clearCredential(name);
    else {
      const { page, link } = app.address.read(node.href);
      classroom.navigate(page, link);
    }
  });
  app.page.node.addEventListener("submit", (event) => {
    const { target: form, submitter } = event;
    if (!form.dataset.command) return;
    event.preventDefault();
    runCommand(form.dataset.command, readFormValues(form, submitter), submitter ?? form);
  });
}
