// The line at the foot of the page: what is under way, and how the last action ended.

import { element } from "./dom.js";

const PATIENCE = 8000;

const busy = element("span", { id: "busy" });
const message = element("span", { id: "status", role: "status" });
const failure = element("span", { id: "failure", role: "alert" });
const action = element("button", { hidden: true });
const footer = document.body.appendChild(element("footer", {}, message, failure, action, busy));
// Where it lies over the page, buttons keep clear of it.
new ResizeObserver(() => document.body.style.setProperty("--footer", `${footer.offsetHeight}px`)).observe(footer);

const tasks = new Set();

function showTasks() {
  const task = [...tasks].find(({ slow }) => slow) ?? [...tasks].at(-1);
  busy.textContent = task ? `${task.label}\u2026${task.slow ? " The service is slow to answer." : ""}` : "";
}

/** Shows the label for as long as the promise is pending, and passes its outcome on. */
export async function working(label, promise) {
  const task = { label, slow: false };
  const timer = setTimeout(() => {
    task.slow = true;
    showTasks();
  }, PATIENCE);
  tasks.add(task);
  showTasks();
  try {
    return await promise;
  } finally {
    clearTimeout(timer);
    tasks.delete(task);
    showTasks();
  }
}

/** Replaces what the line says. `offer` is a button to go with it: { label, run }. */
export function say(text = "", offer = null) {
  message.textContent = text;
  failure.textContent = "";
  action.hidden = !offer;
  action.textContent = offer?.label ?? "";
  action.onclick = () => {
    say();
    offer.run();
  };
}

/** Reports an error, with a button that calls `retry` unless the service has refused the request itself. */
export function fail(error, retry = null) {
  if (error.name === "AbortError") return;
  say("", retry && error.status !== 422 ? { label: "Try again", run: retry } : null);
  failure.textContent = sentence(error.message);
}

export function sentence(text) {
  return text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");
}
