// Plotly is larger than all the rest of a first visit, and only the axes need it. So the layers are painted first.

let pendingDraw = null;

/** Resolves once the axes of every painted plot are drawn. */
export const waitForAxes = async () => await pendingDraw;

/** Has the two functions of Plotly that the player calls. The first call of `react` loads the library. */
export class DeferredPlotly {
  #library = null;
  /** The latest arguments of `react` for each node, until the library has loaded. */
  #queuedCalls = new Map();

  /** `loadLibrary()` resolves to Plotly. `onLoading(isLoading)` is called before it, and after the axes are drawn. */
  constructor(loadLibrary, onLoading) {
    Object.assign(this, { loadLibrary, onLoading });
  }

  react(node, ...parameters) {
    if (this.#library) return this.#library.react(node, ...parameters);
    this.#queuedCalls.set(node, parameters);
    pendingDraw ??= this.#loadAndDraw();
  }

  purge(node) {
    this.#queuedCalls.delete(node);
    this.#library?.purge(node);
  }

  async #loadAndDraw() {
    this.onLoading(true);
    await new Promise(requestAnimationFrame); // Evaluating the library must not delay the first picture.
    this.#library = await this.loadLibrary();
    for (const [node, parameters] of this.#queuedCalls) this.#library.react(node, ...parameters);
    this.#queuedCalls.clear();
    this.onLoading(false);
  }
}
