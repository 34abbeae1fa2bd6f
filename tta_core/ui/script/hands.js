// The tools that change a photo's run by hand. Each only writes a setting; the server's solver does the rest.

import { all, data, onClick, one, setOptions, setText } from "../../player/script/dom.js";
import { MAP_TAB } from "../../player/script/view.js";
import { lastEdit } from "./editing.js";
import { Surface } from "./surface.js";

/**
 * @import { Page } from "./page.js"
 * @import { Gesture, Point, Tool } from "./surface.js"
 */

const NEAR_PIXELS = 24;
const SMALLEST_CROP = 0.03; // of the photo's side
const STROKE_GAP = 0.02; // between the points that a link keeps
const BY_KEYS = "By keyboard: Tab to it, move with the arrows, tap with Enter, and hold or let go with Space.";
/** @type {Record<string, string>} */
const HINTS = {
  "": "Pick a tool. Each change goes through the real solver, and the earlier path stays as a pale line.",
  leave: `On the map, tap a view or draw a loop round several. Tap one again to put it back. ${BY_KEYS}`,
  start: `On the map, drag or tap the start onto another view. ${BY_KEYS}`,
  crop: `Drag a box on the photo. It is encoded, and joins the map. ${BY_KEYS}`,
  paint: `Drag over the photo to hide that part. ${BY_KEYS}`,
  word: `Tap the photo where the word should go. ${BY_KEYS}`,
};

/** @type {(...rows: (string | number[])[]) => string} */
export const rowsText = (...rows) =>
  rows
    .map((row) => (Array.isArray(row) ? row.map((value) => Number(value.toFixed(3))).join() : row))
    .filter(Boolean)
    .join(";");

export class Hands {
  chosen = "";

  /** @param {Page} page */
  constructor(page) {
    const { root, player, dispatch } = page;
    this.page = page;
    this.map = new Surface(one(root, "[data-figure=map]"), "The map, to act on");
    this.photos = all(root, ".pictured[data-when='tab=mta'] [data-figure]").map(
      (each) => new Surface(each, "The photo, to act on"),
    );
    this.word = one(root, "[data-word]", HTMLInputElement);
    this.rival = one(root, "[data-rival]", HTMLSelectElement);
    /** @type {(point: Point | null) => void} */
    const hover = (point) => player.point(point && (this.viewAt(point, NEAR_PIXELS) ?? null));
    /** @type {Record<string, Tool>} */
    this.onMap = {
      leave: { trail: "loop", hover, done: (gesture) => this.leaveOut(gesture) },
      start: { hover, during: (gesture) => this.startAt(gesture), done: (gesture) => this.startAt(gesture) },
    };
    /** @type {Record<string, Tool>} */
    this.onPhoto = {
      crop: { trail: "box", done: (gesture) => this.drawCrop(this.shares(gesture)) },
      paint: { trail: "stroke", done: (gesture) => this.paint(this.shares(gesture)) },
      word: { done: (gesture) => this.edit({ word: this.word.value, word_at: rowsText(this.shares(gesture)[0]) }) },
    };

    onClick(root, "[data-tool]", (button) => {
      this.chosen = data(button, "tool") === this.chosen ? "" : data(button, "tool");
      player.playback.pause();
      this.draw();
      const surface = [this.map, ...this.photos].find(({ tool, plot }) => tool && !plot.hidden);
      surface?.plot.scrollIntoView({ block: "nearest" });
    });
    onClick(root, "[data-undo-edit]", () => dispatch({ type: "undoEdit" }));
    onClick(root, "[data-clear-edits]", () => this.edit(page.config.no_edits));
    this.rival.addEventListener("change", () =>
      dispatch({ type: "look", changes: { rival: Number(this.rival.value) } }),
    );
    one(root, "[data-add-class]").addEventListener("submit", (event) => {
      const field = one(root, "[data-add-class] input", HTMLInputElement);
      event.preventDefault();
      if (field.value.trim()) this.edit({ added_classes: rowsText(this.settings.added_classes, field.value.trim()) });
      field.value = "";
    });
    player.addEventListener("drawn", () => this.draw());
  }

  get settings() {
    return this.page.state.asked.settings;
  }

