// The page of `dresscut review`: joins the list, the viewer and the editor, and sends a person's decisions.

import { ask } from "../common/dialogs.js";
import { $, element, setEnabled } from "../common/dom.js";
import { call } from "../common/http.js";
import { shortcut, showShortcuts } from "../common/shortcuts.js";
import { fail, say, working } from "../common/status.js";
import { Editor } from "../editor/editor.js";
import { showFolder, showRecord } from "./details.js";
import { Drafts, outputOf } from "./drafts.js";
import { followFilters } from "./filters.js";
import { List } from "./list.js";
import { isDecided, Results } from "./results.js";
import { Viewer } from "./viewer.js";
import { nameOf, STATES } from "./words.js";

const LINGER = 300; // milliseconds on a photo before the next is made ready, so that skimming starts no work

const [results, viewer, drafts] = [new Results(), new Viewer(), new Drafts()];
const history = []; // the records that were decided here, in order
let shown = null;
let draft = null;
let mending = false;
let refused = null; // the record whose decision last failed
let timer = 0;

for (const [id, keys, text, run] of [
  ["accept", ["Y"], "Accept, or save the mend", accept],
  ["reject", ["D"], "Reject", reject],
  ["mend", ["M"], "Mend, or go back to the files; a tool's key also starts mending", () => mend(!mending)],
  ["back", ["U"], "Take back the last verdict", () => takeBack(history.at(-1))],
]) {
  $(id).onclick = run;
  shortcut(keys, text, ({ repeat }) => repeat || run());
}
for (const [id, keys, text, step] of [
  ["next", ["J", "PageDown"], "Next photo", 1],
  ["previous", ["K", "PageUp"], "Previous photo", -1],
]) {
  $(id).onclick = () => move(step);
  shortcut(keys, text, $(id).onclick);
}
const load = followFilters(results);
const editor = new Editor($("editor"), $("found"), () => mend(true));
new List(results);
shortcut(["?"], "This list", showShortcuts);
$("keys").onclick = showShortcuts;
$("go-on").onclick = () => move(1);
$("reopen").onclick = () => takeBack(results.current);
$("revert").onclick = () => drop("the mend", (record) => send(record, post(record, "revert")));
$("drop-edits").onclick = () => drop("the unsaved edits", (record) => drafts.dropEdits(record));

const canMend = (record) => Boolean(record?.options) && record.status !== "failed";

function show() {
  const { current, folder } = results;
  const edited = Boolean(current) && drafts.hasEdits(current);
  if (current?.key !== shown?.key) {
    mending = edited;
    clearTimeout(timer);
    if (current) timer = setTimeout(prepare, LINGER, current);
  }
  shown = current;
  mending &&= canMend(current);
  const parts = { viewer: current && !mending, editor: mending, found: mending, done: !current, back: history.length };
  for (const [id, visible] of Object.entries({ ...parts, actions: current, details: current })) $(id).hidden = !visible;
  showFolder(results);
  if (current) showRecord(current, folder, edited);
  setEnabled($("accept"), current?.status !== "failed");
  $("mend-text").textContent = mending ? "Back" : "Mend";
  viewer.show(current);
  const before = draft;
  draft = mending ? drafts.of(current) : null;
  if (draft === before) return;
  editor.show(null);
  if (draft) editor.setOutput(...outputOf(current));
  editor.show(draft);
}

/** Makes ready what may be asked for next: the next photo's pictures, and both photos for the editor. */
async function prepare(record) {
  const next = results.following(record) ?? results.neighbour(1);
  drafts.keepOnly([record, next, ...results.saving.keys()]);
  await viewer.prepare(record);
  if (next && record.key === shown?.key) await viewer.prepare(next);
  for (const one of [record, next].filter(canMend)) {
    if (record.key !== shown?.key) return;
    const opened = drafts.of(one);
    if (opened.edits.length) continue; // whatever has become of them is said when they are shown
    await opened
      .load()
      .then(() => opened.photo())
      .catch(() => {}); // any fault shows when it is opened
  }
}

