// A canvas that draws its layers through the viewport, and then whatever lies over them.

import { Layers } from "./layers.js";

const CHECK = 8;

function checkerboard(context) {
  const tile = new OffscreenCanvas(2 * CHECK, 2 * CHECK);
  const pen = tile.getContext("2d");
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, 2 * CHECK, 2 * CHECK);
  pen.fillStyle = "#d9d9dc";
  pen.fillRect(0, 0, CHECK, CHECK);
  pen.fillRect(CHECK, CHECK, CHECK, CHECK);
  return context.createPattern(tile, "repeat");
}

export class Pane {
  #viewport;
  #overlay;
  #context;
  #backdrop;
  #frame = 0;

  /** overlay: draws on the context, in the pane's pixels. It is left out while the picture is a framed one. */
  constructor(canvas, viewport, overlay) {
    this.canvas = canvas;
    this.layers = new Layers(viewport, () => this.redraw());
    this.#viewport = viewport;
    this.#overlay = overlay;
    this.#context = canvas.getContext("2d");
    this.#backdrop = checkerboard(this.#context);
    viewport.addEventListener("change", () => this.redraw());
    new ResizeObserver(([{ contentRect }]) => contentRect.width && viewport.resize(contentRect)).observe(canvas);
  }

  /** Whether a point of the pane is a point of the photo, so that the tools can work on it. */
  get aligned() {
    return this.layers.whole?.framed === false;
  }

  redraw() {
    this.canvas.setAttribute("aria-busy", !this.layers.current);
    this.canvas.classList.toggle("aligned", this.aligned);
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      if (this.canvas.clientWidth) this.#draw();
    });
  }

  #draw() {
    const [canvas, context, { pane, fitted }] = [this.canvas, this.#context, this.#viewport];
    const [width, height] = [pane.width, pane.height].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, pane.width + 1, pane.height + 1);
    const { whole, detail } = this.layers;
    for (const layer of [whole, !fitted && detail].filter(Boolean)) {
      const place = this.#place(layer);
      context.fillStyle = this.#backdrop;
      context.fillRect(...place);
      const ownPixels = !layer.framed && layer.bitmap.width === layer.box[2] - layer.box[0];
      context.imageSmoothingEnabled = fitted || !ownPixels || this.#viewport.scale < 3;
      context.imageSmoothingQuality = "medium";
      context.drawImage(layer.bitmap, ...place);
    }
    if (this.aligned) this.#overlay(context);
  }

  // On whole pixels of the screen, or the checkerboard would show in a seam around a layer.
  #place({ bitmap, box, framed }) {
    const { width, height } = this.#viewport.pane;
    let [first, last] = [0, 2].map((n) => this.#viewport.toPane({ x: box[n], y: box[n + 1] }));
    if (framed) {
      const half = 0.48 * Math.min(width / bitmap.width, height / bitmap.height);
      [first, last] = [-half, half].map((by) => ({
        x: width / 2 + by * bitmap.width,
        y: height / 2 + by * bitmap.height,
      }));
    }
    const [x0, y0, x1, y1] = [first.x, first.y, last.x, last.y].map(
      (at) => Math.round(at * devicePixelRatio) / devicePixelRatio,
    );
    return [x0, y0, x1 - x0, y1 - y0];
  }
}
