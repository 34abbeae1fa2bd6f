// The two menus that choose the map's paths, and which methods' controls are in sight.

import { all, one, setOptions } from "../../player/script/dom.js";
import { MAP_TAB } from "../../player/script/view.js";

/** @import { Paths, State } from "./types.js" */

export class PathControls {
  /** @type {Paths | undefined} */
  paths;

  /** @param {HTMLElement} form */
  constructor(form) {
    this.menus = new Map(["lead", "against"].map((name) => [name, one(form, `[name=${name}]`, HTMLSelectElement)]));
    this.usual = one(form, "[data-if-drawn]");
    this.added = all(form, "[data-added-methods] fieldset");
  }

  /** @param {State} state */
  draw({ asked, shown, view }) {
    this.paths = shown?.about.paths ?? this.paths;
    const { paths } = this;
    /** @type {(group: HTMLElement) => boolean} */
    const isDrawn = (group) =>
      all(group, "[name]").some((field) => paths?.settings.includes(field.getAttribute("name") ?? ""));
    for (const group of this.added) group.hidden = view.tab === MAP_TAB ? !isDrawn(group) : view.tab !== "compare";
    if (!paths) return;
    this.usual.hidden = view.tab === MAP_TAB && !isDrawn(this.usual);
    one(this.usual, "legend").hidden = !paths.menus.lead.value && this.added.every(({ hidden }) => hidden);
    for (const [name, menu] of this.menus) {
      const { value, options } = paths.menus[name];
      const isAwaited = asked.settings[name] !== shown?.question.settings[name];
      setOptions(
        menu,
        options,
        isAwaited && options.some(([key]) => key === asked.settings[name]) ? asked.settings[name] : value,
      );
    }
  }
}
