// Mouse, pen and touch on a pane: they zoom and pan the viewport, and hand taps and strokes to the tools.

const TAP_SLACK = { touch: 10, pen: 6, mouse: 4 };

let spaceHeld = false;
for (const type of ["keydown", "keyup"]) {
  addEventListener(type, (event) => {
    if (event.key !== " ") return;
    spaceHeld = type === "keydown";
    // Over a pane, the space bar must not also press whichever button was used last.
    if (
      document.querySelector(".pane canvas:hover") &&
      !event.target.matches(":is(input, select, dialog *):focus-visible")
    )
      event.preventDefault();
  });
}
addEventListener("blur", () => {
  spaceHeld = false;
});

const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
const middle = (a, b) => ({ x: (a.x + b.x) / 2, y: (a.y + b.y) / 2 });

export function followPointer(pane, viewport, tools) {
  const { canvas } = pane;
  const down = new Map();
  let mode = null; // "tap" until it has moved too far for one, "stroke" or "pan"
  let start = null;

  function pointOf({ clientX, clientY }) {
    const { left, top } = canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  canvas.onpointerdown = (event) => {
    if (event.button === 1) event.preventDefault();
    canvas.setPointerCapture(event.pointerId);
    start = pointOf(event);
    down.set(event.pointerId, start);
    tools.cancel();
    if (down.size > 1 || event.button || spaceHeld || !pane.aligned) mode = "pan";
    else mode = tools.draws ? "stroke" : "tap";
    if (mode === "stroke") tools.begin(start, event.altKey);
  };

  canvas.onpointermove = (event) => {
    const [before, now] = [down.get(event.pointerId), pointOf(event)];
    tools.hover(event.pointerType !== "touch" && pane.aligned ? now : null);
    if (!before || (mode === "tap" && distance(start, now) <= (TAP_SLACK[event.pointerType] ?? 4))) return;
    down.set(event.pointerId, now);
    if (mode === "stroke") {
      for (const step of [...(event.getCoalescedEvents?.() ?? []), event]) tools.extend(pointOf(step));
      return;
    }
    mode = "pan";
    const other = [...down].find(([id]) => id !== event.pointerId)?.[1];
    if (other) viewport.zoomBy(distance(now, other) / Math.max(1, distance(before, other)), middle(before, other));
    viewport.pan((now.x - before.x) / down.size, (now.y - before.y) / down.size);
  };

  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (!down.delete(event.pointerId)) return;
    if (event.type === "pointercancel") tools.cancel();
    else if (mode === "stroke") tools.finish();
    else if (mode === "tap") tools.tap(start, event.altKey);
  };

  canvas.onpointerleave = () => tools.hover(null);
  canvas.oncontextmenu = (event) => event.preventDefault();

  function onWheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1) * (event.ctrlKey ? 5 : 1); // a trackpad's pinch sets Ctrl
    viewport.zoomBy(Math.exp(-Math.max(-200, Math.min(200, pixels)) / 400), pointOf(event));
  }
  canvas.addEventListener("wheel", onWheel, { passive: false });
}
