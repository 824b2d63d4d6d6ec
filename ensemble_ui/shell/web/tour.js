// The invitation on the home page, and the tour that it starts. Neither is part of the address, so a shared
// link never shows them.

import { createElement } from "../../player/web/dom.js";
import { StorageEntries } from "./storage.js";

const createButton = (classes, label, onclick) =>
  createElement(`button${classes}`, { type: "button", onclick }, label);

export class Tour {
  constructor(app) {
    Object.assign(this, { app, node: app.page.welcome, steps: app.setup.tour, stepLink: null });
    this.storage = new StorageEntries("localStorage", "welcome");
    app.addEventListener("regions", ({ detail }) => this.#removeIfOutdated(app.request.page, detail.link));
    const { page, link } = app.address.read();
    const isFirstVisit = page === app.setup.pages[0] && Object.keys(link).length === 0;
    if (isFirstVisit && !this.storage.readAll().dismissed) this.#showInvitation();
  }

  #showInvitation() {
    const paragraph = createElement(
      "p",
      {},
      createElement("b", {}, "An ensemble combines many simple models into one better model. "),
      "Here, decision trees are added one by one, and they vote on the colour of each place.",
    );
    this.#showBanner(
      paragraph,
      createButton(".primary", "Start here: a one-minute tour", () => this.showStep(0)),
      createButton("", "Dismiss", () => this.#closeBanner()),
    );
  }

  showStep(index) {
    const { app, steps } = this;
    const { title, text, link } = steps[index];
    const paragraph = createElement(
      "p",
      { role: "status" },
      createElement("b", {}, `${index + 1} of ${steps.length}. ${title} `),
      text,
    );
    const isLast = index === steps.length - 1;
    const next = isLast
      ? createElement(
          "a.button.primary",
          { href: app.address.buildUrl("workshop", { lesson: "one-tree" }) },
          "Start lesson 1",
        )
      : createButton(".primary", "Next", () => this.showStep(index + 1));
    const back = index ? [createButton("", "Back", () => this.showStep(index - 1))] : [];
    this.stepLink = Object.fromEntries(new URLSearchParams(link));
    this.storage.set("dismissed", "1");
    this.#showBanner(
      paragraph,
      ...back,
      next,
      createButton("", isLast ? "Explore by myself" : "End the tour", () => this.#closeBanner()),
    );
    next.focus();
    app.openLink({ page: app.setup.pages[0], link: this.stepLink });
  }

  /** A step's text is only true of its own picture, so it is removed when the user opens another. */
  #removeIfOutdated(page, link) {
    const expected = this.stepLink ?? { dataset: "moons", method: "random-forest" };
    const isSameView = ["dataset", "method", "depth"].every(
      (key) => !expected[key] || expected[key] === link[key],
    );
    if (page !== this.app.setup.pages[0] || !isSameView) this.node.replaceChildren();
  }

  #showBanner(paragraph, ...buttons) {
    this.app.page.markTerms(paragraph);
    this.node.replaceChildren(paragraph, createElement("div.buttons", {}, ...buttons));
  }

  #closeBanner() {
    this.storage.set("dismissed", "1");
    this.node.replaceChildren();
  }
}
