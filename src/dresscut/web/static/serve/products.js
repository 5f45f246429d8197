// The catalogue's products: those that some words find, or else those that look like the picked garment.

import { $, element } from "../common/dom.js";
import { call, query } from "../common/http.js";
import { sentence } from "../common/status.js";
import { Filters } from "./filters.js";

const PAUSE = 300; // milliseconds without an edit or a key before the catalogue is asked again

function card({ id, title, link, price, score, thumbnail }, hide) {
  const linked = /^https?:\/\//i.test(link ?? "");
  const frame = linked ? element("a", { href: link, target: "_blank", rel: "noopener noreferrer" }) : element("div");
  const facts = [price, `match ${score.toFixed(2)}`].filter((fact) => fact !== null).join(" \u00b7 ");
  frame.append(
    element("img", { src: thumbnail, alt: "" }),
    element("span", { className: "title" }, title || id),
    element("span", { className: "quiet" }, facts),
  );
  const button = element(
    "button",
    { title: "Leave this product out", "aria-label": `Leave out ${title || id}`, onclick: () => hide(id) },
    "\u00d7",
  );
  return element("li", {}, frame, button);
}

export class Products {
  filters = new Filters();
  #draft = null;
  #health = null;
  #asked = [];
  #request = null;
  #timer = 0;

  constructor() {
    $("words").oninput = () => this.show(this.#draft);
    this.filters.addEventListener("change", () => this.show(this.#draft));
  }

  /** health: the answer of /api/health, or null while the service cannot be reached. */
  setHealth(health) {
    if (JSON.stringify(health) !== JSON.stringify(this.#health)) this.#asked = [];
    this.#health = health;
    this.show(this.#draft);
  }

  show(draft) {
    this.#draft = draft;
    const words = $("words").value.trim();
    const wanted = [
      JSON.stringify(this.filters.fields),
      ...(words ? [words] : [draft, draft?.revision, draft?.picked]),
    ];
    if (wanted.every((part, n) => part === this.#asked[n])) return;
    this.#asked = wanted;
    this.#request?.abort();
    clearTimeout(this.#timer);
    const { catalog = false, rebuilding = null } = this.#health ?? {};
    $("products").hidden = !catalog;
    $("products-title").textContent = words || !draft?.garment ? "Products" : "Similar products";
    if (rebuilding !== null) this.#list([], `The catalogue is being rebuilt: ${rebuilding}% done.`);
    else if (catalog && (words || draft?.garment)) {
      this.#list([], "Looking\u2026");
      this.#timer = setTimeout(() => this.#ask(words), PAUSE);
    } else this.#list([], "");
  }

  async #ask(words) {
    this.#request = new AbortController();
    const [draft, { signal }] = [this.#draft, this.#request];
    const fields = { ...this.filters.fields, thumbnails: true };
    const similar = () =>
      draft.request("/suggest", { body: { edits: draft.edits, garment: draft.picked, ...fields }, signal });
    try {
      const answer = await (words ? call(`search?${query({ q: words, k: 10, ...fields })}`, { signal }) : similar());
      const { matches } = answer.garments?.[0] ?? answer;
      const nothing = `Nothing ${words ? "found" : "similar"}${this.filters.count ? " with these filters" : ""}.`;
      if (!signal.aborted) this.#list(matches, matches.length ? "" : nothing);
    } catch (error) {
      if (!signal.aborted) this.#list([], sentence(error.message));
    }
  }

  #list(matches, note) {
    if ($("matches").contains(document.activeElement)) $("products-note").focus();
    $("matches").replaceChildren(...matches.map((match) => card(match, (id) => this.filters.exclude(id))));
    $("products-note").textContent = note;
  }
}
