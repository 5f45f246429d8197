// The records that pass the filter, as far as they are loaded, and the one in hand. Fires "change".
// A record keeps its place when it is decided, so that the list never moves under a person.

import { call, query } from "../common/http.js";
import { fail, working } from "../common/status.js";

const PAGE = 40;
const AHEAD = 10; // so many records before the end, the next page is loaded
const [POLL, BUSY_POLL] = [5000, 600];

export const isDecided = ({ state }) => state !== "flagged" && state !== "unflagged";

export class Results extends EventTarget {
  records = [];
  current = null;
  /** The service's last answer on the whole folder, or null. */
  folder = null;
  total = 0;
  /** For each record that has a decision under way, the promise of the last one. */
  saving = new Map();
  #filter = {};
  #after = "";
  #loading = null;
  #timer = 0;
  #asked = 0;

  /** Starts the list again. */
  async load(filter = this.#filter) {
    this.#filter = filter;
    const page = await working("Loading the list", this.#ask({ ...filter, limit: PAGE }));
    if (filter !== this.#filter) return;
    Object.assign(this, { records: page.records, total: page.total });
    this.#after = page.next;
    this.select(this.records.find(({ key }) => key === this.current?.key) ?? this.records[0] ?? null);
  }

  /** Adds the next page, if there is one. */
  more() {
    this.#loading ??= this.#more().finally(() => {
      this.#loading = null;
    });
    return this.#loading;
  }

  select(record) {
    this.current = record;
    if (record && this.records.indexOf(record) >= this.records.length - AHEAD) this.more().catch(fail);
    this.#changed();
  }

  neighbour(step) {
    return this.current ? this.records[this.records.indexOf(this.current) + step] : undefined;
  }

  /** What to look at once a record is decided. The flagged ones end before the others begin. */
  following(record) {
    const index = this.records.indexOf(record);
    if (isDecided(record)) return this.records[index + 1] ?? record;
    const others = [...this.records.slice(index + 1), ...this.records.slice(0, Math.max(0, index))];
    return others.find((other) => other.state === record.state && !this.saving.has(other)) ?? null;
  }

  /**
   * Sends a decision after the record's earlier ones, and resolves to false if one of those has failed.
   * `request` is given the version that the person saw, or that their own earlier decision has made.
   */
  async save(record, request) {
    const [earlier, seen] = [this.saving.get(record), record.version];
    const outcome = (async () => {
      const version = earlier ? await earlier.catch(() => null) : seen;
      if (!version) return null;
      this.update(Object.assign(record, await request(version)));
      return record.version;
    })();
    this.saving.set(record, outcome);
    try {
      return Boolean(await outcome);
    } finally {
      if (this.saving.get(record) === outcome) this.saving.delete(record);
      this.poll();
    }
  }

  /** Takes over the service's newer fields of a record. */
  update(fields) {
    const record = this.records.find(({ key }) => key === fields.key);
    if (record) Object.assign(record, fields);
    this.#changed();
  }

  async refresh({ key }) {
    const before = JSON.stringify(this.records.find((record) => record.key === key));
    const fields = await call(`review/${key}`);
    if (before === JSON.stringify(this.records.find((record) => record.key === key))) this.update(fields);
  }

  /** Brings the counts up to date, with the records whose files were being written and the one in hand. */
  async poll() {
    try {
      await this.#ask({ limit: 0 });
      this.#changed();
      for (const record of this.records.filter((one) => one.waiting || one === this.current))
        await this.refresh(record);
    } catch {
      // A fault shows at the person's next action.
    }
  }

  async #more() {
    const [filter, after] = [this.#filter, this.#after];
    if (!after) return;
    const page = await this.#ask({ ...filter, after, limit: PAGE });
    if (filter !== this.#filter || after !== this.#after) return;
    const known = new Set(this.records.map(({ key }) => key));
    const added = page.records.filter(({ key }) => !known.has(key));
    this.records.push(...added);
    this.#after = page.next;
    this.#changed();
    if (!added.length) await this.#more();
  }

  async #ask(fields) {
    const turn = ++this.#asked;
    try {
      const answer = await call(`review?${query(fields)}`);
      if (turn === this.#asked || !this.folder) this.folder = answer;
      return answer;
    } finally {
      clearTimeout(this.#timer);
      if (this.folder) this.#timer = setTimeout(() => this.poll(), this.folder.writing ? BUSY_POLL : POLL);
    }
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }
}