  get leftOut() {
    return (this.settings.left_out.match(/\d+/g) ?? []).map(Number);
  }

  /** @param {Record<string, string>} settings */
  edit(settings, continues = false) {
    this.page.dispatch({ type: "edit", settings, continues });
  }

  /** @type {(point: Point, pixels?: number, barred?: number[]) => number | undefined} */
  viewAt = (point, pixels, barred = []) => {
    const views = this.map.pointsOf("views").filter(({ index }) => !barred.includes(index));
    return this.map.nearest(views, point, pixels)?.index;
  };

  /** @param {Gesture} gesture */
  leaveOut({ points, isTap }) {
    const { leftOut, map } = this;
    const tapped = this.viewAt(points[0], NEAR_PIXELS);
    if (isTap && tapped !== undefined && leftOut.includes(tapped)) {
      return this.edit({ left_out: leftOut.filter((view) => view !== tapped).join() });
    }
    const enclosed = map
      .pointsOf("views")
      .filter(({ index, point }) => (isTap ? index === tapped : map.encloses(point)));
    const free = enclosed
      .map(({ index }) => index)
      .filter((view) => view !== 0 && view !== Number(this.settings.start));
    if (free.length < enclosed.length)
      this.page.note({ news: { text: "The original and the start cannot be left out." } });
    this.edit({ left_out: [...new Set([...leftOut, ...free])].sort((one, other) => one - other).join() });
  }

  /** @param {Gesture} gesture */
  startAt({ points, isFirst }) {
    this.edit({ start: String(this.viewAt(points[points.length - 1], Infinity, this.leftOut) ?? 0) }, !isFirst);
  }

  /**
   * As shares of the photo's width and height.
   * @type {(gesture: Gesture) => number[][]}
   */
  shares = ({ points }) => {
    const size = this.page.player.story("photo_size");
    return points.map((point) => point.map((value, axis) => Math.min(1, Math.max(0, value / size[axis]))));
  };

  /** @param {number[][]} points */
  drawCrop(points) {
    const [from, to] = [points[0], points[points.length - 1]];
    const size = from.map((value, axis) => Math.abs(value - to[axis]));
    if (Math.min(...size) < SMALLEST_CROP) return this.page.note({ news: { text: "Drag a larger box on the photo." } });
    const corner = from.map((value, axis) => Math.min(value, to[axis]));
    this.edit({ drawn_crops: rowsText(this.settings.drawn_crops, [...corner, ...size]) });
  }

  /** @param {number[][]} points */
  paint([first, ...rest]) {
    const kept = [first];
    for (const [x, y] of rest) {
      const last = kept[kept.length - 1];
      if (Math.hypot(x - last[0], y - last[1]) > STROKE_GAP) kept.push([x, y]);
    }
    this.edit({ paint: rowsText(this.settings.paint, kept.flat()) });
  }

  draw() {
    const { root, player, state, config } = this.page;
    const { asked, shown, view } = state;
    const hasPhoto = Boolean(player.story("has_photo"));
    // A gesture is read from the picture on screen, so that must be of the photo that is asked about.
    const isOpen =
      view.tab === MAP_TAB && view.options.more === "hands" && shown?.question.source.id === asked.source.id;
    const tool = isOpen ? this.chosen : "";
    this.map.use(this.onMap[tool] ?? null);
    for (const photo of this.photos) photo.use(this.onPhoto[tool] ?? null);
    for (const button of all(root, "[data-tool]")) {
      button.ariaPressed = String(data(button, "tool") === tool);
      button.hidden = data(button, "tool") in this.onPhoto && !hasPhoto;
    }
    one(root, "[data-add-class]").hidden = !hasPhoto;
    one(root, "[data-for-tool=word]").hidden = tool !== "word";
    setText(one(root, "[data-tool-hint]"), HINTS[tool]);
    for (const button of all(root, "[data-undo-edit]")) button.toggleAttribute("disabled", !lastEdit(state));
    const isPlain = Object.entries(config.no_edits).every(([name, value]) => asked.settings[name] === value);
    one(root, "[data-clear-edits]").toggleAttribute("disabled", isPlain);
    const rivals = player.story("rivals");
    if (rivals) setOptions(this.rival, rivals.options, rivals.chosen);
  }
}
