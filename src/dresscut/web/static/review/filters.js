// The controls that narrow the list, each choice with its count in the whole folder.

import { $, counted, setChoices } from "../common/dom.js";
import { shortcut } from "../common/shortcuts.js";
import { fail } from "../common/status.js";
import { STATES } from "./words.js";

const TYPING = 250; // milliseconds without a key before the list is loaded

export function followFilters(results) {
  const form = $("filters");
  const load = () => results.load(Object.fromEntries(new FormData(form))).catch((error) => fail(error, load));
  let timer = 0;
  form.oninput = ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(load, target.name === "product" ? TYPING : 0);
  };
  // The page's keys do not work in a field, so the focus leaves once a choice is made.
  let pointed = false;
  form.onpointerdown = () => {
    pointed = true;
  };
  form.onchange = ({ target }) => pointed && target.blur();
  form.onkeydown = (event) => {
    pointed = false;
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    event.target.blur();
  };
  const expand = (open) => $("show-filters").setAttribute("aria-expanded", open);
  $("show-filters").onclick = () => expand($("show-filters").getAttribute("aria-expanded") === "false");
  shortcut(["/"], "Go to the filters; Enter leaves them", () => {
    expand(true);
    form.elements.product.focus();
  });

  results.addEventListener("change", () => {
    const { states, reasons, classes } = results.folder;
    for (const [name, all, counts] of [
      ["state", "All results", states],
      ["reason", "Any reason", reasons],
      ["class", "Any class", classes],
    ]) {
      const select = form.elements[name];
      const pairs = Object.entries(select.value ? { ...counts, [select.value]: counts[select.value] ?? 0 } : counts);
      const text = (value) => (name === "state" ? STATES[value] : value);
      setChoices(select, [["", all], ...pairs.map(([value, count]) => [value, `${text(value)} (${count})`])]);
    }
    $("photo-count").textContent = counted(results.total, "photo");
  });
  return load;
}
