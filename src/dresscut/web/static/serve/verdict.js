// Why the picture in hand may need review, as `dresscut cut` would say.

import { $ } from "../common/dom.js";
import { reasonItems } from "../common/reasons.js";

const SETTLE = 500; // milliseconds without a change, by which time the service has mostly made the cut-out

export class Verdict {
  #asked = null;
  #draft = null;
  #timer = 0;

  show(draft, { content, look }) {
    const selection = draft?.selection(content);
    const body = selection ? { ...look, ...selection, edits: draft.edits } : null;
    const asked = JSON.stringify(body);
    if (draft === this.#draft && asked === this.#asked) return;
    if (draft !== this.#draft || !body) this.#list([], {}, body ? "Checking\u2026" : "Nothing to check");
    $("verdict").hidden = !draft;
    this.#draft = draft;
    this.#asked = asked;
    clearTimeout(this.#timer);
    if (body) this.#timer = setTimeout(() => this.#ask(draft, body, asked), SETTLE);
  }

  async #ask(draft, body, asked) {
    // A fault meets the picture too, and is reported there.
    const { review, texts } = await draft.request("/review", { body }).catch(() => ({}));
    if (draft !== this.#draft || asked !== this.#asked) return;
    this.#list(review ?? [], texts, review ? "Not flagged" : "Not checked");
  }

  #list(codes, texts, otherwise) {
    $("flags").textContent = codes.length ? `Needs review: ${codes.join(", ")}` : otherwise;
    $("reasons").replaceChildren(...reasonItems(codes, texts));
  }
}
