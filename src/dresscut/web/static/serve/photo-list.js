// The list of photos, and above it the files that failed, each with its cause.

import { $, arrange, counted, element } from "../common/dom.js";
import { sentence } from "../common/status.js";

export class PhotoList {
  #batch;
  #rows = new Map();
  #failures = new WeakMap();
  #shown = null;

  constructor(batch) {
    this.#batch = batch;
    $("dismiss-all").onclick = () => batch.close(batch.all.filter(({ error }) => error));
    batch.addEventListener("change", ({ detail }) => (this.#rows.has(detail) ? this.#row(detail) : this.#showAll()));
    batch.addEventListener("change", () => this.#showCount());
  }

  #showAll() {
    const { all, photos, current } = this.#batch;
    const failed = all.filter(({ error }) => error);
    const listed = new Set(photos);
    for (const [photo, { image }] of [...this.#rows].filter(([one]) => !listed.has(one))) {
      URL.revokeObjectURL(image.src);
      this.#rows.delete(photo);
    }
    arrange(
      $("photos"),
      photos.map((photo) => this.#row(photo)),
    );
    arrange(
      $("errors"),
      failed.map((photo) => this.#failure(photo)),
    );
    $("batch").hidden = !all.length;
    $("failures").hidden = !failed.length;
    $("photos-head").hidden = !photos.length;
    $("failure-count").textContent = `${failed.length} failed`;
    if (current !== this.#shown) this.#rows.get(current)?.item.scrollIntoView({ block: "nearest", inline: "nearest" });
    this.#shown = current;
  }

  #showCount() {
    const { photos } = this.#batch;
    const cut = photos.filter(({ summary }) => summary).length;
    $("photo-count").textContent = cut < photos.length ? `${cut} of ${photos.length} cut` : counted(cut, "photo");
  }

  #row(photo) {
    if (!this.#rows.has(photo)) {
      const [image, blank] = [element("img", { alt: "", loading: "lazy" }), element("span", { className: "blank" })];
      const [name, note] = [
        element("span", { className: "name" }, photo.name),
        element("span", { className: "quiet" }),
      ];
      const button = element(
        "button",
        { title: photo.name, onclick: () => this.#batch.select(photo) },
        image,
        blank,
        name,
        note,
      );
      this.#rows.set(photo, { item: element("li", {}, button), button, image, blank, note });
    }
    const row = this.#rows.get(photo);
    const { picture, caption } = photo.summary ?? {};
    if (picture !== row.picture) {
      URL.revokeObjectURL(row.image.src);
      Object.assign(row, { picture }).image.src = URL.createObjectURL(picture);
    }
    row.image.hidden = !picture;
    row.blank.hidden = Boolean(picture);
    row.button.setAttribute("aria-current", photo === this.#batch.current);
    const state = photo.delivered ? ", downloaded" : photo.mended ? ", mended" : "";
    const waiting = photo === this.#batch.cutting ? "Cutting\u2026" : "Waiting";
    row.note.textContent = picture ? (caption || "No garment found") + state : waiting;
    return row.item;
  }

  #failure(photo) {
    if (!this.#failures.has(photo.error)) {
      const cause = sentence(photo.error.message.replace(`cannot read ${photo.name}: `, ""));
      const retry = element(
        "button",
        { hidden: !photo.error.passing, onclick: () => this.#batch.retry() },
        "Try again",
      );
      const dismiss = element(
        "button",
        { "aria-label": `Dismiss ${photo.name}`, onclick: () => this.#batch.close([photo]) },
        "\u00d7",
      );
      const head = element("div", { className: "row spread" }, element("b", {}, photo.name), dismiss);
      this.#failures.set(photo.error, element("li", {}, head, element("span", {}, cause), retry));
    }
    return this.#failures.get(photo.error);
  }
}
