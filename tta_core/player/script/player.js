// Draws a scene from a view. The view is its host's: the player only asks for changes to it.

import { Thumbnails, TuningViews, ViewCard } from "./crops.js";
import { all, data, onClick, one, setText } from "./dom.js";
import { FigurePanel } from "./figure.js";
import { Headline } from "./headline.js";
import { listenToKeys } from "./keys.js";
import { Playback } from "./playback.js";
import { Scene } from "./scene.js";
import { MAP_TAB, NOISE_TAB, zoomed } from "./view.js";

/**
 * @import { Frame, Payload } from "./scene.js"
 * @import { Tab, View } from "./view.js"
 *
 * @typedef {object} PlayerHost
 * @property {(changes: Partial<View>) => void} change It answers with `look`.
 * @property {(settings: Record<string, number>) => void} [changeSettings]
 * @property {(assets: string[]) => void} [fetchAssets]
 */

const INSPECTING = ["maths", "charts", "views"]; // these speak of one view, so it is marked even if none was chosen
const VOTES_CHART = "template-votes";

/** @type {(value: number, decimals?: number) => string} */
function formatNumber(value, decimals) {
  if (decimals) return value.toFixed(decimals);
  if (value === 0 || Math.abs(value) >= 1e-4) return String(Number(value.toPrecision(3)));
  return value.toExponential(2).replace("-", "−");
}

export class Player extends EventTarget {
  scene = new Scene();
  /** @type {Frame & {view: number}} */
  frame = { view: 0 };
  /** @type {number | null} */
  pointed = null;
  theme = "light";
  narrow = matchMedia("(max-width: 640px)");
  stacked = matchMedia("(max-width: 1000px)");
  drawing = 0;

  /**
   * @param {HTMLElement} root
   * @param {View} view
   * @param {PlayerHost} host
   */
  constructor(root, view, host) {
    super();
    this.root = root;
    this.view = view;
    this.host = host;
    this.switches = /** @type {HTMLButtonElement[]} */ (all(root, "[data-set]"));
    this.chartButtons = this.switches.filter((button) => data(button, "set") === "chart");
    this.conditionals = all(root, "[data-when]");
    this.texts = all(root, "[data-text]");
    this.fitted = all(root, "[data-fit]");
    /** @type {FigurePanel[]} */
    this.figures = all(root, "[data-figure]").map((element) => new FigurePanel(element, this));
    /** @type {Playback[]} */
    this.playbacks = all(root, "[data-transport]").map((element) => new Playback(element, this));
    /** @type {{draw(): void}[]} */
    this.parts = [
      new Headline(one(root, "[data-headline]"), this),
      ...this.playbacks,
      ...all(root, "[data-thumbnails]").map((element) => new Thumbnails(element, this)),
      ...all(root, "[data-view-card]").map((element) => new ViewCard(element, this)),
      ...all(root, "[data-tuning-views]").map((element) => new TuningViews(element, this)),
    ];
    this.tooltip = one(root, ".tooltip");
    this.everyUpdate = one(root, "[data-every-update]", HTMLInputElement);

    for (const button of this.switches)
      button.addEventListener("click", () => this.choose(data(button, "set"), button.value));
    this.everyUpdate.addEventListener("change", () => host.change({ every_update: this.everyUpdate.checked }));
    onClick(root, "[data-toggle-theme]", () => this.setTheme(this.theme === "dark" ? "light" : "dark"));
    this.narrow.addEventListener("change", () => this.look(this.view));
    listenToKeys(this);
  }

