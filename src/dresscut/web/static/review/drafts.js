// The results that are open for mending. Edits that are not saved yet stay in this browser's storage.

import { call } from "../common/http.js";
import { Draft } from "../editor/draft.js";

const shelf = ({ key, digest }) => `edits ${key} ${digest}`;

/** The editor's content and look for the options that a record was cut with. */
export function outputOf({ options: { items, look } }) {
  const group = ["person", "garments", "expected"].find((name) => items.includes(name));
  const content = look.listing && !items.length ? "person" : (group ?? "garment");
  return [content, { ...look, canvas: look.canvas?.join("x") ?? null }];
}

export class Drafts extends EventTarget {
  #open = new Map();
  #states = new Map(); // the same as in storage, which may be full or switched off

  /** The draft of a record's present version, with the edits that were made on any version of it. */
  of(record) {
    const held = this.#open.get(record.key);
    if (held?.version === record.version) return held.draft;
    held?.draft.close();
    const prefer = record.options.expect ?? record.garments[0]?.label;
    const draft = new Draft(() => call(`review/${record.key}/open`, { method: "POST", seconds: 120 }), prefer);
    const [name, state] = [shelf(record), this.#read(shelf(record))];
    if (state) draft.restore(state);
    draft.addEventListener("change", () => {
      if (this.#open.get(record.key)?.draft !== draft || !(draft.edits.length || draft.undone.length)) return;
      this.#write(name, draft.state);
    });
    this.#open.set(record.key, { draft, version: record.version });
    return draft;
  }

  hasEdits(record) {
    return this.#read(shelf(record))?.edits.length > 0;
  }

  dropEdits(record) {
    this.#close(record.key);
    this.#write(shelf(record), null);
  }

  /** Frees the service's memory of all but these records. */
  keepOnly(records) {
    for (const key of this.#open.keys()) if (!records.some((record) => record?.key === key)) this.#close(key);
  }

  #close(key) {
    this.#open.get(key)?.draft.close();
    this.#open.delete(key);
  }

  #read(name) {
    try {
      return this.#states.has(name) ? this.#states.get(name) : JSON.parse(localStorage.getItem(name));
    } catch {
      return null;
    }
  }

  #write(name, state) {
    this.#states.set(name, state);
    try {
      if (state) localStorage.setItem(name, JSON.stringify(state));
      else localStorage.removeItem(name);
    } catch {
      // They then last as long as the page.
    }
    this.dispatchEvent(new Event("change"));
  }
}
