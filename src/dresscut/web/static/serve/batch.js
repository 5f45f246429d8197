// The page's photos, which are cut one after another in the background. Fires "change", with a photo as its detail.

import { Photo } from "./photo.js";
import * as storage from "./storage.js";

const PAUSE = 400; // milliseconds without an edit before the list's picture is made again

let made = 0;
const newKey = () => [Date.now(), String(made++).padStart(6, "0"), Math.random().toString(36).slice(2)].join("-");

export class Batch extends EventTarget {
  /** In the order in which they came, failed ones too. */
  all = [];
  current = null;
  /** The photo that is being cut for the first time. */
  cutting = null;
  #content = "garment";
  #taken = new WeakSet();
  #running = false;
  #timer = 0;
  #tabs = new BroadcastChannel("dresscut");

  constructor() {
    super();
    this.#tabs.onmessage = ({ data }) => this.#follow(data);
  }

  get photos() {
    return this.all.filter((photo) => !photo.error);
  }

  /** Brings back what the last visit left. */
  async restore() {
    const stored = await storage.readAll("photos").catch(() => []);
    const photos = stored.map((fields) => new Photo(fields));
    await Promise.all(photos.map((photo) => photo.recall()));
    for (const photo of photos) this.#taken.add(this.#adopt(photo));
    this.select(this.photos.find(({ key }) => key === sessionStorage.getItem("current")) ?? this.photos[0]);
  }

  /** check: throws if a file is not worth sending. */
  async add(files, expect, check) {
    const names = new Set(files.map(({ name }) => name));
    this.close(this.all.filter(({ error, name }) => error && names.has(name)));
    const photos = files.map(({ name }) => this.#adopt(new Photo({ key: newKey(), name, expect })));
    this.#changed();
    let shown = false;
    for (const [n, photo] of photos.entries()) {
      try {
        check(files[n]);
        await photo.take(files[n]);
        this.#taken.add(photo);
        if (!shown && !photo.closed) this.select(photo);
        shown = true;
        this.#run();
      } catch (error) {
        this.#fail(photo, error, false);
      }
    }
  }

  /** A photo whose file has yet to be read cannot be chosen. */
  select(photo = null) {
    if (photo && !this.#taken.has(photo)) return;
    if (photo !== this.current) this.current?.draft.rest();
    this.current = photo;
    if (photo) sessionStorage.setItem("current", photo.key);
    this.#changed();
    this.#run();
  }

  /** Whether a photo's file has been read. */
  ready(photo) {
    return this.#taken.has(photo);
  }

  neighbour(step) {
    const photos = this.photos.filter((photo) => this.ready(photo));
    return photos[photos.indexOf(this.current) + step];
  }

  setContent(content) {
    this.#content = content;
    this.#run();
  }

  /** Photos with edits stay as they are, since those would be lost. */
  setExpected(expect) {
    for (const photo of this.all.filter((one) => one.expect !== expect && !one.draft.edits.length))
      photo.setExpected(expect);
    this.select(this.current);
  }

  retry() {
    for (const photo of this.all.filter(({ error }) => error?.passing)) photo.error = null;
    this.select(this.current ?? this.photos[0]);
  }

  close(photos, forGood = true) {
    const closing = new Set(photos);
    this.#leave(closing);
    for (const photo of closing)
      photo.close(forGood)?.then(() => this.#tabs.postMessage({ key: photo.key, closed: true }));
    this.all = this.all.filter((photo) => !closing.has(photo));
    this.#changed();
  }

  #adopt(photo) {
    photo.addEventListener("stored", () => this.#tabs.postMessage({ key: photo.key }));
    photo.addEventListener("change", () => {
      this.#changed(photo);
      clearTimeout(this.#timer);
      this.#timer = setTimeout(() => this.#run(), PAUSE);
    });
    this.all.push(photo);
    return photo;
  }

  // Another tab has edited or closed a photo. Following it keeps this one from writing older edits over the new.
  async #follow({ key, closed }) {
    const photo = this.all.find((one) => one.key === key);
    if (!photo) return;
    if (closed) return this.close([photo], false);
    await photo.recall();
    this.#changed();
  }

  #leave(leaving) {
    if (!leaving.has(this.current)) return;
    const at = this.all.indexOf(this.current);
    const stays = (photo) => !leaving.has(photo) && !photo.error && this.ready(photo);
    this.current = this.all.slice(at).find(stays) ?? this.all.findLast(stays) ?? null;
  }

  #fail(photo, error, passing) {
    photo.error = { message: error.message, passing };
    if (!passing) photo.close(true);
    this.#leave(new Set([photo]));
    this.#changed();
  }

  #next(skipped) {
    const stale = (photo) =>
      photo && !photo.error && !skipped.has(photo) && this.ready(photo) && !photo.hasSummary(this.#content);
    return [this.current, this.neighbour(1)].find(stale) ?? this.all.find(stale);
  }

  async #run() {
    if (this.#running) return;
    this.#running = true;
    const skipped = new Set();
    for (let photo = this.#next(skipped); photo; photo = this.#next(skipped)) {
      this.cutting = photo;
      this.#changed(photo);
      try {
        await photo.summarise(this.#content);
      } catch (error) {
        // One that has been cut before stays in the list, and the editor says what is wrong when it is opened.
        if (photo.summary || photo.draft.record || photo.draft.edits.length) skipped.add(photo);
        else this.#fail(photo, error, ![413, 422].includes(error.status));
      }
    }
    this.cutting = null;
    this.#running = false;
    this.#changed();
  }

  #changed(photo = null) {
    this.dispatchEvent(new CustomEvent("change", { detail: photo }));
  }
}