  get prefersStillness() {
    return matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  get hasScene() {
    return Boolean(this.scene.story.views);
  }

  get playback() {
    return this.playbacks[this.view.tab === NOISE_TAB ? 1 : 0];
  }

  get shownFigures() {
    return this.figures.filter((figure) => figure.shown).map((figure) => figure.name);
  }

  /** @param {string} key */
  story(key) {
    return this.scene.resolve(this.scene.story[key], this.frame);
  }

  /**
   * Until a tab has been drawn, any panel may be among its own.
   * @type {(name: string) => boolean}
   */
  hasPanel = (name) => this.scene.story.panels?.includes(name) ?? true;

  /** @type {(view: View) => boolean} */
  hasDrawer = ({ tab, options }) => {
    const button = this.switches.find(
      (each) => each.isConnected && each.matches(`[data-set=more][value=${options.more}]`),
    );
    return button !== undefined && (button.dataset.when?.split(/[=|]/).includes(tab) ?? true);
  };

  /**
   * Choosing the selected view again lets it go.
   * @param {number} view
   */
  select(view) {
    this.host.change({ selected: view === this.view.selected ? null : view });
  }

  /** @param {string} theme */
  setTheme(theme) {
    this.theme = theme;
    this.look(this.view);
  }

  /**
   * @param {string} key
   * @param {string} value
   * @returns {void}
   */
  choose(key, value) {
    if (key === "tab") return this.host.change({ tab: /** @type {Tab} */ (value) });
    const isAgain = this.frame[key] === value;
    if (isAgain && key === "more" && value !== "none") return this.choose(key, "none");
    if (isAgain && value === "outcome") return this.choose(key, "class");
    const movesTheMap = key === "zoom" || (key === "projection" && value !== this.view.options.projection);
    this.host.change({
      options: { ...this.view.options, [key]: value },
      ...(movesTheMap && zoomed(this.view, "map", null)),
    });
    // On a phone the drawer lies over the foot of the page, so what it changes must be above it.
    if (key === "more" && value !== "none" && this.stacked.matches)
      one(this.root, ".stage:not([hidden])").scrollIntoView();
  }

  /**
   * @param {Payload} payload
   * @param {boolean} keep Whether it adds to the last scene.
   */
  load(payload, keep) {
    const { scene, view } = this;
    const [hadEnsemble, hadViews] = [Boolean(scene.story.ensemble), scene.story.view_count];
    scene.load(payload, keep);
    const { ensemble, view_count } = scene.story;
    if (view_count !== hadViews) this.point(null);
    this.look(this.view);
    const [usual] = this.chartButtons;
    const { chart } = this.view.options;
    if (ensemble && !hadEnsemble && chart === usual.value) this.choose("chart", VOTES_CHART);
    if (this.hasScene && view.tab === MAP_TAB && !ensemble && chart === VOTES_CHART) this.choose("chart", usual.value);
  }

  /** The map's next picture is of the same views in other places. */
  glide() {
    for (const figure of this.figures) figure.glides = figure.name === "map" && !this.prefersStillness;
  }

  /**
   * Shows and hides at once, so that a host can ask which figures are on screen. Drawing waits for the next frame.
   * @param {View} view
   */
  look(view) {
    if (view.tab !== this.view.tab) this.playback.pause();
    this.view = view;
    this.scene.tab = view.tab;
    const { story } = this.scene;
    // A chart that the leading method lacks gives way to its first.
    for (const button of this.chartButtons) button.hidden = !this.hasPanel(button.value);
    const charts = this.chartButtons.filter(({ hidden }) => !hidden).map(({ value }) => value);
    this.frame = {
      ...view.options,
      chart: charts.includes(view.options.chart) ? view.options.chart : charts[0],
      ...Object.fromEntries(this.playbacks.map(({ key, step }) => [key, step])),
      tab: view.tab,
      more: this.hasDrawer(view) ? view.options.more : "none",
      view: Math.min(this.pointed ?? view.selected ?? story.leading_view ?? 0, (story.view_count ?? 1) - 1),
      selection:
        (this.pointed ?? view.selected) !== null || INSPECTING.includes(view.options.more) ? "shown" : "hidden",
      picked: view.selected === null ? 0 : Math.min(view.selected + 1, story.view_count ?? 0),
      theme: this.theme,
      screen: this.narrow.matches ? "narrow" : "wide",
    };
    for (const element of this.conditionals) {
      const [key, value] = data(element, "when").split("=");
      element.toggleAttribute("hidden", !value.split("|").includes(String(this.frame[key] ?? this.story(key))));
    }
    for (const button of this.switches) button.ariaPressed = String(this.frame[data(button, "set")] === button.value);
    this.everyUpdate.checked = view.every_update;
    this.root.style.setProperty("--rows", story.compared_count ?? "");
    this.root.classList.toggle("no-photo", story.has_photo === false);
    for (const key of ["theme", "tab", "more"]) {
      if (data(this.root, key) !== this.frame[key]) this.root.dataset[key] = String(this.frame[key]);
    }
    this.redraw();
  }

  /**
   * Pointing lights a view for as long as it lasts.
   * @param {number | null} view
   * @param {MouseEvent} [event] Puts its crop beside the pointer.
   */
  point(view, event) {
    this.tooltip.hidden = view === null || !event;
    if (view !== null && event) {
      const left = Math.min(event.clientX + 16, innerWidth - this.tooltip.offsetWidth - 8);
      this.tooltip.style.translate = `${left}px ${event.clientY + 20}px`;
    }
    if (view === this.pointed) return;
    this.pointed = view;
    this.look(this.view);
  }

  redraw() {
    this.drawing ||= requestAnimationFrame(() => {
      this.drawing = 0;
      this.draw();
    });
  }

  draw() {
    const { missing } = this.scene;
    missing.clear();
    for (const figure of this.figures) figure.draw();
    for (const element of this.texts) {
      const value = this.story(data(element, "text")) ?? "";
      setText(element, typeof value === "number" ? formatNumber(value, this.story(data(element, "decimals"))) : value);
    }
    for (const line of this.fitted) line.style.setProperty("--letters", String(line.textContent.length));
    for (const part of this.parts) part.draw();
    this.root.classList.toggle("awaiting-frames", missing.size > 0);
    if (missing.size) this.host.fetchAssets?.([...missing]);
    this.dispatchEvent(new Event("drawn"));
  }
}
