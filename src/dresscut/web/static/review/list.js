// The list of results. A row's picture is fetched when the row comes into view.

import { $, arrange, element } from "../common/dom.js";
import { call } from "../common/http.js";
import { fail } from "../common/status.js";
import { nameOf, STATES } from "./words.js";

const SIDE = 120;

export class List {
  #results;
  #rows = new Map();
  #visible = new Set();
  #shown = null;
  #fetching = false;
  #observer = new IntersectionObserver((entries) => this.#seen(entries), { root: $("photos"), rootMargin: "200px" });

  constructor(results) {
    this.#results = results;
    results.addEventListener("change", () => this.#show());
  }

  #show() {
    const { records, current } = this.#results;
    const listed = new Set(records);
    for (const [record, { item, image }] of [...this.#rows].filter(([one]) => !listed.has(one))) {
      URL.revokeObjectURL(image.src);
      this.#observer.unobserve(item);
      this.#visible.delete(item);
      this.#rows.delete(record);
    }
    arrange(
      $("photos"),
      records.map((record) => this.#row(record)),
    );
    const row = current === this.#shown ? null : this.#rows.get(current);
    row?.item.scrollIntoView({ block: "nearest", inline: "nearest" });
    if ($("photos").contains(document.activeElement)) row?.button.focus(); // or two rows would look chosen
    this.#shown = current;
    this.#fetchPictures();
  }

  #row(record) {
    if (!this.#rows.has(record)) {
      const [image, blank] = [element("img", { alt: "", hidden: true }), element("span", { className: "blank" })];
      const [name, note] = ["name", "quiet"].map((className) => element("span", { className }));
      const properties = { title: record.photo, onclick: () => this.#results.select(record) };
      const button = element("button", properties, image, blank, name, note);
      name.textContent = nameOf(record);
      this.#rows.set(record, { item: element("li", {}, button), button, image, blank, note });
      this.#observer.observe(this.#rows.get(record).item);
    }
    const row = this.#rows.get(record);
    const current = record === this.#results.current;
    const text = record.state === "flagged" ? record.reasons.join(", ") : STATES[record.state];
    if (row.drawn !== `${current} ${text}`) {
      row.drawn = `${current} ${text}`;
      row.button.setAttribute("aria-current", current);
      row.button.tabIndex = current ? 0 : -1;
      row.note.dataset.state = record.state;
      row.note.textContent = text;
    }
    return row.item;
  }

  #seen(entries) {
    for (const { target, isIntersecting } of entries) this.#visible[isIntersecting ? "add" : "delete"](target);
    if (this.#visible.has($("photos").lastElementChild)) this.#results.more().catch(fail);
    this.#fetchPictures();
  }

  // One at a time, so that the photo in hand never waits for them.
  async #fetchPictures() {
    if (this.#fetching) return;
    const lags = ([record, row]) => this.#visible.has(row.item) && row.stamp !== record.stamp;
    const [record, row] = [...this.#rows].find(lags) ?? [];
    if (!record) return;
    this.#fetching = true;
    row.stamp = record.stamp;
    const path = `review/${record.key}/pictures/0?longest=${SIDE}&close=true`;
    const picture = record.status === "failed" ? null : await call(path).catch(() => null);
    URL.revokeObjectURL(row.image.src);
    if (picture) row.image.src = URL.createObjectURL(picture);
    row.image.hidden = !picture;
    row.blank.hidden = Boolean(picture);
    this.#fetching = false;
    this.#fetchPictures();
  }
}
