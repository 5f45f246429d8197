// What the service offers, asked again whenever it has been away. Fires "health" and "options".

import { call } from "../common/http.js";
import { fail, say, working } from "../common/status.js";

const INTERVAL = 3000;

export class Service extends EventTarget {
  /** The answers of /api/health and /api/options, or null. */
  health = null;
  options = null;
  #away = false;

  async watch() {
    const before = this.health;
    if (!document.hidden || !before) this.health = await call("health", { seconds: 10, tries: 1 }).catch(() => null);
    if (this.health && !before) {
      if (this.#away) say("The service is back.");
      this.loadOptions();
    } else if (!this.health && !this.#away) fail(new Error("the service cannot be reached"));
    this.#away = !this.health;
    this.dispatchEvent(new Event("health"));
    setTimeout(() => this.watch(), INTERVAL);
  }

  async loadOptions() {
    try {
      this.options = await working("Connecting", call("options"));
      this.dispatchEvent(new Event("options"));
    } catch (error) {
      fail(error, () => this.loadOptions());
    }
  }
}
