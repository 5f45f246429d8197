// The words on the page: how much is left, and what there is to say of the photo in hand.

import { $, counted, element } from "../common/dom.js";
import { reasonItems } from "../common/reasons.js";
import { sentence } from "../common/status.js";
import { isDecided } from "./results.js";
import { nameOf, STATES } from "./words.js";

const lines = (texts) => texts.filter(Boolean).map((text) => element("li", {}, sentence(text)));

export function showFolder({ folder: { folder, states, notes }, records, saving }) {
  const decided = states.accepted + states.mended + states.rejected;
  $("folder").textContent = folder;
  document.title = `${states.flagged} left in ${folder}`;
  $("left").textContent = `${states.flagged} left`;
  $("progress").value = states.flagged ? decided / (decided + states.flagged) : 1;
  $("files").hidden = $("notice").hidden = !notes.length;
  $("notice").textContent = counted(notes.length, "note");
  $("notes").replaceChildren(...notes.map((note) => element("li", {}, note)));
  const end = states.flagged ? "That was the last of this list" : "Nothing is left to review";
  $("done-title").textContent = saving.size ? "Saving" : records.length ? end : "No photo matches";
  $("tally").textContent = Object.entries(STATES)
    .filter(([state]) => states[state])
    .map(([state, text]) => `${text}: ${states[state]}`)
    .join(" \u00b7 ");
  $("go-on").hidden = !records.length;
}

export function showRecord(record, { texts }, edited) {
  const products = record.ids ?? [record.id].filter(Boolean);
  const kept = Object.entries(record.kept ?? {}).map(
    ([name, spare]) => `the file ${name} was retouched, and stays${spare ? `; the new result is ${spare}` : ""}`,
  );
  $("name").textContent = nameOf(record);
  $("name").title = record.photo;
  $("about").textContent = [
    products.length && `Product ${products.join(", ")}`,
    [...new Set(record.garments.map(({ label }) => label))].join(", "),
    record.width && `${record.width} \u00d7 ${record.height}`,
  ]
    .filter(Boolean)
    .join(" \u00b7 ");
  $("state").textContent = STATES[record.state];
  $("state").dataset.state = record.state;
  $("reasons").replaceChildren(...reasonItems(record.reasons, texts));
  $("why").textContent = record.reasons.length ? `: ${record.reasons.join(", ")}` : "";
  $("remarks").replaceChildren(
    ...lines([
      edited && "it has edits that are not saved",
      record.waiting && "its files have yet to be rewritten",
      ...kept,
    ]),
  );
  $("reopen").hidden = !isDecided(record);
  $("revert").hidden = !record.mended;
  $("drop-edits").hidden = !edited;
  $("accept-text").textContent = edited ? "Save" : "Accept";
}
