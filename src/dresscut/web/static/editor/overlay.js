// What is drawn over a pane's picture: outlines, edits that are under way, and the cursor.

const paths = new WeakMap();
const probe = new OffscreenCanvas(1, 1).getContext("2d");

export const colourOf = (garment) => `hsl(${(garment.id * 137.5 + 40) % 360} 95% 60%)`;

function pathOf(garment) {
  if (!paths.has(garment)) paths.set(garment, new Path2D(garment.outline));
  return paths.get(garment);
}

export function garmentAt(garments, { x, y }) {
  return garments.find((garment) => probe.isPointInPath(pathOf(garment), x, y, "evenodd"));
}

function inPhoto(context, viewport, draw) {
  const corner = viewport.toPane({ x: 0, y: 0 });
  context.save();
  context.transform(viewport.scale, 0, 0, viewport.scale, corner.x, corner.y);
  context.lineCap = context.lineJoin = "round";
  draw();
  context.restore();
}

export function drawOutlines(context, viewport, garments, picked) {
  inPhoto(context, viewport, () => {
    for (const garment of garments.toSorted((a, b) => (a.id === picked) - (b.id === picked))) {
      context.fillStyle = context.strokeStyle = colourOf(garment);
      context.globalAlpha = 0.2;
      if (garment.id === picked) context.fill(pathOf(garment), "evenodd");
      context.globalAlpha = garment.id === picked ? 1 : 0.8;
      context.lineWidth = (garment.id === picked ? 2 : 1) / viewport.scale;
      context.stroke(pathOf(garment));
    }
  });
}

/** Clicks and strokes that the service has yet to answer. */
export function drawPending(context, viewport, edits) {
  inPhoto(context, viewport, () => {
    for (const { action, add = action !== "remove", x, y, points = [[x, y]], radius = 6 / viewport.scale } of edits) {
      context.strokeStyle = add ? "rgb(20 200 100 / 55%)" : "rgb(240 50 50 / 55%)";
      context.lineWidth = 2 * radius;
      context.beginPath();
      context.moveTo(points[0][0] - 0.01, points[0][1]);
      for (const point of points) context.lineTo(...point);
      context.stroke();
    }
  });
}

/** A ring that shows on any colour, with a dot in its middle. */
export function drawCursor(context, { x, y }, radius) {
  for (const [colour, width] of [
    ["#000", 3],
    ["#fff", 1.25],
  ]) {
    Object.assign(context, { strokeStyle: colour, lineWidth: width });
    for (const size of [radius, 0.5]) {
      context.beginPath();
      context.arc(x, y, size, 0, 2 * Math.PI);
      context.stroke();
    }
  }
}
