// The list of a photo's garments, with which one is picked, renamed, merged or discarded.

import { $, element, setChoices } from "../common/dom.js";
import { shortcut } from "../common/shortcuts.js";
import { colourOf } from "./overlay.js";

/** A garment's class, with its wearer or its number where the class alone would not say which. */
function nameOf(garment, garments) {
  const several = new Set(garments.map(({ person }) => person ?? 0)).size > 1;
  const name = ({ label, person }) => (several && person !== null ? `${label}, person ${person + 1}` : label);
  const namesakes = garments.filter((other) => name(other) === name(garment));
  return namesakes.length > 1 ? `${name(garment)} (${namesakes.indexOf(garment) + 1})` : name(garment);
}

export class Garments {
  #draft = null;

  /** submit: takes an edit of the API. */
  constructor(submit) {
    const edit = (action, fields) => this.#draft?.garment && submit({ action, garment: this.#draft.picked, ...fields });
    $("rename").onclick = () => edit("rename", { label: $("label").value });
    $("merge").onclick = () => edit("merge", { other: Number($("other").value) });
    $("discard").onclick = () => edit("discard");
    shortcut(["G"], "Pick the next garment", () => this.#pickNext());
    shortcut(["Delete"], "Discard the picked garment", () => edit("discard"));
  }

  show(draft) {
    const { garments = [], classes = [] } = draft?.record ?? {};
    const picked = draft?.garment;
    this.#draft = draft;
    const buttons = garments.map((garment) => {
      const properties = { title: `${Math.round(100 * garment.score)}% sure`, "aria-pressed": garment === picked };
      const button = element(
        "button",
        { ...properties, onclick: () => draft.pick(garment.id) },
        nameOf(garment, garments),
      );
      button.style.setProperty("--colour", colourOf(garment));
      return button;
    });
    const focused = $("garments").contains(document.activeElement);
    $("garments").replaceChildren(...buttons);
    if (focused) buttons[garments.indexOf(picked)]?.focus();
    $("none").hidden = !draft?.record || garments.length > 0;
    $("garment-actions").hidden = !picked;
    $("attributes").textContent = Object.entries(picked?.attributes ?? {})
      .map(([name, value]) => (name === "sleeves" && !value.endsWith("less") ? `${value} sleeves` : value))
      .join(", ");
    $("merging").hidden = garments.length < 2;
    if (!draft?.record) return;
    setChoices($("new-label"), classes, $("new-label").value || "dress");
    setChoices($("label"), classes, picked?.label);
    setChoices(
      $("other"),
      garments.filter((other) => other !== picked).map((other) => [other.id, nameOf(other, garments)]),
    );
  }

  #pickNext() {
    const garments = this.#draft?.record?.garments ?? [];
    if (garments.length) this.#draft.pick(garments[(garments.indexOf(this.#draft.garment) + 1) % garments.length].id);
  }
}
