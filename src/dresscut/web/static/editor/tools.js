// The tool in hand, and the edit that a tap or a stroke with it makes. Fires "change". Points are in a pane's pixels.

import { $ } from "../common/dom.js";
import { shortcut } from "../common/shortcuts.js";
import { say } from "../common/status.js";
import { garmentAt } from "./overlay.js";

const TOOLS = {
  pick: { key: "V", hint: "Click a garment to pick it. Drag to move, and scroll or pinch to zoom." },
  add: { key: "A", opposite: "remove", hint: "Click the middle of a part that is missing from the {}." },
  remove: { key: "R", opposite: "add", hint: "Click the middle of a part that is not the {}." },
  brush: { key: "B", opposite: "erase", hint: "Paint what is missing from the {}." },
  erase: { key: "E", opposite: "brush", hint: "Paint over what is not the {}." },
  new: { key: "N", hint: "Choose a class, then click a garment that was missed." },
};
const MOST_POINTS = 5000;

const tenths = (value) => Math.round(10 * value) / 10;

export class Tools extends EventTarget {
  name = "pick";
  /** Where the pointer or the keyboard's ring is, or null. */
  cursor = null;
  /** The stroke that is being drawn, or null. */
  drawing = null;
  #viewport;
  #submit;
  #draft = null;
  #wearer = false;

  /** submit: takes an edit of the API, and resolves to whether it changed anything. onKey: hears a tool's key. */
  constructor(viewport, submit, onKey) {
    super();
    this.#viewport = viewport;
    this.#submit = submit;
    $("tools").onchange = ({ target }) => this.choose(target.value);
    $("size").oninput = () => this.#changed();
    $("follow").onchange = () => this.choose(this.name);
    for (const [name, { key }] of Object.entries(TOOLS)) {
      const label = $("tools").querySelector(`[value=${name}]`).parentElement;
      label.title = `${label.textContent.trim()} (${key})`;
      shortcut([key], label.textContent.trim(), () => {
        this.choose(name);
        onKey();
      });
    }
    shortcut(["X"], "Swap adding and removing; or hold Alt", () => this.choose(TOOLS[this.name].opposite ?? this.name));
    shortcut(["["], "Smaller brush", () => this.#resize(-1));
    shortcut(["]"], "Larger brush", () => this.#resize(1));
    shortcut(["F"], "Follow edges", () => $("follow").click());
  }

  get draws() {
    return this.name === "brush" || this.name === "erase";
  }

  /** The brush keeps its size on the screen, so zooming in makes it finer. */
  get radius() {
    return Math.max(2 ** ($("size").valueAsNumber / 3), this.#viewport.scale / 2);
  }

  /** wearer: strokes mend the outline of the picked garment's wearer. */
  show(draft, wearer) {
    if (draft !== this.#draft) this.cancel();
    this.#draft = draft;
    this.#wearer = wearer;
    this.choose(this.name);
  }

  choose(name) {
    this.name = name;
    $("tools").querySelector(`[value=${name}]`).checked = true;
    $("panes").dataset.tool = name;
    $("brush-options").hidden = !this.draws;
    $("new-options").hidden = name !== "new";
    const target = this.draws && this.#wearer ? "person" : (this.#draft?.garment?.label ?? "garment");
    const follows = this.draws && $("follow").checked ? " Keep the dot on it: the ring may overlap its edge." : "";
    $("hint").textContent = TOOLS[name].hint.replace("{}", () => target) + follows;
    this.#changed();
  }

  hover(point) {
    this.cursor = point;
    this.#changed();
  }

  async tap(point, opposite) {
    const at = this.#viewport.toPhoto(point);
    if (!this.#draft?.record || !this.#viewport.holds(at)) return;
    const pixel = { x: Math.floor(at.x), y: Math.floor(at.y) };
    if (this.name === "pick") {
      const garment = garmentAt(this.#draft.record.garments, at);
      if (garment) this.#draft.pick(garment.id);
    } else if (this.name === "new") {
      const made = await this.#submit({ action: "new", label: $("new-label").value, ...pixel });
      if (made && this.name === "new") this.choose("add");
    } else if (this.#hasGarment()) {
      this.#submit({ action: opposite ? TOOLS[this.name].opposite : this.name, garment: this.#draft.picked, ...pixel });
    }
  }

  begin(point, opposite) {
    if (!this.#hasGarment()) return;
    const { scale, photo } = this.#viewport;
    this.drawing = {
      action: "stroke",
      garment: this.#draft.picked,
      points: [],
      radius: Math.min(tenths(this.radius / scale), Math.max(photo.width, photo.height) / 4),
      add: (this.name === "brush") !== opposite,
      follow_edges: $("follow").checked,
      wearer: this.#wearer,
    };
    this.extend(point);
  }

  extend(point) {
    if (!this.drawing) return;
    const { points, radius } = this.drawing;
    const { photo, scale } = this.#viewport;
    const at = this.#viewport.toPhoto(point);
    const near = (value, size) => tenths(Math.max(-radius - 1, Math.min(size + radius + 1, value)));
    const [x, y, last] = [near(at.x, photo.width), near(at.y, photo.height), points.at(-1)];
    if (last && Math.hypot(x - last[0], y - last[1]) < Math.max(1 / scale, radius / 8)) return;
    if (points.length < MOST_POINTS) points.push([x, y]);
    this.#changed();
  }

  finish() {
    if (this.drawing) this.#submit(this.drawing);
    this.cancel();
  }

  cancel() {
    this.drawing = null;
    this.#changed();
  }

  #hasGarment() {
    if (this.#draft?.record && !this.#draft.garment) say("There is no garment to work on. Start one with New.");
    return Boolean(this.#draft?.garment);
  }

  #resize(steps) {
    $("size").valueAsNumber += steps;
    this.#changed();
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
