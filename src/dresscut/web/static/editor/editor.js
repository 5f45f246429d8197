// The editor: a photo beside its result, the tools, and the list of garments. A page has one, and gives it drafts.

import { $, setEnabled, templates } from "../common/dom.js";
import { shortcut } from "../common/shortcuts.js";
import { fail, say, working } from "../common/status.js";
import { Garments } from "./garments.js";
import { followKeyboard } from "./keyboard.js";
import { drawCursor, drawOutlines, drawPending } from "./overlay.js";
import { Pane } from "./pane.js";
import { followPointer } from "./pointer.js";
import { Tools } from "./tools.js";
import { Viewport } from "./viewport.js";

const markup = await templates(new URL("editor.html", import.meta.url));

const SCREEN_SIDE = 1600;
const DEEDS = { add: "click", remove: "click", new: "new garment", rename: "new name", discard: "discarding" };
const deed = ({ action }) => DEEDS[action] ?? action;

export class Editor {
  viewport = new Viewport();
  #draft = null;
  #fitted = null; // the draft whose size the viewport has
  #content = "garment";
  #look = {};
  #pending = new Map(); // edits that are under way, each with its draft
  #tools;
  #garments;
  #panes;

  /**
   * The tools and the panes go into the element `main`, and the list of garments into `side`.
   * onTool: hears that a person has asked for a tool by its key.
   */
  constructor(main, side, onTool = () => {}) {
    main.append(markup.main);
    side.append(markup.side);
    const submit = (edit) => this.#submit(this.#draft, edit);
    this.#tools = new Tools(this.viewport, submit, onTool);
    this.#garments = new Garments(submit);
    this.#panes = ["photo", "result"].map(
      (id) => new Pane($(id), this.viewport, (context) => this.#overlay(context, id)),
    );
    for (const pane of this.#panes) {
      followPointer(pane, this.viewport, this.#tools);
      followKeyboard(pane, this.viewport, this.#tools);
      this.#tools.addEventListener("change", () => pane.redraw());
    }
    this.viewport.addEventListener("change", () => {
      $("zoom").textContent = `${Math.round(100 * this.viewport.scale)}%`;
      this.#showPictures();
    });
    this.#bindControls();
  }

  /** Shows a draft, which is loaded if need be, or nothing. */
  show(draft) {
    this.#draft?.removeEventListener("change", this.#refresh);
    this.#draft = draft;
    draft?.addEventListener("change", this.#refresh);
    this.#refresh();
    if (draft && !draft.record) {
      const failed = (error) => draft === this.#draft && fail(error, () => this.show(this.#draft));
      working("Opening the photo", draft.load()).catch(failed);
    }
  }

  /** What the result shows: its content as for `Draft.selection`, and a look with the API's cut-out options. */
  setOutput(content, look) {
    this.#content = content;
    this.#look = look;
    this.#refresh();
  }

  #bindControls() {
    const { viewport } = this;
    for (const [id, keys, run] of [
      ["undo", ["Ctrl+Z"], () => this.#step("undo", "Undid")],
      ["redo", ["Ctrl+Shift+Z", "Ctrl+Y"], () => this.#step("redo", "Redid")],
      ["zoom-in", ["+", "="], () => viewport.zoomBy(1.5)],
      ["zoom-out", ["-"], () => viewport.zoomBy(1 / 1.5)],
      ["fit", ["0"], () => viewport.fit()],
      ["zoom", ["1"], () => viewport.zoomTo(1, this.#tools.cursor ?? undefined)],
    ]) {
      shortcut(keys, $(id).title, run);
      Object.assign($(id), { onclick: run, title: `${$(id).title} (${keys[0]})` });
    }
    const views = [...$("views").querySelectorAll("input")];
    const setView = (input) => {
      input.checked = true;
      $("panes").dataset.view = input.value;
    };
    $("views").onchange = ({ target }) => setView(target);
    setView(views[matchMedia("(width < 46rem)").matches ? 0 : 1]);
    $("outlines").onchange = () => this.#panes[0].redraw();
    shortcut(["S"], "Show the photo, both or the result", () =>
      setView(views[(views.findIndex((view) => view.checked) + 1) % 3]),
    );
    shortcut(["O"], "Show or hide the outlines", () => $("outlines").click());
    shortcut(["Space"], "Hold it to move the photo with any tool");
    shortcut(["P"], "Go to the photo, to work on it by keyboard", () =>
      this.#panes.find(({ canvas }) => canvas.clientWidth)?.canvas.focus(),
    );
    shortcut(["Arrows"], "On the photo: move the ring; finely with Shift");
    shortcut(["Enter"], "On the photo: click, or start and end a stroke");
  }

  #refresh = () => {
    const draft = this.#draft;
    if (draft?.record && this.#fitted !== draft) {
      this.#fitted = draft;
      this.viewport.show(draft.record);
    }
    setEnabled($("undo"), draft?.edits.length);
    setEnabled($("redo"), draft?.undone.length);
    $("no-result").hidden = !draft?.record || Boolean(draft.garment);
    this.#garments.show(draft);
    this.#tools.show(draft, this.#content === "person" && Number.isInteger(draft?.garment?.person));
    this.#showPictures();
  };

  // As a whole, the result is the finished picture. Zoomed in, it lies on the photo's pixels, to match the other pane.
  #showPictures() {
    const [draft, [photo, result]] = [this.#draft, this.#panes];
    if (!draft?.record || this.#fitted !== draft) return this.#panes.map(({ layers }) => layers.set(null));
    const source = { draft, key: "photo", label: "Loading the photo", framed: false };
    photo.layers.set({ ...source, fetch: (view, signal) => draft.photo(view, signal) });
    const chosen = draft.selection(this.#content);
    const framed = this.viewport.fitted && Boolean(this.#look.crop || this.#look.canvas);
    const fields = { ...this.#look, ...chosen, ...(framed ? {} : { crop: false, canvas: null }) };
    const key = `${draft.revision} ${JSON.stringify(fields)}`;
    const fetch = (view, signal) => draft.cutout({ ...fields, ...(view ?? { longest: SCREEN_SIDE }) }, signal);
    result.layers.set(chosen && { draft, key, label: "Cutting out", framed, fetch });
  }

  #overlay(context, pane) {
    const [draft, tools] = [this.#draft, this.#tools];
    if (pane === "photo" && $("outlines").checked && draft?.record) {
      drawOutlines(context, this.viewport, draft.record.garments, draft.picked);
    }
    const pending = [...this.#pending].filter(([edit, its]) => its === draft && (edit.points || "x" in edit));
    drawPending(context, this.viewport, [...pending.map(([edit]) => edit), tools.drawing].filter(Boolean));
    if (tools.cursor) drawCursor(context, tools.cursor, tools.draws ? tools.radius : 6);
  }

  async #submit(draft, edit) {
    say();
    this.#pending.set(edit, draft);
    this.#tools.hover(this.#tools.cursor);
    try {
      const changed = await working("Editing", draft.apply(edit, this.#content === "person"));
      say(
        changed
          ? `Edit ${draft.edits.length}: ${deed(edit)}.`
          : `That ${edit.points ? "stroke" : "click"} changed nothing.`,
      );
      return changed;
    } catch (error) {
      fail(error, () => this.#submit(draft, edit));
      return false;
    } finally {
      this.#pending.delete(edit);
      this.#tools.hover(this.#tools.cursor);
    }
  }

  async #step(method, done) {
    if (!this.#draft) return;
    say();
    try {
      const edit = await working("Working", this.#draft[method]());
      say(edit ? `${done} the ${deed(edit)}.` : `There is nothing to ${method}.`);
    } catch (error) {
      fail(error, () => this.#step(method, done));
    }
  }
}
