// An evaluation's table and figures, and the photos that each row fixed and broke.

import { all, data, make, onClick, one, pause, setText } from "../../player/script/dom.js";
import { questionOf } from "./question.js";
import { decoded } from "./server.js";

/**
 * @import { Tab } from "../../player/script/view.js"
 * @import { Page } from "./page.js"
 * @import { Question } from "./types.js"
 * @typedef {{title: string, caption: string, figures: Record<string, Drawing>}} ResultsChart
 * @typedef {{text: string, photos: {number: number, text: string, amount: string}[]}} Sway
 * @typedef {{number: number, text: string, sway: Sway | null}} ChangedPhoto
 * @typedef {{count: number, photos: ChangedPhoto[]}} Gallery
 * @typedef {{label: string, baseline: string, opens: boolean, charts: ResultsChart[], fixed: Gallery, broke: Gallery, tab: Tab, methods: string[], teaser: {tab: Tab, method: string} | null}} Galleries
 * @typedef {{heading: string, table: string[][], charts: ResultsChart[], galleries: Record<string, Galleries>, first: string, has_curves: boolean, has_photos: boolean, error?: string}} Results
 */

const RESULTS_CHART_HEIGHT = 250;

export class ResultsDialog {
  /** @type {Results | null} */
  results = null;
  /** @type {number[]} In the order of their ticks, which is that of the teaser's rows. */
  ticked = [];

  /**
   * @param {HTMLDialogElement} dialog
   * @param {Page} page
   */
  constructor(dialog, page) {
    this.dialog = dialog;
    this.page = page;
    this.method = one(dialog, "select", HTMLSelectElement);
    this.sway = one(dialog, "[data-sway]");
    one(page.root, "[data-results]").hidden = !page.config.has_results;
    onClick(page.root, "[data-results]", () => dialog.showModal());
    onClick(dialog, "[data-close]", () => dialog.close());
    onClick(dialog, "[data-untick]", () => this.tick([]));
    onClick(dialog, "[data-teaser]", () => this.exportTeaser());
    this.method.addEventListener("change", () => this.drawRow());
    // Opening the dialog gives this a width too, so the charts take the page's theme of the moment.
    new ResizeObserver(() => this.drawCharts()).observe(one(dialog, ".note"));
  }

  get chosen() {
    return this.results?.galleries[this.method.value];
  }

  /** @param {boolean} show */
  async load(show) {
    /** @type {Results} */
    const results = await decoded(await this.page.server.post("results"));
    if (results.error) return this.page.note({ error: results.error });
    this.results = results;
    setText(one(this.dialog, ".note"), results.heading);
    const rows = results.table.map((cells, row) => {
      return make("tr", {}, ...cells.map((textContent, column) => make(row && column ? "td" : "th", { textContent })));
    });
    one(this.dialog, "table").replaceChildren(...rows);
    // A curve has a row for each point, and says more than that long table.
    if (results.has_curves) one(this.dialog, ".scrolls").before(one(this.dialog, "[data-plots=all]"));
    this.method.replaceChildren(
      ...Object.entries(results.galleries).map(([key, { label }]) => {
        return new Option(label, key, false, key === results.first);
      }),
    );
    this.drawRow();
    if (show) this.dialog.showModal();
  }

  async drawCharts() {
    while (this.dialog.open && !window.Plotly) await pause(100);
    if (!this.dialog.open || !this.results) return;
    this.drawInto(one(this.dialog, "[data-plots=all]"), this.results.charts);
    this.drawInto(one(this.dialog, "[data-plots=row]"), this.chosen?.charts ?? []);
  }

  /**
   * @param {HTMLElement} holder
   * @param {ResultsChart[]} charts
   */
  drawInto(holder, charts) {
    while (holder.children.length < charts.length) {
      holder.append(make("figure", {}, make("h3"), make("div", { role: "img" }), make("figcaption")));
    }
    for (const [place, { title, caption, figures }] of charts.entries()) {
      const figure = holder.children[place];
      const plot = one(figure, "div");
      setText(one(figure, "h3"), title);
      setText(one(figure, "figcaption"), caption);
      plot.ariaLabel = title;
      const { data: traces, layout } = structuredClone(figures[this.page.player.theme]);
      const size = { width: figure.clientWidth, height: RESULTS_CHART_HEIGHT };
      window.Plotly?.react(plot, traces, { ...layout, ...size }, { staticPlot: true });
    }
  }

