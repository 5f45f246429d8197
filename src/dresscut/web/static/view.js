// Drawing the page. Text from files and shops is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function coloured(node, garment) {
  node.style.setProperty("--colour", `hsl(${(garment.id * 137.5) % 360} 95% 66%)`);
  node.dataset.garment = garment.id;
  return node;
}

export function place(node, record, x, y) {
  node.style.left = `${(100 * x) / record.width}%`;
  node.style.top = `${(100 * y) / record.height}%`;
  return node;
}

// Buttons are drawn anew, so the keyboard's focus has to be handed to the one that takes its place.
function showChoices(container, buttons, chosen) {
  const focused = container.contains(document.activeElement);
  buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
  container.replaceChildren(...buttons);
  if (focused) buttons[chosen]?.focus();
}

export function showPhotos(photos, current, choose) {
  const buttons = photos.map((photo) =>
    element("button", { title: photo.file.name, onclick: () => choose(photo) }, photo.file.name));
  showChoices($("photos"), buttons, photos.indexOf(current));
}

export function showGarments({ record, picked }, choose) {
  const several = new Set(record.garments.map((garment) => garment.person ?? 0)).size > 1;
  const buttons = record.garments.map((garment) => {
    const wearer = several && garment.person !== null ? `, person ${garment.person + 1}` : "";
    const title = `${Math.round(100 * garment.score)}% sure`;
    return coloured(element("button", { title, onclick: () => choose(garment.id) }, garment.label + wearer), garment);
  });
  showChoices($("garments"), buttons, record.garments.findIndex((garment) => garment.id === picked));
  $("none").hidden = buttons.length > 0;
}

export function showStage({ record, edits, picked, preview }) {
  $("stage").style.setProperty("--aspect", record.width / record.height);
  if ($("photo").src !== preview) $("photo").src = preview;
  $("outlines").setAttribute("viewBox", `0 0 ${record.width} ${record.height}`);
  $("outlines").replaceChildren(...record.garments.map((garment) => {
    const path = coloured(document.createElementNS($("outlines").namespaceURI, "path"), garment);
    path.setAttribute("d", garment.outline);
    path.classList.toggle("picked", garment.id === picked);
    return path;
  }));
  const clicks = edits.filter((edit) => edit.garment === picked && "x" in edit).map(({ action, x, y }) =>
    place(element("span", { className: `click ${action}` }, action === "add" ? "+" : "\u2212"), record, x, y));
  $("marks").replaceChildren(...clicks);
  showTags(record);
}

// Each name stands at its garment's top right corner, moved down past any name that is there already.
function showTags(record) {
  const frame = $("marks").getBoundingClientRect();
  const taken = [];
  for (const garment of record.garments.toSorted((a, b) => a.box[1] - b.box[1])) {
    const tag = $("marks").appendChild(coloured(element("span", { className: "tag" }, garment.label), garment));
    const { width, height } = tag.getBoundingClientRect();
    const x = Math.min((garment.box[2] / record.width) * frame.width, frame.width - width);
    let y = Math.min((garment.box[1] / record.height) * frame.height, frame.height - height);
    while (taken.some((tag) => x < tag.x + tag.width && tag.x < x + width && Math.abs(y - tag.y) < height)) y += 2;
    taken.push({ x, y, width });
    place(tag, frame, x, y);
  }
}

export function showClasses(select, classes, chosen) {
  select.replaceChildren(...classes.map((name) => element("option", { value: name }, name)));
  select.value = chosen;
}

export function showCutout(blob, label) {
  URL.revokeObjectURL($("cutout").src);
  if (blob) Object.assign($("cutout"), { src: URL.createObjectURL(blob), alt: `The ${label}, cut out` });
  else $("cutout").removeAttribute("src");
}

export function showMatches(matches) {
  $("no-matches").hidden = matches?.length !== 0;
  $("matches").replaceChildren(...(matches ?? []).map((match) => {
    const name = match.title || match.id;
    const card = /^https?:\/\//i.test(match.link ?? "")
      ? element("a", { href: match.link, target: "_blank", rel: "noopener noreferrer" })
      : element("div");
    card.append(element("img", { src: match.thumbnail, alt: "" }), element("span", { className: "title" }, name));
    const score = element("p", { className: "quiet" }, `match ${match.score.toFixed(2)}`);
    return element("li", {}, card, element("p", {}, String(match.price ?? "")), score);
  }));
}
