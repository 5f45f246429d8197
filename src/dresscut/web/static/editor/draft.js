// One photo with its edits, as the service keeps it under /api/results. Fires "change" whenever what it shows changes.

import { call, query } from "../common/http.js";

const REOPENINGS = 3;

export class Draft extends EventTarget {
  /** The service's record after `edits`, or null until `load` has run. */
  record = null;
  edits = [];
  undone = [];
  /** The id of the garment that the tools work on. */
  picked = null;
  /** Counts the records, so that a picture made of an earlier one can be told. */
  revision = 0;
  #open;
  #prefer;
  #id = null;
  #basis = null;
  #opening = null;
  #queue = Promise.resolve();
  #preview = null;

  /** open: asks the service to keep the photo, and resolves to its record. prefer: the class to pick at first. */
  constructor(open, prefer = null) {
    super();
    this.#open = open;
    this.#prefer = prefer;
  }

  /** Plain data from which `restore` brings the edits back. */
  get state() {
    return { edits: this.edits, undone: this.undone, picked: this.picked, basis: this.#basis };
  }

  get garment() {
    return this.record?.garments.find(({ id }) => id === this.picked);
  }

  /**
   * The fields that ask for a cut-out of the picked "garment", of all "garments" or of the "person"; null if none.
   * "expected" is the picked garment too, but with its belt if it has the class that the photo is known to show.
   */
  selection(content) {
    const { garment } = this;
    if (!garment) return null;
    if (content === "person") return { listing: true, person: garment.person };
    if (content === "expected" && garment.label === this.#prefer) return { item: ["expected"] };
    return content === "garments" ? { item: ["garments"] } : { garment: garment.id };
  }

  restore({ edits, undone, picked, basis }) {
    Object.assign(this, { edits, undone, picked, record: null });
    this.#basis = basis;
  }

  /** Resolves once there is a record and every edit asked for so far has been answered. */
  load() {
    return this.#inTurn(() => {});
  }

  pick(id) {
    this.picked = id;
    this.dispatchEvent(new Event("change"));
  }

  /** Resolves to whether the edit changed anything. One that did not is not kept. listing: one is shown. */
  apply(wanted, listing = false) {
    return this.#inTurn(async () => {
      const edit = listing && this.record.tidies && !this.edits.length ? { ...wanted, tidy: true } : wanted;
      const record = await this.#recordAfter([...this.edits, edit]);
      if (record.changed) this.#adopt(record, [...this.edits, edit], [], record.edited);
      else this.pick(record.edited);
      return record.changed;
    });
  }

  /** Resolves to the edit that was undone, if there was one. */
  undo() {
    return this.#inTurn(async () => {
      const [edit, edits] = [this.edits.at(-1), this.edits.slice(0, -1)];
      if (edit) this.#adopt(await this.#recordAfter(edits), edits, [...this.undone, edit], edit.garment);
      return edit;
    });
  }

  redo() {
    return this.#inTurn(async () => {
      const edit = this.undone.at(-1);
      if (!edit) return edit;
      const record = await this.#recordAfter([...this.edits, edit]);
      this.#adopt(record, [...this.edits, edit], this.undone.slice(0, -1), record.edited);
      return edit;
    });
  }

  /** A Blob of the photo: of `view`, which is { box, longest }, or else of the whole at a size for a screen. */
  async photo(view = null, signal = null) {
    if (view) return this.request(`/photo?${query(view)}`, { signal });
    this.#preview ??= await this.request("/photo", { signal });
    return this.#preview;
  }

  /** A Blob of a cut-out with the present edits. `fields` are those of the endpoint. */
  cutout(fields, signal = null) {
    return this.request("/cutout", { body: { edits: this.edits, ...fields }, signal, seconds: 60 });
  }

  /** Calls api/results/ID + path, and opens the photo again if the service has forgotten it. */
  async request(path, options) {
    for (let openings = 0; ; openings++) {
      if (!this.#id) await this.#reopen();
      const id = this.#id;
      try {
        return await call(`results/${id}${path}`, options);
      } catch (error) {
        if (error.status !== 404 || !error.message.includes("expired") || openings === REOPENINGS) throw error;
        if (this.#id === id) this.#id = null;
      }
    }
  }

  /** Lets go of the preview, which is fetched again when it is needed. */
  rest() {
    this.#preview = null;
  }

  /** Frees the service's memory. If that fails, the photo expires there anyway. */
  close() {
    if (this.#id) call(`results/${this.#id}`, { method: "DELETE", tries: 1 }).catch(() => {});
  }

  #inTurn(step) {
    const outcome = this.#queue.then(async () => {
      if (!this.#id && !this.record) await this.#reopen();
      if (!this.record) this.#adopt(await this.#recordAfter(this.edits), this.edits, this.undone);
      return step();
    });
    this.#queue = outcome.catch(() => {});
    return outcome;
  }

  #recordAfter(edits) {
    return this.request("", { body: { edits, masks: false } });
  }

  #adopt(record, edits, undone, picked = this.picked) {
    const { garments } = record;
    const garment = [picked, this.picked].map((wanted) => garments.find(({ id }) => id === wanted)).find(Boolean);
    Object.assign(this, { record, edits, undone, revision: this.revision + 1 });
    this.pick((garment ?? garments.find(({ label }) => label === this.#prefer) ?? garments[0])?.id ?? null);
  }

  #reopen() {
    this.#opening ??= this.#open()
      .then((record) => this.#opened(record))
      .finally(() => {
        this.#opening = null;
      });
    return this.#opening;
  }

  // Edits name garments by id, so they hold only while the service finds the same garments in the photo.
  #opened(record) {
    const basis = record.garments
      .map(({ id, label }) => `${id} ${label}`)
      .toSorted()
      .join();
    const stale = this.edits.length > 0 && basis !== this.#basis;
    this.#id = record.id;
    this.#basis = basis;
    if (stale) {
      this.#adopt(record, [], [...this.undone, ...this.edits.toReversed()]);
      const message =
        "the service now finds other garments in this photo, so its edits are undone; Redo tries them again";
      throw new Error(message);
    }
    if (!this.record && !this.edits.length) this.#adopt(record, [], this.undone);
  }
}