function move(step) {
  const { current, records } = results;
  const resumed = step > 0 ? (records.find((record) => !isDecided(record) && !results.saving.has(record)) ?? records[0]) : history.at(-1);
  const record = current ? results.neighbour(step) : records.find(({ key }) => key === resumed?.key);
  report(refused);
  if (record) results.select(record);
}

function mend(wanted) {
  const { current } = results;
  if (!current || wanted === mending) return;
  say();
  // The service says why not.
  if (!canMend(current)) return call(`review/${current.key}/open`, { method: "POST" }).then(() => results.poll(), fail);
  mending = wanted;
  show();
  // The editor says why a photo cannot be opened, and has nothing else to show.
  const opened = draft;
  opened?.load().catch(() => {
    if (draft !== opened || opened.record) return;
    mending = false;
    show();
  });
}

const post =
  ({ key }, path, fields = {}) =>
  (version) =>
    call(`review/${key}/${path}`, { body: { ...fields, version } });

function accept() {
  const record = results.current;
  if (!record) return;
  const plain = post(record, "verdict", { verdict: "accepted" });
  if (!canMend(record) || !(mending || drafts.hasEdits(record))) return conclude(record, plain);
  const edited = drafts.of(record);
  return conclude(record, async (version) => {
    await edited.load();
    if (!edited.edits.length) return plain(version);
    const saved = await edited.request("/save", { body: { edits: edited.edits }, seconds: 120 });
    mending &&= record !== results.current;
    drafts.dropEdits(record);
    return saved;
  });
}

function reject() {
  const record = results.current;
  if (record) conclude(record, post(record, "verdict", { verdict: "rejected" }));
}

/** Like `say`, but the message of a failed decision stays while other records are decided. */
function report(record, ...message) {
  if (refused && refused !== record) return;
  refused = null;
  say(...message);
}

function forget(record) {
  history.splice(0, history.length, ...history.filter(({ key }) => key !== record.key));
}

function returnTo(record) {
  results.select(results.records.find(({ key }) => key === record.key) ?? results.current);
}

async function takeBack(record) {
  if (!record) return;
  forget(record);
  returnTo(record);
  if (await send(record, post(record, "verdict", { verdict: null }))) report(record, `${nameOf(record)} has no verdict now.`);
  else if (isDecided(record)) history.push(record);
}

/** Goes on to the next photo that needs a verdict while this one is sent, so that each key falls on the photo shown. */
async function conclude(record, request) {
  const sent = send(record, request);
  const next = results.following(record);
  history.push(record);
  report(record);
  results.select(next);
  if (!(await sent)) {
    forget(record);
    if (results.current === next) returnTo(record);
  } else {
    const offer = { label: "Take back (U)", run: $("back").onclick };
    report(record, `${nameOf(record)}: ${STATES[record.state].toLowerCase()}.`, offer);
  }
}

/** Resolves to whether the decision is stored. */
async function send(record, request) {
  try {
    return await working("Saving", results.save(record, request));
  } catch (error) {
    if (error.status === 409) {
      await results.refresh(record).catch(() => {});
      const outcome = drafts.hasEdits(record) ? "Your edits now lie on top of that; check them" : "Look at it";
      error.message += `. ${outcome}, and decide again`;
    }
    refused = record;
    error.message = `not saved for ${nameOf(record)}: ${error.message}`;
    fail(error);
    return false;
  }
}

async function drop(what, run) {
  const record = results.current;
  const warning = element("p", {}, `${nameOf(record)} goes back to how it was before.`);
  if (await ask(`Drop ${what}?`, "Drop", warning)) await run(record);
}

results.addEventListener("change", show);
drafts.addEventListener("change", show);
addEventListener("beforeunload", (event) => results.saving.size && event.preventDefault());
await load();
document.body.dataset.ready = "";
