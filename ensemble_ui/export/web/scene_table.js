// The source of views for a page with no server: a table that export/page.py built beforehand.

import { unpackScene } from "../../player/web/unpack.js";

const MAX_UNPACKED_SCENES = 12;

export function decodeBase64(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

export class SceneTable {
  #unpackedScenes = new Map();

  constructor(contents) {
    this.contents = contents;
  }

  async requestView(request, onReply) {
    const link = this.#resolveLink(request.link);
    const entry = this.#findEntry(link);
    onReply(request, {
      link,
      nonDefaultKeys: Object.keys(link),
      regions: { ...entry.regions, algorithm: this.contents.algorithm },
      scene: await this.#unpackScene(entry),
      sceneId: `scene ${Object.values(link).join(" ")}`,
      errorMessage: entry.error_message,
      queuePosition: null,
      start: this.contents.position,
    });
  }

  prefetchViews(requests) {
    for (const { link } of requests) this.#unpackScene(this.#findEntry(this.#resolveLink(link)));
  }

  /** Returns each slider's value: that of `link` if the table has it, or else the one that the page was saved with. */
  #resolveLink(link) {
    const resolved = Object.fromEntries(this.contents.sliders);
    for (const key of Object.keys(resolved)) {
      if (key in link && this.#findEntry({ ...resolved, [key]: link[key] })) resolved[key] = link[key];
    }
    return resolved;
  }

  #findEntry(link) {
    const { sliders, table } = this.contents;
    const key = sliders.map(([name]) => link[name]).join(" ");
    return Object.hasOwn(table, key) ? table[key] : null;
  }

  #unpackScene({ scene: index }) {
    const scenes = this.#unpackedScenes;
    if (index === null) return null;
    if (!scenes.has(index)) scenes.set(index, unpackScene(decodeBase64(this.contents.scenes[index])));
    if (scenes.size > MAX_UNPACKED_SCENES) scenes.delete(scenes.keys().next().value);
    return scenes.get(index);
  }
}
