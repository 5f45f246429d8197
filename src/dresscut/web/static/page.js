// The page's state, and what each action does to it.

import * as api from "./api.js";
import * as view from "./view.js";

const { $, element } = view;
const KEYS = " By keyboard: arrows move the ring (Shift for fine steps) and Enter clicks.";
const HINTS = {
  pick: "Click a garment to pick it.",
  add: "Click a part that is missing from the picked garment.",
  remove: "Click a part that is not the picked garment.",
  new: "Choose a class, then click a garment that was missed.",
};
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const photos = [];
const catalog = api.hasCatalog().catch(() => false);
const pointer = { x: 0.5, y: 0.5 };
let current = null;
let shown = 0; // counts the views asked for, so that a slow answer never replaces a later one
let edited = Promise.resolve();
let uploaded = Promise.resolve();

const tool = () => $("tools").querySelector(":checked").value;
const pickedGarment = (photo = current) => photo?.record.garments.find((garment) => garment.id === photo.picked);

function report(error) {
  $("status").textContent = "";
  $("errors").append(element("li", {}, error.message));
}

function setTool(name) {
  $("tools").querySelector(`[value=${name}]`).checked = true;
  $("stage").dataset.tool = name;
  $("hint").textContent = HINTS[name] + KEYS;
  $("new-label").hidden = name !== "new";
}

function show(photo) {
  current = photo;
  view.showPhotos(photos, photo, show);
  $("welcome").hidden = Boolean(photo);
  $("workspace").hidden = !photo;
  const ticket = ++shown;
  if (!photo) return;
  if (!pickedGarment()) photo.picked = photo.record.garments[0]?.id;
  const garment = pickedGarment();
  for (const input of $("tools").querySelectorAll("[value=add], [value=remove]")) input.disabled = !garment;
  setTool(garment || tool() === "new" ? tool() : "pick");
  $("undo").setAttribute("aria-disabled", !photo.edits.length);
  $("picked").hidden = !garment;
  view.showGarments(photo, pick);
  view.showStage(photo);
  view.place($("pointer"), { width: 1, height: 1 }, pointer.x, pointer.y);
  view.showClasses($("new-label"), photo.record.classes, $("new-label").value || "dress");
  if (garment) showGarment(photo, garment, () => ticket === shown).catch(report);
}

async function showGarment(photo, garment, wanted) {
  view.showClasses($("label"), photo.record.classes, garment.label);
  view.showCutout(null);
  view.showMatches(null);
  const blob = await api.cutout(photo, garment.id, { crop: true, longest: 900 });
  if (!wanted()) return;
  view.showCutout(blob, garment.label);
  if (!(await catalog)) return;
  $("suggestions").hidden = false;
  const matches = await api.suggest(photo, garment.id);
  if (wanted()) view.showMatches(matches);
}

function pick(id) {
  current.picked = id;
  show(current);
}

function addFiles(files) {
  $("errors").replaceChildren();
  let first = true;
  for (const file of files) {
    uploaded = uploaded.then(async () => {
      $("status").textContent = `Looking at ${file.name}\u2026`;
      const photo = { file, edits: [], picks: [] };
      photo.record = await api.upload(photo);
      photo.preview = URL.createObjectURL(await api.preview(photo));
      photos.push(photo);
      const names = photo.record.garments.map((garment) => garment.label).join(", ");
      $("status").textContent = `${file.name}: ${names || "no garment found"}`;
      if (first || !current) show(photo);
      else view.showPhotos(photos, current, show);
      first = false;
    }).catch((error) => {
      report(error.message.includes(file.name) ? error : new Error(`${file.name}: ${error.message}`));
    });
  }
}

// Edits run one after another, each on the outcome of the last. Without an edit, the last one is undone.
function change(edit) {
  const photo = current;
  edited = edited.then(async () => {
    if (!edit && !photo.edits.length) return;
    $("errors").replaceChildren();
    const edits = edit ? [...photo.edits, edit] : photo.edits.slice(0, -1);
    const before = new Set(photo.record.garments.map((garment) => garment.id));
    photo.record = await api.edit(photo, edits);
    photo.edits = edits;
    if (edit) photo.picks.push(photo.picked);
    else photo.picked = photo.picks.pop();
    if (edit?.action === "new") {
      photo.picked = photo.record.garments.find((garment) => !before.has(garment.id))?.id;
      setTool("add");
    }
    $("status").textContent = edit ? `Edit ${edits.length} made` : `Edit ${edits.length + 1} undone`;
    if (photo === current) show(photo);
  }).catch(report);
}

// x and y are shares of the photo's width and height.
function clickAt(x, y) {
  const { width, height } = current.record;
  const pixel = (share, size) => Math.max(0, Math.min(size - 1, Math.floor(share * size)));
  const at = { x: pixel(x, width), y: pixel(y, height) };
  if (tool() === "new") return change({ action: "new", label: $("new-label").value, ...at });
  if (tool() !== "pick") return change({ action: tool(), garment: current.picked, ...at });
  const path = [...$("outlines").children].find((path) => path.isPointInFill(new DOMPoint(at.x + 0.5, at.y + 0.5)));
  if (path) pick(Number(path.dataset.garment));
}

async function download() {
  const photo = current;
  await edited;
  const garment = pickedGarment(photo);
  const href = URL.createObjectURL(await api.cutout(photo, garment.id, {}));
  element("a", { href, download: `${photo.file.name.replace(/\.[^.]*$/, "")}.${garment.label}.png` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function close() {
  const index = photos.indexOf(current);
  URL.revokeObjectURL(current.preview);
  api.forget(current).catch(report);
  photos.splice(index, 1);
  $("status").textContent = "";
  show(photos[index] ?? photos.at(-1) ?? null);
  if (!current) $("choose").focus();
}

$("choose").onclick = () => $("files").click();
$("files").onchange = ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
};
$("tools").onchange = () => setTool(tool());
$("backdrops").onchange = ({ target }) => ($("backdrop").dataset.colour = target.value);
$("undo").onclick = () => change(null);
$("close").onclick = close;
$("download").onclick = () => download().catch(report);
$("rename").onclick = () => change({ action: "rename", garment: current.picked, label: $("label").value });
$("stage").onclick = (event) => {
  const { left, top, width, height } = $("stage").getBoundingClientRect();
  clickAt((event.clientX - left) / width, (event.clientY - top) / height);
};
$("stage").onkeydown = (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key in ARROWS) {
    const [right, down] = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? 0.004 : 0.025));
    pointer.x = Math.max(0, Math.min(1, pointer.x + right));
    pointer.y = Math.max(0, Math.min(1, pointer.y + down));
    view.place($("pointer"), { width: 1, height: 1 }, pointer.x, pointer.y);
  } else if (event.key === "Enter" || event.key === " ") {
    if (!event.repeat) clickAt(pointer.x, pointer.y);
  } else return;
  event.preventDefault();
};

addEventListener("keydown", (event) => {
  const undoes = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key.toLowerCase() === "z";
  if (!undoes || !current || $("login").open) return;
  event.preventDefault();
  change(null);
});
addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && addFiles([...clipboardData.files]));
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) addFiles([...event.dataTransfer.files]);
  else report(new Error("That was a link or text. Drop a photo's file, or copy the picture and paste it."));
});
