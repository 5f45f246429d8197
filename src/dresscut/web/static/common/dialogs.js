// Questions that stop the page until they are answered.

import { element } from "./dom.js";

/** Resolves to whether the person chose the button named `accept`. Escape and Cancel give false. */
export function ask(title, accept, ...content) {
  const cancel = element("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const buttons = element(
    "div",
    { className: "row end" },
    cancel,
    element("button", { value: "yes", className: "primary" }, accept),
  );
  const form = element("form", { method: "dialog" }, element("h2", {}, title), ...content, buttons);
  const dialog = document.body.appendChild(element("dialog", { "aria-label": title }, form));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}
