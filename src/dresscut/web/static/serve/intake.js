// Files that are chosen, dropped or pasted.

import { $ } from "../common/dom.js";
import { fail } from "../common/status.js";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const settled = (start) => new Promise(start);

/** The files in and below a dropped folder, but for hidden ones and the systems' own. */
async function filesIn(folder) {
  const [reader, entries] = [folder.createReader(), []];
  for (let some = null; some?.length !== 0; entries.push(...some))
    some = await settled((...ends) => reader.readEntries(...ends));
  const wanted = entries.filter(({ name }) => !/^(\.|__MACOSX$|Thumbs\.db$|desktop\.ini$)/i.test(name));
  const lists = wanted
    .toSorted((a, b) => byName(a.name, b.name))
    .map((entry) => (entry.isDirectory ? filesIn(entry) : settled((...ends) => entry.file(...ends))));
  return (await Promise.all(lists)).flat();
}

async function dropped({ items }) {
  const lists = [...items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry) : item.getAsFile();
    });
  if (!lists.length) throw new Error("that was a link or text; drop a photo's file, or copy the picture and paste it");
  const files = (await Promise.all(lists)).flat();
  if (!files.length) throw new Error("that folder is empty");
  return files;
}

/** take: is given each list of files. */
export function acceptFiles(take) {
  $("choose").onclick = $("choose-first").onclick = () => $("files").click();
  $("files").onchange = ({ target }) => {
    take([...target.files]);
    target.value = "";
  };
  addEventListener("paste", ({ clipboardData }) => clipboardData.files.length && take([...clipboardData.files]));
  addEventListener("dragover", (event) => {
    event.preventDefault();
    document.body.classList.add("dragging");
  });
  addEventListener("dragleave", () => document.body.classList.remove("dragging"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    document.body.classList.remove("dragging");
    dropped(event.dataTransfer).then(take, fail);
  });
}
