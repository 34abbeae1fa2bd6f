// An evaluation's table, and the photos that each method fixed and broke.

import { all, data, make, onClick, one, setText } from "../../player/script/dom.js";
import { questionOf } from "./question.js";
import { decoded } from "./server.js";

/**
 * @import { Tab } from "../../player/script/view.js"
 * @import { Page } from "./page.js"
 * @typedef {{count: number, photos: {number: number, text: string}[]}} Gallery
 * @typedef {{label: string, fixed: Gallery, broke: Gallery, tab: Tab, methods: string[]}} Galleries
 */

export class ResultsDialog {
  /** @type {Record<string, Galleries>} */
  galleries = {};

  /**
   * @param {HTMLDialogElement} dialog
   * @param {Page} page
   */
  constructor(dialog, page) {
    this.dialog = dialog;
    this.page = page;
    this.method = one(dialog, "select", HTMLSelectElement);
    one(page.root, "[data-results]").hidden = !page.config.has_results;
    onClick(page.root, "[data-results]", () => dialog.showModal());
    onClick(dialog, "[data-close]", () => dialog.close());
    this.method.addEventListener("change", () => this.drawGalleries());
  }

  /** @param {boolean} show */
  async load(show) {
    /** @type {{heading: string, table: string[][], galleries: Record<string, Galleries>, first: string, error?: string}} */
    const { heading, table, galleries, first, error } = await decoded(await this.page.server.post("results"));
    if (error) return this.page.note({ error });
    this.galleries = galleries;
    setText(one(this.dialog, ".note"), heading);
    const rows = table.map((cells, row) => {
      return make("tr", {}, ...cells.map((textContent, column) => make(row && column ? "td" : "th", { textContent })));
    });
    one(this.dialog, "table").replaceChildren(...rows);
    this.method.replaceChildren(
      ...Object.entries(galleries).map(([name, { label }]) => new Option(label, name, false, name === first)),
    );
    this.drawGalleries();
    if (show) this.dialog.showModal();
  }

  drawGalleries() {
    const chosen = this.galleries[this.method.value];
    for (const element of all(this.dialog, "[data-gallery]")) {
      const kind = /** @type {"fixed" | "broke"} */ (data(element, "gallery"));
      const { count, photos } = chosen?.[kind] ?? { count: 0, photos: [] };
      const tiles = photos.map(({ number, text }) => {
        const picture = make("img", { src: this.page.server.url(`results/${number}.jpg`), alt: "", loading: "lazy" });
        const onclick = () => this.open(number, chosen);
        return make("button", { type: "button", title: text, onclick }, picture, make("span", { textContent: text }));
      });
      element.replaceChildren(...(tiles.length ? tiles : ["None."]));
      setText(
        one(this.dialog, `[data-count=${kind}]`),
        count > photos.length ? `${photos.length} of ${count}` : `${count}`,
      );
    }
  }

  /**
   * @param {number} number
   * @param {Galleries} galleries
   */
  async open(number, { tab, methods }) {
    const { page } = this;
    this.dialog.close();
    const before = page.state.asked;
    const { name, form, error } = await decoded(await page.server.post(`results/${number}`));
    if (error) return page.note({ error });
    if (page.state.asked !== before) return;
    const question = questionOf({ id: `result:${number}`, name }, { ...form, methods });
    page.dispatch({ type: "open", question, view: { tab }, autoplay: true });
  }
}
