// The export dialog: a preview of exactly what will be written, its caption, and a button for each format.

import { all, data, make, onClick, one, setText } from "../../player/script/dom.js";
import { NOISE_TAB, TABS } from "../../player/script/view.js";
import { KeptList } from "./kept.js";
import { forServer } from "./question.js";
import { Remaking } from "./remaking.js";
import { decoded } from "./server.js";
import { progressText } from "./status.js";

/**
 * @import { Tab } from "../../player/script/view.js"
 * @import { Page } from "./page.js"
 * @import { Query } from "./server.js"
 * @import { Question } from "./types.js"
 * @typedef {{questions: Question[], tab: Tab, method: string}} Ticked Photos from Results, in place of what is on screen.
 */

export class ExportDialog {
  previews = 0;
  /** @type {Set<string>} */
  making = new Set();
  previewed = "";
  /** Those that the figure was last chosen for. */
  sources = "";
  /** @type {Ticked | null} */
  ticked = null;
  /** @type {Remaking | null} */
  remaking = null;

  /**
   * @param {HTMLDialogElement} dialog
   * @param {Page} page
   */
  constructor(dialog, page) {
    this.dialog = dialog;
    this.page = page;
    this.panel = one(dialog, "[name=panel]", HTMLSelectElement);
    this.size = one(dialog, "[name=size]", HTMLSelectElement);
    this.steps = one(dialog, "[name=steps]", HTMLInputElement);
    this.preview = one(dialog, ".preview > div");
    this.caption = one(dialog, "[data-figure-caption]");
    this.note = one(dialog, "[role=status]");
    this.stop = one(dialog, "[data-stop]");
    this.kept = new KeptList(one(dialog, "[data-kept]"), page);
    onClick(page.root, "[data-export]", () => this.open());
    onClick(dialog, "[data-close]", () => dialog.close());
    onClick(dialog, "[data-stop]", () => this.remaking?.cancel());
    onClick(dialog, "[data-format]", (button) => this.download(data(button, "format")));
    dialog.addEventListener("change", () => this.drawPreview());
    dialog.addEventListener("submit", (event) => event.preventDefault());
    dialog.addEventListener("close", () => this.making.size || dialog.open || this.remaking?.cancel());
  }

  get questions() {
    return this.ticked?.questions ?? this.kept.questions;
  }

  /** @param {Ticked | null} ticked */
  open(ticked = null) {
    const { player } = this.page;
    const { tab } = player.view;
    this.ticked = ticked;
    player.playback.pause();
    const options = [...this.panel.options];
    for (const option of options) {
      const isShown = player.story("panels")?.length ? player.hasPanel(option.value) : data(option, "tab") === tab;
      const isOffered = ticked ? option.value === "teaser" : isShown;
      Object.assign(option, { hidden: !isOffered, disabled: !isOffered });
    }
    // New company suggests a figure: one photo's results share a map, and several photos make a teaser.
    const sources = this.questions.map(({ source }) => source.id);
    if (sources.length > 1 && sources.join() !== this.sources)
      this.panel.value = new Set(sources).size > 1 ? "teaser" : "map";
    this.sources = sources.join();
    if (this.panel.selectedOptions[0]?.hidden ?? true)
      this.panel.selectedIndex = options.findIndex(({ hidden }) => !hidden);
    one(this.dialog, "[data-kept]").hidden = Boolean(ticked);
    this.dialog.showModal();
    this.drawPreview();
  }

  get subject() {
    return JSON.stringify([this.questions, this.ticked ? null : this.page.state.shown?.about.complete]);
  }

  /** A result that arrives behind the open dialog is what its buttons will now export. */
  draw() {
    this.kept.draw();
    if (this.dialog.open && this.subject !== this.previewed) this.drawPreview();
  }

  get style() {
    const fields = /** @type {HTMLInputElement[]} */ (all(this.dialog, "[data-style]"));
    const keys = all(this.dialog, "[data-key]:checked").map((box) => data(box, "key"));
    const style = Object.fromEntries(fields.map((field) => [data(field, "style"), field.value]));
    return { ...style, keys: keys.join() || "none" };
  }

