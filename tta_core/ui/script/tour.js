// Shows the cards of tour.toml. Each one sets up the real page and outlines the part that it is about.

import { all, onClick, one, setText } from "../../player/script/dom.js";
import { exampleQuestion } from "./question.js";

/**
 * @import { Tab } from "../../player/script/view.js"
 * @import { Page } from "./page.js"
 */

export class Tour {
  place = 0;

  /**
   * @param {HTMLElement} element
   * @param {Page} page
   */
  constructor(element, page) {
    this.element = element;
    this.page = page;
    onClick(page.root, "[data-start-tour]", () => this.show(0));
    onClick(element, "[data-tour=back]", () => this.show(this.place - 1));
    onClick(element, "[data-tour=next]", () => this.show(this.place + 1));
    onClick(element, "[data-tour=close]", () => this.close());
    document.addEventListener("keydown", ({ key }) => key === "Escape" && !element.hidden && this.close());
  }

  /** @param {number} place */
  show(place) {
    const { element, page } = this;
    const cards = page.config.tour;
    if (place >= cards.length) return this.close();
    const { title, text, example, settings, state = {}, step = null, focus, autoplay } = cards[place];
    const next = one(element, "[data-tour=next]");
    this.place = place;
    element.hidden = false;
    setText(one(element, "h2"), title);
    setText(one(element, "p"), text);
    setText(one(element, "[data-tour-place]"), `${place + 1} of ${cards.length}`);
    setText(next, place + 1 < cards.length ? "Next" : "Done");
    one(element, "[data-tour=back]").hidden = place === 0;
    const original = exampleQuestion(page.config, example);
    const question = { ...original, settings: { ...original.settings, ...settings } };
    page.dispatch({
      type: "open",
      question,
      view: { tab: /** @type {Tab} */ (state.tab), options: state, step },
      autoplay,
    });
    this.outline(one(page.root, focus));
    next.focus({ preventScroll: true });
  }

  /** @param {HTMLElement | null} target */
  outline(target) {
    for (const each of all(this.page.root, ".spotlight")) each.classList.remove("spotlight");
    target?.classList.add("spotlight");
    target?.scrollIntoView({ block: "nearest" });
  }

  close() {
    this.element.hidden = true;
    this.outline(null);
    one(this.page.root, "[data-start-tour]").focus();
  }
}
