// The tools without a pointer: on a pane, arrows move the cursor, and Enter clicks or starts and ends a stroke.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const STEP = 12;
const BORDER = 12;

export function followKeyboard(pane, viewport, tools) {
  const cursor = () => tools.cursor ?? { x: viewport.pane.width / 2, y: viewport.pane.height / 2 };

  function move([right, down]) {
    const wanted = { x: cursor().x + right, y: cursor().y + down };
    const x = Math.max(BORDER, Math.min(viewport.pane.width - BORDER, wanted.x));
    const y = Math.max(BORDER, Math.min(viewport.pane.height - BORDER, wanted.y));
    viewport.pan(x - wanted.x, y - wanted.y);
    tools.hover({ x, y });
    tools.extend({ x, y });
  }

  function press({ altKey }) {
    if (!tools.draws) tools.tap(cursor(), altKey);
    else if (tools.drawing) tools.finish();
    else tools.begin(cursor(), altKey);
  }

  pane.canvas.onfocus = () => pane.canvas.matches(":focus-visible") && tools.hover(cursor());
  pane.canvas.onblur = () => tools.hover(null);
  pane.canvas.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || !pane.aligned) return;
    if (event.key in ARROWS && !event.altKey) move(ARROWS[event.key].map((sign) => sign * (event.shiftKey ? 1 : STEP)));
    else if (event.key === "Enter" && !event.repeat) press(event);
    else if (event.key === "Escape" && tools.drawing) tools.cancel();
    else return;
    event.preventDefault();
  };
}
