// The service's token, which the page asks for when it is refused.

import { ask } from "./dialogs.js";
import { element } from "./dom.js";

let asking = null;
let declined = false;

// After Cancel, requests that were waiting fail quietly, and the next thing that the person does asks again.
for (const type of ["click", "drop", "change", "paste"]) {
  addEventListener(
    type,
    () => {
      declined = false;
    },
    true,
  );
}

export const token = () => sessionStorage.getItem("token");

/** Resolves to whether there is now another token than the `refused` one to try. */
export async function renewToken(refused) {
  if (token() !== refused) return true;
  if (declined) return false;
  asking ??= askForToken(refused).finally(() => {
    asking = null;
  });
  return asking;
}

async function askForToken(refused) {
  const field = element("input", { type: "password", autocomplete: "off", pattern: " *[!-~]+ *", required: true });
  const wrong = element("p", { className: "error", role: "alert", hidden: !refused }, "That token is wrong.");
  const label = element("label", { className: "field" }, "Token", field);
  declined = !(await ask("This service needs a token", "Continue", wrong, label));
  if (declined) sessionStorage.removeItem("token");
  else sessionStorage.setItem("token", field.value.trim());
  return !declined;
}
