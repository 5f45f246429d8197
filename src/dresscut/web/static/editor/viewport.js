// Which part of the photo the panes show. Fires "change". A point is { x, y }, in a pane's or in the photo's pixels.

const CLOSEST = 16;
const PADDING = 0.96;

const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

export class Viewport extends EventTarget {
  photo = { width: 1, height: 1 };
  pane = { width: 1, height: 1 };
  /** A pane's pixels for each of the photo's. */
  scale = 1;
  fitted = true;
  #centre = { x: 0, y: 0 };

  get #fitScale() {
    return Math.min(
      CLOSEST / 2,
      (PADDING * this.pane.width) / this.photo.width,
      (PADDING * this.pane.height) / this.photo.height,
    );
  }

  show({ width, height }) {
    this.photo = { width, height };
    this.fit();
  }

  resize({ width, height }) {
    this.pane = { width, height };
    this.#set(this.fitted ? this.#fitScale : this.scale, this.#centre);
  }

  fit() {
    this.#set(this.#fitScale, this.#centre);
  }

  /** The photo's point that is `at` a pane's point stays there. */
  zoomTo(scale, at = { x: this.pane.width / 2, y: this.pane.height / 2 }) {
    const { x, y } = this.toPhoto(at);
    const next = clamp(scale, Math.min(1, this.#fitScale), CLOSEST);
    this.#set(next, { x: x - (at.x - this.pane.width / 2) / next, y: y - (at.y - this.pane.height / 2) / next });
  }

  /** Zooming out stops at the whole photo. */
  zoomBy(factor, at = undefined) {
    this.zoomTo(Math.max(this.scale * factor, Math.min(this.scale, this.#fitScale)), at);
  }

  pan(right, down) {
    this.#set(this.scale, { x: this.#centre.x - right / this.scale, y: this.#centre.y - down / this.scale });
  }

  toPhoto({ x, y }) {
    const corner = this.toPane({ x: 0, y: 0 });
    return { x: (x - corner.x) / this.scale, y: (y - corner.y) / this.scale };
  }

  toPane({ x, y }) {
    return {
      x: (x - this.#centre.x) * this.scale + this.pane.width / 2,
      y: (y - this.#centre.y) * this.scale + this.pane.height / 2,
    };
  }

  holds({ x, y }) {
    return x >= 0 && y >= 0 && x < this.photo.width && y < this.photo.height;
  }

  /** The photo's pixels in view as x0, y0, x1, y1, with a margin that is a share of the pane. */
  box(margin = 0) {
    const { width, height } = this.pane;
    const first = this.toPhoto({ x: -margin * width, y: -margin * height });
    const last = this.toPhoto({ x: (1 + margin) * width, y: (1 + margin) * height });
    return [
      Math.max(0, Math.floor(first.x)),
      Math.max(0, Math.floor(first.y)),
      Math.min(this.photo.width, Math.ceil(last.x)),
      Math.min(this.photo.height, Math.ceil(last.y)),
    ];
  }

  // A zoomed photo may be moved until its border is in the middle, so that a hem can be worked on there.
  #set(scale, { x, y }) {
    const { width, height } = this.photo;
    this.scale = scale;
    this.fitted = Math.abs(scale / this.#fitScale - 1) < 1e-6;
    this.#centre = this.fitted ? { x: width / 2, y: height / 2 } : { x: clamp(x, 0, width), y: clamp(y, 0, height) };
    this.dispatchEvent(new Event("change"));
  }
}
