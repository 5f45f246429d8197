// Finished pictures as files: one, or those of every photo in an archive.

import { counted, element } from "../common/dom.js";
import { fail, say, working } from "../common/status.js";
import { Zip } from "./zip.js";

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** As `dresscut cut` names it: the photo's stem, what was cut out, and the type. */
function fileName(photo, selection, blob) {
  const garment = photo.draft.record.garments.find(({ id }) => id === selection.garment);
  const label = garment?.label ?? selection.item?.[0] ?? "listing";
  const stem = [...photo.name.replace(/(?<=.)\.[^.]*$/, "")].slice(0, 120).join("");
  const suffix = blob.type.replace("image/", "").replace("jpeg", "jpg");
  return `${stem}.${label}.${suffix}`.replace(/[\p{Cc}/\\:*?"<>|]|^\./gu, "_");
}

/** The name, or else the first with a number that is not among `taken` in any letter case. */
function unique(name, taken) {
  let free = name;
  for (let n = 2; taken.has(free.toLowerCase()); n++) free = name.replace(/\.\w+$/, (suffix) => `-${n}${suffix}`);
  taken.add(free.toLowerCase());
  return free;
}

async function picture(photo, selection, look, signal = null) {
  const blob = await photo.draft.cutout({ ...look, ...selection }, signal);
  return { blob, name: fileName(photo, selection, blob) };
}

export async function downloadOne(photo, { content, look }) {
  say();
  try {
    await working("Making the file", photo.draft.load());
    const selection = photo.draft.selection(content);
    if (!selection) return say("There is nothing to download, since no garment was found.");
    const { blob, name } = await working("Making the file", picture(photo, selection, look));
    save(blob, name);
    photo.noteDownload();
    say(`Downloaded ${name}.`);
  } catch (error) {
    fail(error, () => downloadOne(photo, { content, look }));
  }
}

let archiving = null;

export async function downloadAll(batch, { content, look }) {
  archiving?.abort();
  const control = new AbortController();
  archiving = control;
  const cancel = { label: "Cancel", run: () => control.abort() };
  const [photos, packed, left, taken] = [batch.photos, [], [], new Set()];
  let zip = new Zip();

  async function pack(photo) {
    const { draft } = photo;
    await draft.load();
    const each = draft.record.garments.map(({ id }) => ({ garment: id }));
    for (const selection of content === "each" || !each.length ? each : [draft.selection(content)]) {
      const { blob, name } = await picture(photo, selection, look, control.signal);
      if (!zip.fits(blob)) {
        save(zip.blob(), "dresscut.zip");
        zip = new Zip();
      }
      await zip.add(unique(name, taken), blob);
    }
    (each.length ? packed : left).push(photo);
  }

  for (const [n, photo] of photos.entries()) {
    say(`Packing photo ${n + 1} of ${photos.length}.`, cancel);
    try {
      await working("Making the archive", pack(photo));
    } catch (error) {
      if (control.signal.aborted) return;
      // An archive that lacks a photo for a passing cause would be taken for whole.
      if (photo.draft.record || ![413, 422].includes(error.status)) {
        return fail(new Error(`${photo.name}: ${error.message}`), () => downloadAll(batch, { content, look }));
      }
      left.push(photo);
    }
    if (control.signal.aborted) return;
  }
  if (zip.count) save(zip.blob(), "dresscut.zip");
  for (const photo of packed) photo.noteDownload();
  const names =
    left
      .slice(0, 3)
      .map(({ name }) => name)
      .join(", ") + (left.length > 3 ? ` and ${left.length - 3} more` : "");
  say(`Downloaded ${counted(taken.size, "picture")}.${left.length ? ` Nothing to cut out in ${names}.` : ""}`);
}
