// The form for what is cut out and how it is finished. It remembers its settings, and fires "change".

import { $, element, setChoices } from "../common/dom.js";

const PLAIN = "plain";
const CUSTOM = "custom";

const form = $("output");
const titled = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
/** A look as the form holds it, with the canvas as text. */
const asText = (look) => ({ ...look, canvas: look.canvas?.join("x") ?? null });

export class Output extends EventTarget {
  expect = null;
  content = "garment";
  /** The API's cut-out options. */
  look = {};
  #presets = null;

  constructor() {
    super();
    Object.assign(this, JSON.parse(localStorage.getItem("output")));
    form.inert = true;
    form.onsubmit = (event) => event.preventDefault();
    form.onchange = ({ target }) => this.#read(target);
  }

  /** options: the answer of /api/options. One of a look's that the form does not have yet gets a plain field. */
  offer({ classes, types, look, presets }) {
    this.#presets = Object.fromEntries(
      Object.entries({ [PLAIN]: look, ...presets }).map(([name, one]) => [name, asText(one)]),
    );
    this.look = Object.fromEntries(
      Object.entries(this.#presets[PLAIN]).map(([name, value]) => [name, this.look[name] ?? value]),
    );
    if (!classes.includes(this.expect)) this.expect = null;
    for (const [name, value] of Object.entries(look).filter(([known]) => !form.elements[known])) {
      const type = { boolean: "checkbox", number: "number" }[typeof value] ?? "text";
      form.append(element("label", {}, `${titled(name)} `, element("input", { name, type, step: "any" })));
    }
    setChoices($("expect"), [["", "Anything"], ...classes]);
    setChoices(
      form.elements.type,
      types.map((type) => [type, type.toUpperCase()]),
    );
    form.inert = false;
    this.#show();
  }

  #read(control) {
    if (!control.reportValidity()) return;
    if (control === $("expect")) this.expect = control.value || null;
    else if (control === $("content")) this.content = control.value;
    else if (control === $("preset")) this.#adopt(this.#presets[control.value] ?? this.look);
    else if (control === $("colour") || control.value === "colour")
      this.look = { ...this.look, background: $("colour").value };
    else {
      const value =
        { checkbox: control.checked, number: control.valueAsNumber }[control.type] ?? (control.value.trim() || null);
      this.look = { ...this.look, [control.name]: value };
    }
    if (this.look.type === "jpeg" && !this.look.background) {
      this.look = { ...this.look, ...(control.name === "background" ? { type: "png" } : { background: "white" }) }; // JPEG has no alpha
    }
    const { expect, content, look } = this;
    this.#show();
    localStorage.setItem("output", JSON.stringify({ expect, content, look }));
  }

  // As with `dresscut cut`, a listing shows the wearer, until something else is chosen.
  #adopt(look) {
    if (look.listing) this.content = "person";
    else if (this.look.listing && this.content === "person") this.content = "garment";
    this.look = look;
  }

  #show() {
    const { background, ...others } = this.look;
    for (const [name, value] of Object.entries(others)) {
      form.elements[name][typeof value === "boolean" ? "checked" : "value"] = value ?? "";
    }
    const named = [null, "white", "black"].includes(background);
    form.elements.background.value = named ? (background ?? "") : "colour";
    if (!named) $("colour").value = background;
    $("colour-row").hidden = named;
    form.elements.margin.parentElement.hidden = !this.look.crop;
    form.elements.enlarge.parentElement.hidden = !this.look.canvas;
    form.elements.quality.parentElement.hidden = this.look.type === "png";
    $("expect").value = this.expect ?? "";
    $("content").value = this.content;
    const names = Object.keys(this.#presets);
    const preset = names.find((name) => JSON.stringify(this.#presets[name]) === JSON.stringify(this.look));
    setChoices(
      $("preset"),
      [...names, ...(preset ? [] : [CUSTOM])].map((name) => [name, titled(name)]),
      preset ?? CUSTOM,
    );
    this.dispatchEvent(new Event("change"));
  }
}
