// The filters on products. Fires "change".

import { $, element, setChoices } from "../common/dom.js";

export class Filters extends EventTarget {
  #excluded = [];

  constructor() {
    super();
    $("filters").onchange = () => this.#changed();
    $("filters").onsubmit = (event) => event.preventDefault();
    $("clear-filters").onclick = () => {
      $("filters").reset();
      this.#excluded = [];
      this.#changed();
    };
  }

  /** The API's fields. */
  get fields() {
    const chosen = [...$("where").querySelectorAll("select")].filter(({ value }) => value);
    const where = chosen.map(({ name, value }) => `${name}=${value}`);
    return { where, max_price: $("max-price").value.trim() || null, exclude: this.#excluded };
  }

  get count() {
    const { where, max_price, exclude } = this.fields;
    return where.length + Boolean(max_price) + exclude.length;
  }

  /** attributes: each one's name with its values. */
  offer(attributes) {
    for (const [name, values] of Object.entries(attributes)) {
      const text = `${name.charAt(0).toUpperCase()}${name.slice(1).replace("_", " ")} `;
      if (!$("filters").elements.namedItem(name))
        $("where").append(element("label", {}, text, element("select", { name })));
      setChoices($("filters").elements.namedItem(name), [["", "Any"], ...values]);
    }
  }

  exclude(id) {
    this.#excluded = [...this.#excluded, id];
    this.#changed();
  }

  #changed() {
    $("filter-count").textContent = this.count ? ` (${this.count})` : "";
    this.dispatchEvent(new Event("change"));
  }
}
