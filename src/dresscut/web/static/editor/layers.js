// The pictures that a pane draws: the whole at a size for a screen, and what is in view as sharply as it can be seen.

import { fail, working } from "../common/status.js";

const SETTLE = 120; // milliseconds without zooming or panning before a sharper picture is fetched
const MARGIN = 0.15;

const longest = ([x0, y0, x1, y1]) => Math.max(x1 - x0, y1 - y0);
const covers = (outer, inner) => outer.every((side, n) => (n < 2 ? side <= inner[n] : side >= inner[n]));

export class Layers {
  /** Each is null or { bitmap, box, key, framed }. They stay until newer ones arrive, so that nothing flickers. */
  whole = null;
  detail = null;
  #viewport;
  #changed;
  #source = null;
  #request = null;
  #timer = 0;

  constructor(viewport, changed) {
    this.#viewport = viewport;
    this.#changed = changed;
    viewport.addEventListener("change", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#refresh(), SETTLE);
    });
  }

  /** Whether what is drawn is up to date. */
  get current() {
    return !this.#need();
  }

  /**
   * source: null, or { draft, key, label, framed, fetch(view, signal) }. `draft` is the photo's, and `key` changes with
   * the picture. A `framed` picture does not lie on the photo's pixels. `view` is { box, longest }, or null for the whole.
   */
  set(source) {
    const before = this.#source;
    this.#source = source;
    if (source?.draft === before?.draft && source?.key === before?.key) return;
    if (source?.draft !== before?.draft || source?.framed !== before?.framed) this.#keep("whole", null);
    if (source?.draft !== before?.draft || this.#viewport.fitted) this.#keep("detail", null);
    this.#request?.abort();
    this.#request = null;
    this.#changed();
    this.#refresh();
  }

  #keep(name, layer) {
    this[name]?.bitmap.close();
    this[name] = layer;
  }

  #need() {
    const [source, viewport] = [this.#source, this.#viewport];
    if (!source) return null;
    const all = [0, 0, viewport.photo.width, viewport.photo.height];
    const density = Math.min(1, viewport.scale * devicePixelRatio);
    const serves = (layer) =>
      layer?.key === source.key &&
      covers(layer.box, viewport.box()) &&
      Math.max(layer.bitmap.width, layer.bitmap.height) >= 0.9 * density * longest(layer.box);
    if (this.whole && !viewport.fitted && !serves(this.whole) && !serves(this.detail)) {
      const box = viewport.box(MARGIN);
      return { name: "detail", box, view: { box, longest: Math.max(16, Math.ceil(density * longest(box))) } };
    }
    return this.whole?.key === source.key ? null : { name: "whole", box: all, view: null };
  }

  async #refresh() {
    const [need, source] = [this.#need(), this.#source];
    if (this.#request || !need) return;
    this.#request = new AbortController();
    const { signal } = this.#request;
    try {
      const bitmap = await working(source.label, source.fetch(need.view, signal).then(createImageBitmap));
      if (signal.aborted) return bitmap.close();
      if (this.detail?.key !== source.key) this.#keep("detail", null);
      this.#keep(need.name, { bitmap, box: need.box, key: source.key, framed: source.framed });
    } catch (error) {
      if (signal.aborted) return;
      this.#request = null;
      return fail(error, () => this.#refresh());
    }
    this.#request = null;
    this.#changed();
    this.#refresh();
  }
}
