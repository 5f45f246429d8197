// dresscut's widget: marks on a photo's garments, and a strip of similar products for each.
//
//   <script src="suggestions/widget.js" defer></script>
//   <img src="look.jpg" data-dresscut="suggestions/look.jpg.json">
//
// Without a value, or with one that ends in /api/suggest, the attribute asks a dresscut service instead.
(() => {
  "use strict";
  const script = document.currentScript;
  const heading = script.dataset.heading;
  const MARK = 36; // pixels: a mark's target, and the least distance between two
  const LEAST_WIDTH = 280;
  const STYLE = `
    :host { display: block; position: relative; clear: both; max-width: 100%; text-align: start; line-height: 1.3 }
    [hidden] { display: none }
    button { all: unset; position: absolute; z-index: 1; width: ${MARK}px; height: ${MARK}px; margin: ${-MARK / 2}px;
      display: grid; place-items: center; border-radius: 50%; cursor: pointer }
    button::before { content: ""; width: 12px; height: 12px; border-radius: 50%; background: #fff;
      border: 3px solid #fff; box-shadow: 0 0 0 1px #0009, 0 1px 5px #0009 }
    button[aria-pressed="true"]::before { background: #111; width: 16px; height: 16px }
    button:focus-visible { outline: 2px solid #fff; box-shadow: 0 0 0 4px #111 }
    p { margin: 0; padding: 0.6em 0 0.2em; font-size: 0.9em; font-weight: bold }
    p::first-letter { text-transform: uppercase }
    ul { display: flex; gap: 0.75em; margin: 0; padding: 4px 4px 0.6em; list-style: none; overflow-x: auto }
    li { flex: 0 0 7.5em; min-width: 0; font-size: 0.875em }
    a { display: grid; gap: 0.2em; color: inherit; text-decoration: none; overflow-wrap: anywhere }
    a[href]:hover span { text-decoration: underline }
    img { width: 100%; aspect-ratio: 3 / 4; object-fit: contain; background: #8881 }
    span { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 3; overflow: hidden }`;
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  const shown = new Map(); // each image's source of suggestions, and what ends its showing

  // Text goes in as text nodes and properties, never as HTML.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function nearScreen(image) {
    return new Promise((resolve) => {
      const observer = new IntersectionObserver(
        (entries) => entries.some((entry) => entry.isIntersecting) && resolve(observer.disconnect()),
        { rootMargin: "400px" },
      );
      observer.observe(image);
    });
  }

  async function ask(image, signal) {
    const value = image.dataset.dresscut.trim();
    const url = value ? new URL(value, document.baseURI) : new URL("api/suggest", script.src);
    if (!url.pathname.endsWith("/api/suggest")) return fetch(url, { signal });
    await nearScreen(image);
    await image.decode();
    const body = new FormData();
    body.append("file", await (await fetch(image.currentSrc, { signal })).blob(), "photo");
    body.append("thumbnails", "true");
    for (let attempt = 1; ; attempt++) {
      const response = await fetch(url, { method: "POST", body, signal });
      if (response.status !== 503 || attempt === 3) return response;
      await new Promise((resolve) => setTimeout(resolve, 2000 * attempt));
    }
  }

  function card(match, base) {
    const title = String(match.title || match.id);
    const link = element("a", { title });
    if (/^https?:\/\//i.test(match.link)) link.href = match.link;
    if (match.thumbnail) link.append(element("img", { src: new URL(match.thumbnail, base), alt: "" }));
    link.append(element("span", { dir: "auto" }, title));
    if (match.price != null) link.append(element("b", { dir: "auto" }, String(match.price)));
    return element("li", {}, link);
  }

  // Where the whole photo lies on the screen, which with object-fit is not where the element does.
  function photoRectangle(image, frame, record) {
    const { objectFit, objectPosition } = getComputedStyle(image);
    if (objectFit === "fill") return frame;
    const [across, down] = [frame.width / record.width, frame.height / record.height];
    const [least, natural] = [Math.min(across, down), image.naturalWidth / record.width];
    const scales = { cover: Math.max(across, down), contain: least, none: natural };
    const scale = scales[objectFit] ?? Math.min(least, natural);
    const [width, height] = [record.width * scale, record.height * scale];
    const [x, y] = objectPosition.split(" ");
    const offset = (position, slack) =>
      position.endsWith("px")
        ? parseFloat(position)
        : (slack * (position.endsWith("%") ? parseFloat(position) : 50)) / 100;
    return {
      left: frame.left + offset(x, frame.width - width),
      top: frame.top + offset(y, frame.height - height),
      width,
      height,
    };
  }

  function contentRectangle(image) {
    const [style, outer] = [getComputedStyle(image), image.getBoundingClientRect()];
    const [left, top, right, bottom] = ["Left", "Top", "Right", "Bottom"].map(
      (side) => parseFloat(style[`border${side}Width`]) + parseFloat(style[`padding${side}`]),
    );
    return new DOMRect(outer.left + left, outer.top + top, outer.width - left - right, outer.height - top - bottom);
  }

  function place(image, host, record, garments, marks) {
    const frame = contentRectangle(image);
    host.style.display = frame.width > 0 && frame.height > 0 ? "" : "none";
    Object.assign(host.style, { width: `${Math.max(frame.width, LEAST_WIDTH)}px`, left: "0" });
    const resting = host.getBoundingClientRect();
    const room = document.documentElement.clientWidth - resting.right;
    if (resting.top >= frame.bottom - 1)
      host.style.left = `${Math.min(frame.left - resting.left, Math.max(room, 0))}px`;
    const [origin, photo, taken] = [host.getBoundingClientRect(), photoRectangle(image, frame, record), []];
    const inside = (value, low, high) => Math.min(Math.max(value, low + MARK / 2), high - MARK / 2);
    garments.forEach(({ box, point = [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2] }, index) => {
      const x = inside(photo.left + (point[0] / record.width) * photo.width, frame.left, frame.right);
      let y = inside(photo.top + (point[1] / record.height) * photo.height, frame.top, frame.bottom);
      const away = y < frame.top + frame.height / 2 ? 4 : -4;
      while (taken.some((other) => Math.hypot(other.x - x, other.y - y) < MARK)) y += away;
      taken.push({ x, y });
      Object.assign(marks[index].style, { left: `${x - origin.left}px`, top: `${y - origin.top}px` });
    });
  }

  async function show(image, signal) {
    const response = await ask(image, signal);
    if (!response.ok) throw new Error(`${response.url} answered ${response.status}`);
    const record = await response.json();
    const garments = record.garments.filter((garment) => garment.matches.length);
    if (!garments.length || signal.aborted) return;
    const names = garments.map((garment) => heading ?? `${garment.label}: similar products`);
    const strips = garments.map((garment, index) => {
      const list = element("ul", {}, ...garment.matches.map((match) => card(match, response.url)));
      if (!list.querySelector("a[href]")) list.tabIndex = 0; // so that the keyboard can scroll it
      return element(
        "section",
        { id: `strip-${index}`, ariaLabel: names[index] },
        element("p", {}, names[index]),
        list,
      );
    });
    const marks = garments.map((garment, index) => {
      const mark = element("button", { type: "button", ariaLabel: garment.label, title: garment.label });
      mark.setAttribute("aria-controls", strips[index].id);
      mark.addEventListener("click", () => {
        choose(index);
        strips[index].scrollIntoView({ block: "nearest" });
      });
      mark.addEventListener("keydown", (event) => {
        const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
        if (!step) return;
        event.preventDefault();
        const next = (index + step + marks.length) % marks.length;
        choose(next);
        marks[next].focus();
      });
      return mark;
    });
    function choose(chosen) {
      marks.forEach((mark, index) => mark.setAttribute("aria-pressed", index === chosen));
      strips.forEach((strip, index) => (strip.hidden = index !== chosen));
    }
    choose(0);

    // The image stays where it is, so that the page's own styles and scripts still find it.
    const host = element("dresscut-suggestions", {});
    const root = host.attachShadow({ mode: "open" });
    root.adoptedStyleSheets = [sheet];
    root.append(...marks, ...strips);
    (image.closest("a, button") ?? image.closest("picture") ?? image).after(host);
    const update = () => place(image, host, record, garments, marks);
    const observer = new ResizeObserver(() => requestAnimationFrame(update));
    [image, host.parentElement, document.documentElement].forEach((watched) => observer.observe(watched));
    signal.addEventListener("abort", () => (observer.disconnect(), host.remove()));
    update();
  }

  // Pages add, change and remove images as the reader goes on.
  function scan() {
    const sourceOf = (image) => image.dataset.dresscut + (image.dataset.dresscut?.endsWith(".json") ? "" : image.src);
    for (const [image, { source, controller }] of shown) {
      if (image.isConnected && source === sourceOf(image)) continue;
      controller.abort();
      shown.delete(image);
    }
    for (const image of document.querySelectorAll("img[data-dresscut]")) {
      if (shown.has(image)) continue;
      const controller = new AbortController();
      shown.set(image, { source: sourceOf(image), controller });
      show(image, controller.signal).catch((error) => controller.signal.aborted || console.warn("dresscut:", error));
    }
  }

  if (window[Symbol.for("dresscut")]) return; // the script is on the page twice
  window[Symbol.for("dresscut")] = true;
  const changes = { subtree: true, childList: true, attributeFilter: ["data-dresscut", "src"] };
  new MutationObserver(scan).observe(document.documentElement, changes);
  scan();
})();
