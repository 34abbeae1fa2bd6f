// Moving, adding and deleting the playground's points. The places go to the server as a setting, and it does the solving.

import { all, data, onClick, one } from "../../player/script/dom.js";
import { rowsText } from "./hands.js";
import { Surface } from "./surface.js";

/**
 * @import { Page } from "./page.js"
 * @import { Gesture, Point, Tool } from "./surface.js"
 * @typedef {"playground_points" | "playground_classes"} Setting
 */

const GRASP_PIXELS = 26;

export class Playground {
  chosen = "move";
  /** @type {{setting: Setting, index: number} | undefined} */
  grasped;

  /** @param {Page} page */
  constructor(page) {
    const { root, player } = page;
    this.page = page;
    this.surface = new Surface(one(root, "[data-figure=plane]"), "The plane, to act on");
    /** @type {(point: Point | null) => void} */
    const hover = (point) => player.point(point && (this.find("playground_points", point)?.index ?? null));
    /** @type {Record<string, Tool>} */
    this.tools = {
      move: { hover, during: (gesture) => this.drag(gesture, true), done: (gesture) => this.drag(gesture, false) },
      add: { hover, done: ({ points }) => this.add(points[0]) },
      delete: { hover, done: ({ points }) => this.delete(points[0]) },
    };
    onClick(root, "[data-plane-tool]", (button) => {
      this.chosen = data(button, "planeTool");
      this.draw();
    });
    onClick(root, "[data-scene]", (button) => {
      const settings = { playground_scene: data(button, "scene"), playground_points: "", playground_classes: "" };
      page.dispatch({ type: "edit", settings });
    });
    player.addEventListener("drawn", () => this.draw());
  }

  /**
   * What was last asked for, which may be ahead of the picture.
   * @param {Setting} setting
   * @returns {number[][]}
   */
  places(setting) {
    const { settings } = this.page.state.asked;
    if (settings[setting]) return settings[setting].split(";").map((row) => row.split(",").map(Number));
    return structuredClone(this.page.config.plane.scenes[settings.playground_scene][setting]);
  }

  /** @type {(setting: Setting, point: Point) => {setting: Setting, index: number, point: Point} | undefined} */
  find = (setting, point) => {
    const items = this.places(setting).map(([x, y], index) => ({
      setting,
      index,
      point: /** @type {Point} */ ([x, y]),
    }));
    return this.surface.nearest(items, point, GRASP_PIXELS);
  };

  /** @param {Point} point */
  within(point) {
    const { reach } = this.page.config.plane;
    return point.map((value, axis) => Math.min(reach[axis], Math.max(-reach[axis], value)));
  }

  /**
   * @param {Gesture} gesture
   * @param {boolean} dragging
   */
  drag({ points, isTap, isFirst }, dragging) {
    if (isFirst) {
      const found = [this.find("playground_points", points[0]), this.find("playground_classes", points[0])];
      this.grasped = this.surface.nearest(
        found.filter((each) => each !== undefined),
        points[0],
      );
    }
    if (!this.grasped) return;
    const { setting, index } = this.grasped;
    if (isTap) return setting === "playground_points" && this.page.player.select(index);
    const places = this.places(setting);
    places[index] = this.within(points[points.length - 1]);
    this.page.dispatch({ type: "edit", settings: { [setting]: rowsText(...places) }, continues: !isFirst, dragging });
  }

  /** @param {number[][]} places */
  setPoints(places) {
    const [fewest, most] = this.page.config.plane.counts;
    if (places.length < fewest || places.length > most) {
      return this.page.note({ news: { text: `The playground takes ${fewest} to ${most} points.` } });
    }
    this.page.dispatch({ type: "edit", settings: { playground_points: rowsText(...places) } });
  }

  /** @param {Point} point */
  add(point) {
    this.setPoints([...this.places("playground_points"), this.within(point)]);
  }

  /** @param {Point} point */
  delete(point) {
    const found = this.find("playground_points", point);
    if (found?.index === 0) this.page.note({ news: { text: "The start can be dragged, but not deleted." } });
    else if (found) this.setPoints(this.places("playground_points").filter((_, index) => index !== found.index));
  }

  draw() {
    const { root, state } = this.page;
    this.surface.use(this.tools[this.chosen]);
    for (const button of all(root, "[data-plane-tool]"))
      button.ariaPressed = String(data(button, "planeTool") === this.chosen);
    for (const button of all(root, "[data-scene]")) {
      button.ariaPressed = String(data(button, "scene") === state.asked.settings.playground_scene);
    }
  }
}
