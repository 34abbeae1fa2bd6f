// The results that are kept for comparison, as the export dialog lists them.

import { all, make, onClick, one } from "../../player/script/dom.js";
import { differences, isSame } from "./question.js";

/**
 * @import { Page } from "./page.js"
 * @import { Question } from "./types.js"
 */

const KEPT_DIFFERENCES = 3;

export class KeptList {
  /** @type {Set<Question>} */
  unticked = new Set();
  drawn = "";

  /**
   * @param {HTMLElement} holder
   * @param {Page} page
   */
  constructor(holder, page) {
    this.list = one(holder, "ul");
    this.page = page;
    onClick(page.root, "[data-keep]", () => page.dispatch({ type: "keep" }));
  }

  /** The ticked ones, and last the one on screen. */
  get questions() {
    const { kept, shown } = this.page.state;
    if (!shown) return [];
    return [...kept.filter((each) => !this.unticked.has(each) && !isSame(each, shown.question)), shown.question];
  }

  draw() {
    const { kept, shown } = this.page.state;
    const isKept = kept.some((each) => shown && isSame(each, shown.question));
    for (const button of all(this.page.root, "[data-keep]")) button.ariaDisabled = String(isKept || !shown);
    const texts = kept.map((each) => this.describe(each));
    if (this.drawn === JSON.stringify([kept, texts])) return;
    this.drawn = JSON.stringify([kept, texts]);
    this.list.replaceChildren(...kept.map((each, place) => this.item(each, texts[place])));
  }

  /**
   * @param {Question} question
   * @param {string} text
   */
  item(question, text) {
    const { page, unticked } = this;
    const tick = make("input", { type: "checkbox", checked: !unticked.has(question) });
    tick.addEventListener("change", () => (tick.checked ? unticked.delete(question) : unticked.add(question)));
    const onclick = () => page.dispatch({ type: "unkeep", question });
    const remove = make(
      "button",
      { type: "button", className: "link", ariaLabel: `Remove ${text}`, onclick },
      "Remove",
    );
    return make("li", {}, make("label", {}, tick, make("span", { textContent: text })), remove);
  }

  /**
   * By its photo, and by what it has that the one on screen has not.
   * @param {Question} question
   */
  describe(question) {
    const { config, state } = this.page;
    const { name, id } = question.source;
    if (id !== state.shown?.question.source.id) return name;
    const own = differences(question, state.shown.question).map((key) => {
      const value = question.settings[key];
      return `${config.labels[key] ?? key}${value && value.length < 40 ? ` ${value}` : ""}`;
    });
    return own.length ? `${name}: ${own.slice(0, KEPT_DIFFERENCES).join(", ")}` : `${name} (on screen)`;
  }
}
