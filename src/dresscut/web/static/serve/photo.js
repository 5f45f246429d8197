// One of the page's photos: its file, its draft, and its place in this browser's storage. Fires "change" and "stored".

import { call } from "../common/http.js";
import { Draft } from "../editor/draft.js";
import * as storage from "./storage.js";

const THUMBNAIL = { crop: true, longest: 160 };

export class Photo extends EventTarget {
  /** Why it cannot be cut, or null. */
  error = null;
  /** What the list shows without the service: { picture, caption, of }, where `of` says what they were made of. */
  summary = null;
  /** The edits as they were when it was last downloaded. */
  downloaded = null;
  closed = false;
  #file = null; // held here only until storage has it
  #storedState = null;
  #saved = new Set(); // the shelves that are up to date

  constructor({ key, name, expect, summary = null, downloaded = null }) {
    super();
    Object.assign(this, { key, name, summary, downloaded });
    this.setExpected(expect);
  }

  /** Whether it has edits that are in no download. */
  get mended() {
    return this.draft.edits.length > 0 && this.downloaded !== this.#fingerprint;
  }

  get delivered() {
    return this.downloaded === this.#fingerprint;
  }

  /** Whether a reload would bring it back as it is. */
  get safe() {
    return !this.#file && this.#saved.has("edits");
  }

  get #fingerprint() {
    return `${this.expect} ${JSON.stringify(this.draft.edits)}`;
  }

  /** Starts afresh, with a class that the photo is known to show or with none. */
  setExpected(expect) {
    this.draft?.close();
    const draft = new Draft(() => this.#upload(expect), expect);
    Object.assign(this, { expect, draft });
    draft.addEventListener("change", () => draft === this.draft && this.#keepEdits());
  }

  /** Copies the bytes, since the browser can no longer read a file that has been moved or changed. */
  async take(file) {
    try {
      this.#file = new Blob([await file.arrayBuffer()], { type: file.type });
    } catch {
      throw new Error("the file cannot be read; it may have been moved, or be a folder");
    }
    if (await this.#write("files", this.#file)) this.#file = null;
    await this.#keep();
  }

  /** Takes over the edits that storage has. */
  async recall() {
    const stored = await storage.read("edits", this.key);
    if (!stored) return;
    if (stored.expect !== this.expect) this.setExpected(stored.expect);
    this.draft.restore(stored.state);
    this.#storedState = JSON.stringify(stored);
    this.#saved.add("edits");
  }

  hasSummary(content) {
    return this.summary?.of === this.#summaryOf(content);
  }

  async summarise(content) {
    const { draft } = this;
    await draft.load();
    const [of, selection] = [this.#summaryOf(content), draft.selection(content)];
    const caption = selection?.garment
      ? draft.garment.label
      : [...new Set(draft.record.garments.map(({ label }) => label))].join(", ");
    const picture = await (selection
      ? draft.cutout({ ...selection, ...THUMBNAIL })
      : draft.photo({ longest: THUMBNAIL.longest }));
    this.summary = { picture, caption, of };
    await this.#keep();
  }

  noteDownload() {
    this.downloaded = this.#fingerprint;
    this.#keep();
  }

  /** With `forGood`, it leaves storage too. */
  close(forGood) {
    this.closed = true;
    this.draft.close();
    if (forGood) return storage.remove(this.key).catch(() => {});
  }

  #summaryOf(content) {
    return `${content === "each" ? "garment" : content} ${this.draft.picked} ${this.#fingerprint}`;
  }

  async #upload(expect) {
    const file = this.#file ?? (await storage.read("files", this.key));
    if (!file) throw new Error("the browser no longer has this photo; add it again");
    const form = new FormData();
    form.append("file", file, this.name);
    for (const field of Object.entries({ keep: true, masks: false, expect: expect ?? "" })) form.append(...field);
    return call("segment", { body: form, seconds: 45 + Math.min(120, Math.round(file.size / 200_000)) });
  }

  #keep() {
    const { key, name, expect, summary, downloaded } = this;
    this.dispatchEvent(new Event("change"));
    return this.#write("photos", { key, name, expect, summary, downloaded });
  }

  async #keepEdits() {
    const stored = { expect: this.expect, state: this.draft.state };
    const text = JSON.stringify(stored);
    this.dispatchEvent(new Event("change"));
    if (text === this.#storedState) return;
    this.#storedState = text;
    if (await this.#write("edits", stored)) this.dispatchEvent(new Event("stored"));
  }

  // Storage may be full or switched off. The photo is then not `safe`, and the page asks before it is left.
  async #write(shelf, value) {
    this.#saved.delete(shelf);
    if (this.closed) return false;
    try {
      await storage.write(shelf, this.key, value);
    } catch {
      return false;
    }
    this.#saved.add(shelf);
    return true;
  }
}