  drawRow() {
    const { chosen } = this;
    this.sway.hidden = true;
    this.tick([]);
    for (const element of all(this.dialog, "[data-of-a-row]")) element.hidden = !chosen;
    this.drawCharts();
    if (!chosen) return;
    for (const element of all(this.dialog, "[data-baseline]")) setText(element, chosen.baseline);
    const photos = [...chosen.fixed.photos, ...chosen.broke.photos];
    let hint = chosen.opens ? "Click one to explore it." : "";
    if (photos.some(({ sway }) => sway)) hint = "Click one to see what swayed it.";
    if (chosen.teaser) hint += " Tick some to export their teaser.";
    setText(one(this.dialog, "[data-hint]"), hint);
    for (const element of all(this.dialog, "[data-gallery]")) {
      const kind = /** @type {"fixed" | "broke"} */ (data(element, "gallery"));
      const { count, photos } = chosen[kind];
      const tiles = photos.map((photo) => this.tile(photo, chosen));
      element.replaceChildren(...(tiles.length ? tiles : ["None."]));
      setText(
        one(this.dialog, `[data-count=${kind}]`),
        count > photos.length ? `${photos.length} of ${count}` : `${count}`,
      );
    }
  }

  /** @param {number} number */
  picture(number) {
    if (!this.results?.has_photos) return "";
    return make("img", { src: this.page.server.url(`results/${number}.jpg`), alt: "", loading: "lazy" });
  }

  /**
   * @param {ChangedPhoto} photo
   * @param {Galleries} row
   */
  tile(photo, row) {
    const { number, text, sway } = photo;
    const parts = [this.picture(number), make("span", { textContent: text })];
    if (!sway && !row.opens) return make("div", {}, ...parts);
    const onclick = () => (sway ? this.showSway(photo, sway, row) : this.open(number, row));
    const button = make("button", { type: "button", title: text, onclick }, ...parts);
    if (!row.teaser) return button;
    const box = make("input", { type: "checkbox", value: number, ariaLabel: `In the teaser: ${text}` });
    box.addEventListener("change", () => {
      this.tick(box.checked ? [...this.ticked, number] : this.ticked.filter((each) => each !== number));
    });
    return make("div", { className: "tickable" }, button, make("label", {}, box));
  }

  /** @param {number[]} numbers */
  tick(numbers) {
    const isFull = numbers.length >= this.page.config.max_together;
    this.ticked = numbers;
    for (const box of /** @type {HTMLInputElement[]} */ (all(this.dialog, ".tickable input"))) {
      box.checked = numbers.includes(Number(box.value));
      box.disabled = isFull && !box.checked;
    }
    one(this.dialog, "[data-ticked]").hidden = !numbers.length;
    setText(one(this.dialog, "[data-ticked] span"), `${numbers.length} ticked${isFull ? ", the most that fit" : ""}`);
  }

  /** The export dialog opens over this one, so that closing it comes back to the ticks. */
  async exportTeaser() {
    const { teaser, methods = [] } = this.chosen ?? {};
    const asked = await Promise.all(this.ticked.map((number) => this.question(number, methods)));
    const questions = asked.flatMap((each) => ("error" in each ? [] : [each]));
    const failure = asked.find((each) => "error" in each);
    if (failure) setText(one(this.dialog, "[data-ticked] span"), failure.error);
    else if (teaser && this.dialog.open) this.page.export.open({ questions, ...teaser });
  }

  /**
   * @param {number} number
   * @param {string[]} methods
   * @returns {Promise<Question | {error: string}>}
   */
  async question(number, methods) {
    const { name, form, error } = await decoded(await this.page.server.post(`results/${number}`));
    return error ? { error } : questionOf({ id: `result:${number}`, name }, { ...form, methods });
  }

  /**
   * @param {ChangedPhoto} photo
   * @param {Sway} sway
   * @param {Galleries} row
   */
  showSway({ number, text }, sway, row) {
    setText(one(this.sway, "h3"), text);
    setText(one(this.sway, "p"), sway.text);
    const explore = one(this.sway, "button");
    explore.hidden = !row.opens;
    explore.onclick = () => this.open(number, row);
    const tiles = sway.photos.map((each) => {
      return make("div", {}, this.picture(each.number), make("b", { textContent: each.amount }), ` ${each.text}`);
    });
    const own = make("div", { className: "swayed" }, this.picture(number), make("b", { textContent: "This photo" }));
    one(this.sway, ".tiles").replaceChildren(own, ...tiles);
    this.sway.hidden = false;
    this.sway.focus({ preventScroll: true });
    this.sway.scrollIntoView({ block: "nearest" });
  }

  /**
   * @param {number} number
   * @param {Galleries} galleries
   */
  async open(number, { tab, methods }) {
    const { page } = this;
    this.dialog.close();
    const before = page.state.asked;
    const question = await this.question(number, methods);
    if ("error" in question) return page.note(question);
    if (page.state.asked !== before) return;
    page.dispatch({ type: "open", question, view: { tab }, autoplay: true });
  }
}
