// The page of `dresscut serve`: joins the batch, the editor, the settings and the products.

import { ask } from "../common/dialogs.js";
import { $, counted, element } from "../common/dom.js";
import { shortcut, showShortcuts } from "../common/shortcuts.js";
import { say } from "../common/status.js";
import { Editor } from "../editor/editor.js";
import { Batch } from "./batch.js";
import { downloadAll, downloadOne } from "./downloads.js";
import { acceptFiles } from "./intake.js";
import { Output } from "./output.js";
import { PhotoList } from "./photo-list.js";
import { Products } from "./products.js";
import { Service } from "./service.js";
import { Verdict } from "./verdict.js";

const [service, batch, output, products] = [new Service(), new Batch(), new Output(), new Products()];
const editor = new Editor($("editor"), $("found"));
const verdict = new Verdict();
new PhotoList(batch);

let shown = null;

function showCurrent({ detail }) {
  const draft = batch.current?.draft ?? null;
  products.show(draft);
  verdict.show(draft, output);
  if (detail) return;
  $("welcome").hidden = Boolean(draft);
  for (const id of ["editor", "found", "finish", "download-all"]) $(id).hidden = !draft;
  if (draft === shown && draft?.record) return;
  if (draft !== shown && shown) say();
  shown = draft;
  editor.show(draft);
  const next = batch.neighbour(1)?.draft;
  if (next && next !== draft)
    next
      .load()
      .then(() => next.photo())
      .catch(() => {}); // any fault shows when it is opened
}

function checkFile({ size, type }) {
  const limit = service.options?.max_upload ?? Number.POSITIVE_INFINITY;
  if (/^(text|video|audio)\/|^application\/(pdf|zip|json|vnd)/.test(type)) throw new Error("this is not a photo");
  if (size > limit) throw new Error(`the file is too large: the limit is ${limit / 1e6} MB`);
}

async function close(photos) {
  const mended = photos.filter((photo) => photo.mended);
  const which = mended.length === 1 ? `${mended[0].name} has` : `${counted(mended.length, "photo")} have`;
  const warning = element("p", {}, `${which} edits that you have not downloaded.`);
  if (mended.length && !(await ask("Close and lose the edits?", "Close anyway", warning))) return;
  batch.close(photos);
  say();
  if (!batch.current) $("choose-first").focus();
}

batch.addEventListener("change", showCurrent);
service.addEventListener("health", () => products.setHealth(service.health));
service.addEventListener("options", () => {
  output.offer(service.options);
  products.filters.offer(service.options.filters);
  batch.retry();
});
let { expect } = output;
output.addEventListener("change", () => {
  editor.setOutput(output.content, output.look);
  verdict.show(shown, output);
  batch.setContent(output.content);
  if (expect !== output.expect) batch.setExpected(output.expect);
  ({ expect } = output);
});

$("download").onclick = () => batch.current && downloadOne(batch.current, output);
$("download-all").onclick = () => downloadAll(batch, output);
$("close").onclick = () => close([batch.current]);
$("close-all").onclick = () => close(batch.photos);
$("keys").onclick = showShortcuts;
shortcut(["J", "PageDown"], "Next photo", () => batch.select(batch.neighbour(1) ?? batch.current));
shortcut(["K", "PageUp"], "Previous photo", () => batch.select(batch.neighbour(-1) ?? batch.current));
shortcut(["D"], "Download what is shown", $("download").onclick);
shortcut(["?"], "This list", showShortcuts);
addEventListener(
  "beforeunload",
  (event) => batch.all.some((photo) => photo.mended && !photo.safe) && event.preventDefault(),
);

editor.setOutput(output.content, output.look);
batch.setContent(output.content);
const restored = batch.restore();
acceptFiles(async (files) => {
  await restored;
  say();
  if (!service.options) service.loadOptions();
  batch.add(files, output.expect, checkFile);
});
service.watch();
document.body.dataset.ready = "";
