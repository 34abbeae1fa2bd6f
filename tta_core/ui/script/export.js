// The export dialog: a preview of exactly what will be written, its caption, and a button for each format.

import { data, make, onClick, one, setText } from "../../player/script/dom.js";
import { NOISE_TAB, TABS } from "../../player/script/view.js";
import { decoded } from "./server.js";
import { progressText } from "./status.js";

/**
 * @import { Page } from "./page.js"
 * @import { Result } from "./types.js"
 */

export class ExportDialog {
  previews = 0;
  /** @type {Set<string>} */
  making = new Set();
  /** @type {Result | null} */
  previewed = null;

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
    onClick(page.root, "[data-export]", () => this.open());
    onClick(dialog, "[data-close]", () => dialog.close());
    onClick(dialog, "[data-format]", (button) => this.download(data(button, "format")));
    dialog.addEventListener("change", () => this.drawPreview());
    dialog.addEventListener("submit", (event) => event.preventDefault());
  }

  open() {
    const { player } = this.page;
    const { tab } = player.view;
    player.playback.pause();
    const options = [...this.panel.options];
    for (const option of options) {
      const isOffered = player.story("panels")?.length ? player.hasPanel(option.value) : data(option, "tab") === tab;
      Object.assign(option, { hidden: !isOffered, disabled: !isOffered });
    }
    if (this.panel.selectedOptions[0]?.hidden ?? true)
      this.panel.selectedIndex = options.findIndex(({ hidden }) => !hidden);
    one(this.dialog, "[data-format=npy]").hidden = tab !== NOISE_TAB;
    this.dialog.showModal();
    this.drawPreview();
  }

  /** A result that arrives behind the open dialog is what its buttons will now export. */
  draw() {
    /** @type {(result: Result | null) => string} */
    const key = (result) => JSON.stringify([result?.question, result?.about.complete]);
    if (this.dialog.open && key(this.page.state.shown) !== key(this.previewed)) this.drawPreview();
  }

  /** @param {string} path */
  async ask(path) {
    const { shown, view, made, job } = this.page.state;
    if (!shown) return { error: "There is no result to export yet." };
    if (job && view.tab === NOISE_TAB && !shown.about.complete.includes(NOISE_TAB)) {
      return { error: "TNT is still running. Wait for it, or cancel it to go back to the last finished result." };
    }
    const tabs = TABS.filter((tab) => made.includes(shown.about.results[tab]));
    const figure = this.panel.value;
    const steps = figure === "filmstrip" ? (this.steps.value.match(/\d+/g) ?? []).map(Number) : [];
    const query = { question: shown.question, view, tabs, figure, size: this.size.value, steps };
    return this.page.server.askOfResult(path, query, (progress) => setText(this.note, progressText(progress)));
  }

  /** @param {string} [error] */
  report(error) {
    setText(this.note, error ?? [...this.making].map((name) => `Making ${name}…`).join(" "));
  }

  async drawPreview() {
    const { preview } = this;
    const turn = ++this.previews;
    this.previewed = this.page.state.shown;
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
  }
}

/** @type {(content: Blob, name: string) => void} */
export function save(content, name) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
