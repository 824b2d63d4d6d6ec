// The stored credentials {token, code, key} of this browser.

import { StorageEntries } from "../../shell/web/storage.js";

// A cookie with no expiry is the only storage that all tabs share and that ends when the browser closes.
const SESSION_COOKIE = "ensemble-playground-session=1";

export class Membership {
  /** An instructor's tabs may show different classes, so each keeps its own code over a reload. */
  #tabEntries = new StorageEntries("sessionStorage", "class");

  /** `entries` is the StorageEntries that all tabs share. */
  constructor(entries) {
    this.entries = entries;
    const stored = entries.readAll();
    if (stored.shared && !document.cookie.includes(SESSION_COOKIE))
      for (const name of Object.keys(stored)) entries.remove(name);
  }

  readCredentials() {
    const { token, key, code } = this.entries.readAll();
    return { token, key, code: (key && this.#tabEntries.readAll().code) || code };
  }

  /** Empty `text` removes the entry. */
  storeCredential(name, text) {
    for (const entries of name === "code" ? [this.entries, this.#tabEntries] : [this.entries]) {
      if (text) entries.set(name, text);
      else entries.remove(name);
    }
  }

  /** On a shared computer, the credentials are deleted when the browser next starts. */
  setShared(isShared) {
    // biome-ignore lint/suspicious/noDocumentCookie: The Cookie Store API needs HTTPS.
    if (isShared) document.cookie = `${SESSION_COOKIE}; path=/; SameSite=Strict`;
    this.storeCredential("shared", isShared ? "1" : "");
  }
}
