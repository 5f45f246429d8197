// Keys that work anywhere on the page but in a field, and the list of them.

import { element } from "./dom.js";

const actions = new Map();
const list = element("dl", { className: "keys" });
const close = element("form", { method: "dialog", className: "row end" }, element("button", {}, "Close"));
const help = element("dialog", { id: "help", "aria-label": "Keys" }, element("h2", {}, "Keys"), list, close);
document.body.append(help);

/** `keys` are such as "B", "[" or "Ctrl+Shift+Z"; Ctrl is also a Mac's Command. Without `run`, they are only listed. */
export function shortcut(keys, description, run = null) {
  for (const key of run ? keys : []) actions.set(key.toLowerCase(), run);
  list.append(
    element(
      "div",
      {},
      element("dt", {}, ...keys.map((key) => element("kbd", {}, key))),
      element("dd", {}, description),
    ),
  );
}

export const showShortcuts = () => help.showModal();

addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  const typing = event.target.matches?.(
    "textarea, input:not([type=radio], [type=checkbox], [type=range], [type=color])",
  );
  const choosing = event.target.matches?.("select") && !command;
  if (typing || choosing || event.defaultPrevented || document.querySelector("dialog[open]")) return;
  const run = actions.get(
    `${command ? "ctrl+" : ""}${command && event.shiftKey ? "shift+" : ""}${event.key}`.toLowerCase(),
  );
  if (!run || (event.altKey && /^\w/.test(event.key))) return;
  event.preventDefault();
  run(event);
});