  /** @param {string} path */
  async ask(path) {
    const { questions, ticked } = this;
    const { shown, made, job } = this.page.state;
    const view = { ...this.page.state.view, ...(ticked && { tab: ticked.tab }) };
    if (!questions.length) return { error: "There is no result to export yet." };
    if (!ticked && job && view.tab === NOISE_TAB && !shown?.about.complete.includes(NOISE_TAB)) {
      return { error: "TNT is still running. Wait for it, or cancel it to go back to the last finished result." };
    }
    const figure = this.panel.value;
    const steps = figure === "filmstrip" ? (this.steps.value.match(/\d+/g) ?? []).map(Number) : [];
    const choices = { figure, size: this.size.value, steps, style: this.style, method: ticked?.method };
    let tabs = TABS.filter((tab) => shown && made.includes(shown.about.results[tab]));
    if (ticked || questions.length > 1) {
      tabs = [view.tab];
      const failure = await this.remake(questions.map((question) => ({ question, view, tabs })));
      if (failure) return failure;
    }
    const beside = questions.slice(0, -1).map(forServer);
    const query = { question: questions[questions.length - 1], beside, view, tabs, ...choices };
    return this.page.server.askOfResult(path, query, (progress) => setText(this.note, progressText(progress)));
  }

  /**
   * A second request for the same results, such as for their PDF, waits for the first.
   * @param {Query[]} queries
   */
  async remake(queries) {
    const { remaking: before } = this;
    const subject = JSON.stringify(queries.map(({ question, tabs }) => [question, tabs]));
    if (before?.subject === subject && !before.isCancelled) return before.done;
    if (!this.making.size) before?.cancel();
    const remaking = new Remaking(this.page.server, queries, subject, (text) => {
      this.stop.hidden = false;
      setText(this.note, text);
    });
    this.remaking = remaking;
    const failure = await remaking.done;
    if (this.remaking === remaking) {
      this.remaking = null;
      this.stop.hidden = true;
    }
    return failure;
  }

  /** @param {string} [error] */
  report(error) {
    setText(this.note, error ?? [...this.making].map((name) => `Making ${name}…`).join(" "));
  }

  async drawPreview() {
    const { preview } = this;
    const turn = ++this.previews;
    const { length } = this.questions;
    const isOne = length < 2 && !this.ticked;
    this.previewed = this.subject;
    const many = this.ticked ? "the ticked photos' teaser" : `${length} results together, each at its last step`;
    setText(
      one(this.dialog, "[data-subject]"),
      isOne ? "the picture on screen, at its step and zoom, with your pins" : many,
    );
    one(this.dialog, "[data-of-one-run]").hidden = !isOne;
    one(this.dialog, "[data-format=npy]").hidden = !isOne || this.page.player.view.tab !== NOISE_TAB;
    one(this.dialog, ".control:has([name=steps])").hidden = this.panel.value !== "filmstrip";
    preview.hidden = true;
    setText(this.caption, "");
    setText(this.note, "Drawing…");
    const { figure, caption, error } = await decoded(await this.ask("preview"));
    if (turn !== this.previews) return;
    this.report(error);
    if (error) return;
    await window.Plotly?.newPlot(preview, figure.data, figure.layout, { staticPlot: true });
    if (turn !== this.previews) return;
    const { clientWidth, clientHeight } = one(this.dialog, ".preview");
    const { width, height } = figure.layout;
    preview.style.scale = String(Math.min(1.25, (clientWidth - 16) / width, (clientHeight - 16) / height));
    preview.hidden = false;
    setText(this.caption, caption);
  }

  /** @param {string} format */
  async download(format) {
    const name = `${["ttarun", "html"].includes(format) ? "run" : this.panel.value}.${format}`;
    if (this.making.has(name)) return;
    this.making.add(name);
    this.report();
    const reply = await this.ask(`export?${new URLSearchParams({ name })}`);
    this.making.delete(name);
    if (!(reply instanceof Blob)) {
      this.report(reply.error);
      if (!this.dialog.open) this.page.note({ error: `${name} was not made. ${reply.error}` });
      return;
    }
    this.report();
    save(reply, name);
    if (this.dialog.open && this.preview.hidden) this.drawPreview(); // it was cancelled, and can now be drawn
  }
}

/** @type {(content: Blob, name: string) => void} */
export function save(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
