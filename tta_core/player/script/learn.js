// The story: slides that are turned by scrolling, swiping or the arrow keys. It changes nothing but the slide's number.

import { data, make, onClick, one, setText, within } from "./dom.js";
import { headlinePiece } from "./headline.js";
import { Scene } from "./scene.js";

/**
 * @import { Player } from "./player.js"
 * @import { Frame } from "./scene.js"
 *
 * @typedef {object} Slide As slides.py makes it.
 * @property {{text: string}[]} headline
 * @property {string} text
 * @property {Drawing[]} figures
 * @property {string} task
 * @property {number} steps
 * @property {string[]} choices
 * @property {Frame} frame
 * @property {string} credit
 *
 * @typedef {{scene?: {slides: Slide[], frame: Frame}, assets: Record<string, unknown>, error?: string}} Story
 */

/** @type {Record<string, number>} */
const TURNS = { ArrowRight: 1, ArrowDown: 1, PageDown: 1, ArrowLeft: -1, ArrowUp: -1, PageUp: -1 };
const SETTLE_MS = 90;

export class Learn {
  scene = new Scene();
  /** @type {(() => void)[]} */
  painters = [];
  requests = 0;
  timer = 0;
  shown = 0; // the slide that was last drawn

  /**
   * @param {Player} player
   * @param {() => Promise<Story> | null} fetchStory Null while there is no photo to tell it on.
   */
  constructor(player, fetchStory) {
    const dialog = one(player.root, ".learn", HTMLDialogElement);
    this.player = player;
    this.dialog = dialog;
    this.fetchStory = fetchStory;
    this.slides = one(dialog, ".slides");
    this.note = one(dialog, "[role=status]");
    onClick(player.root, "[data-learn]", () => this.goTo(1));
    onClick(dialog, "[data-turn]", (button) => this.turn(Number(data(button, "turn"))));
    onClick(dialog, "[data-close]", () => dialog.close());
    dialog.addEventListener("close", () => this.goTo(0));
    dialog.addEventListener("keydown", (event) => {
      if (!(event.key in TURNS) || event.altKey || within(event, "[type=range]")) return;
      event.preventDefault();
      this.turn(TURNS[event.key]);
    });
    this.slides.addEventListener("scroll", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => dialog.open && this.goTo(this.scrolledTo), SETTLE_MS);
    });
    new ResizeObserver(() => player.redraw()).observe(this.slides);
    player.addEventListener("drawn", () => this.draw());
  }

  /** From 1, or 0 when the story is closed. */
  get place() {
    return Number(this.player.view.options.learn);
  }

  get scrolledTo() {
    return 1 + Math.round(this.slides.scrollTop / this.slides.clientHeight);
  }

  /** @param {number} place */
  goTo(place) {
    if (place !== this.place) this.player.choose("learn", String(place));
  }

  /** @param {number} by */
  turn(by) {
    if (!this.painters.length) return;
    this.goTo(this.place + by > this.painters.length ? 0 : Math.max(1, this.place + by));
  }

  draw() {
    const { dialog, place, slides, painters } = this;
    if (!place) return dialog.close();
    if (!dialog.open) this.open();
    if (!painters.length) return;
    if (this.scrolledTo !== place && this.shown !== place) slides.scrollTop = (place - 1) * slides.clientHeight;
    this.shown = place;
    setText(one(dialog, "[data-place]"), `${place} of ${painters.length}`);
    setText(one(dialog, "[data-turn='1']"), place < painters.length ? "Next" : "Done");
    for (const [index, slide] of [...slides.children].entries()) slide.toggleAttribute("inert", index !== place - 1);
    for (const paint of painters.slice(Math.max(0, place - 2), place + 1)) paint();
  }

  async open() {
    const fetching = this.fetchStory();
    if (!fetching) return;
    const request = ++this.requests;
    for (const figure of this.slides.querySelectorAll(".js-plotly-plot")) window.Plotly?.purge(figure);
    Object.assign(this, { painters: [], shown: 0, scene: new Scene() });
    this.slides.replaceChildren();
    setText(this.note, "Drawing…");
    this.dialog.showModal();
    const { scene, assets, error } = await fetching;
    if (request !== this.requests) return;
    setText(this.note, error ?? "");
    if (!scene) return;
    this.scene.add(assets);
    this.painters = scene.slides.map((slide) => this.add(slide, { ...scene.frame, ...slide.frame }));
    this.player.redraw();
  }

  /**
   * @param {Slide} slide
   * @param {Frame} frame
   * @returns {() => void} What draws its figures, if anything has changed.
   */
  add(slide, frame) {
    const figures = slide.figures.map(() => make("div"));
    let painted = "";
    const paint = () => {
      const sizes = figures.map(({ clientWidth, clientHeight }) => ({ width: clientWidth, height: clientHeight }));
      const now = { ...frame, tnt_step: frame.step, theme: this.player.theme, screen: this.player.frame.screen };
      if (!window.Plotly || JSON.stringify([now, sizes]) === painted) return;
      painted = JSON.stringify([now, sizes]);
      for (const [index, element] of figures.entries()) {
        const figure = this.scene.resolve(slide.figures[index], now);
        window.Plotly.react(element, figure.data, { ...figure.layout, ...sizes[index] }, { staticPlot: true });
      }
    };
    const words = [make("h2", {}, ...slide.headline.map(headlinePiece)), make("p", { textContent: slide.text })];
    const task = make(
      "div",
      { className: "task" },
      make("span", { textContent: slide.task }),
      slideControl(slide, frame, paint),
    );
    const pictures = make("div", { className: "pictures", role: "img", ariaLabel: slide.task }, ...figures);
    this.slides.append(
      make("section", { className: "slide" }, ...words, pictures, task, make("small", { textContent: slide.credit })),
    );
    return paint;
  }
}

/** @type {(slide: Slide, frame: Frame, paint: () => void) => HTMLElement} */
function slideControl({ steps, choices, task }, frame, paint) {
  if (!choices.length) {
    const slider = make("input", { type: "range", max: steps, value: frame.step, ariaLabel: task });
    slider.addEventListener("input", () => {
      frame.step = slider.valueAsNumber;
      paint();
    });
    return slider;
  }
  const buttons = choices.map((textContent) => make("button", { type: "button", textContent }));
  /** @param {number} choice */
  const choose = (choice) => {
    frame.choice = choice;
    for (const [index, button] of buttons.entries()) button.ariaPressed = String(index === choice);
  };
  for (const [index, button] of buttons.entries()) {
    button.addEventListener("click", () => {
      choose(index);
      paint();
    });
  }
  choose(Number(frame.choice));
  return make("div", { className: "switch" }, ...buttons);
}
