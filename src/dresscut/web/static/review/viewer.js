// A photo beside its files as they will be published.

import { $, element } from "../common/dom.js";
import { call } from "../common/http.js";
import { sentence, working } from "../common/status.js";

const KEPT = 6; // records whose pictures are held
const MOST_PICTURES = 16;

const message = (text) => element("p", {}, sentence(text));

/** Resolves to a decoded picture, or to the reason why there is none. */
async function picture(path, alt) {
  try {
    const image = element("img", { alt, title: alt, src: URL.createObjectURL(await call(path, { seconds: 60 })) });
    await image.decode().finally(() => URL.revokeObjectURL(image.src));
    image.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
    return image;
  } catch (error) {
    return message(error.message);
  }
}

async function resultsOf({ key, status, pictures }) {
  if (status !== "ok") return [message(status === "failed" ? "there is no result" : "nothing was found to cut out")];
  const names = pictures.length ? pictures.slice(0, MOST_PICTURES) : ["The masks"];
  if (names.length === 1) return [await picture(`review/${key}/pictures/0`, names[0])];
  // Side by side, whole pictures would be too small to judge.
  return Promise.all(names.map((name, n) => picture(`review/${key}/pictures/${n}?longest=1000&close=true`, name)));
}

function fill(id, nodes) {
  const holder = $(id).querySelector(".pictures");
  const caption = ({ alt }) => (alt && nodes.length > 1 ? [element("span", {}, alt.split("/").at(-1))] : []);
  holder.style.setProperty("--columns", Math.ceil(Math.sqrt(nodes.length)) || 1);
  holder.replaceChildren(...nodes.map((node) => element("div", {}, node, ...caption(node))));
}

export class Viewer {
  #held = new Map();
  #wanted = null;

  /** Fetches a record's pictures before they are asked for. Resolves when they are here. */
  prepare(record) {
    const name = this.#name(record);
    const parts = this.#held.get(name) ?? {
      before: picture(`review/${record.key}/photo`, "The photo").then((node) => [node]),
      after: resultsOf(record),
    };
    this.#held.delete(name);
    this.#held.set(name, parts);
    for (const old of [...this.#held.keys()].slice(0, -KEPT)) this.#held.delete(old);
    return Promise.all(Object.values(parts));
  }

  show(record) {
    const name = record && this.#name(record);
    if (name === this.#wanted) return;
    // What could not be fetched is tried again at the next visit.
    if ($("viewer").querySelector(".pictures p")) this.#held.delete(this.#wanted);
    this.#wanted = name;
    for (const id of ["before", "after"]) fill(id, []);
    if (!record) return;
    working("Loading the pictures", this.prepare(record));
    for (const [id, nodes] of Object.entries(this.#held.get(name))) {
      nodes.then((ready) => name === this.#wanted && fill(id, ready));
    }
  }

  #name({ key, stamp, status }) {
    return `${key} ${stamp} ${status}`;
  }
}
