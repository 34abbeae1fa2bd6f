// The parts that show views as pictures: the thumbnails, one view's card, and TNT's views without and with the noise.

import { all, data, make, one, within } from "./dom.js";

/**
 * @import { Player } from "./player.js"
 * @typedef {{name: string, colour: string, score: string}} Answer
 * @typedef {{name: string, picture: string, classes: Answer[]}} Crop
 */

/** @param {Answer} answer */
function classLine({ name, colour, score }) {
  const swatch = make("i", { className: "swatch" });
  swatch.style.background = colour;
  const label = make("span", { textContent: name, title: name });
  return make("div", { className: "class-line" }, swatch, label, make("b", { textContent: score }));
}

/** A part that draws some of the story again only when that has changed. */
class CropsPart {
  /** @type {unknown} */
  source;

  /**
   * @param {HTMLElement} element
   * @param {Player} player
   */
  constructor(element, player) {
    this.element = element;
    this.player = player;
    /** @type {(act: (view: number) => void) => (event: Event) => void} */
    const onView = (act) => (event) => {
      const tile = within(event, "[data-view]");
      if (tile) act(Number(data(tile, "view")));
    };
    element.addEventListener(
      "pointerover",
      onView((view) => player.point(view)),
    );
    element.addEventListener("pointerleave", () => player.point(null));
    element.addEventListener(
      "click",
      onView((view) => player.select(view)),
    );
  }

  /** @param {unknown} source */
  isNew(source) {
    const last = this.source;
    this.source = source;
    return source !== last;
  }
}

export class Thumbnails extends CropsPart {
  draw() {
    const { player, element } = this;
    if (element.closest("[hidden]") || !player.hasScene) return;
    if (this.isNew(player.scene.story.views)) this.fill(player.story("views"));
    const tiles = all(element, ":scope > div");
    const leftOut = player.story("left_out") ?? [];
    const opacity = player.story("view_opacity");
    /** @type {number[]} */
    const order = player.story("view_order") ?? [];
    for (const [place, view] of order.entries()) {
      tiles[view].style.order = String(place);
      one(tiles[view], "img").style.opacity = opacity[view];
      tiles[view].classList.toggle("left-out", leftOut.includes(view));
      tiles[view].ariaSelected = String(view === player.frame.view);
    }
    element.setAttribute("aria-activedescendant", `tta-view-${player.frame.view}`);
  }

  /** @param {Crop[]} crops */
  fill(crops) {
    const { element } = this;
    if (element.children.length !== crops.length) {
      element.replaceChildren(...crops.map(() => make("div", { role: "option" }, make("img", { alt: "" }))));
    }
    for (const [view, tile] of all(element, ":scope > div").entries()) {
      const { name, picture, classes } = crops[view];
      const image = one(tile, "img", HTMLImageElement);
      Object.assign(tile, { id: `tta-view-${view}`, ariaLabel: `${name}: ${classes[0].name}` });
      tile.dataset.view = String(view);
      tile.style.borderColor = classes[0].colour;
      if (image.src !== picture) image.src = picture;
    }
  }
}

export class ViewCard extends CropsPart {
  draw() {
    const { scene, frame } = this.player;
    if (!this.player.hasScene || !this.isNew(scene.story.views[frame.view])) return;
    /** @type {Crop} */
    const { name, picture, classes } = scene.resolve(this.source, frame);
    const lines = make("div", {}, make("strong", { textContent: name }), ...classes.map(classLine));
    this.element.replaceChildren(make("img", { src: picture, alt: "" }), lines);
  }
}

export class TuningViews extends CropsPart {
  pictures = "";
  overlaid = "";

  draw() {
    const { player, element } = this;
    if (element.closest("[hidden]")) return;
    /** @type {{view: number, picture: string}[]} */
    const views = player.story("tuning_views") ?? [];
    if (this.isNew(player.scene.story.tuning_views)) {
      const pictures = JSON.stringify(this.source ?? []);
      if (pictures !== this.pictures) element.replaceChildren(...views.map(({ view, picture }) => pair(view, picture)));
      Object.assign(this, { pictures, overlaid: "" });
    }
    const pairs = all(element, ":scope > div");
    for (const each of pairs) each.classList.toggle("selected", Number(data(each, "view")) === player.frame.view);
    const [noise, wanted] = [player.story("noise_picture"), `${player.frame.tnt_step} ${player.frame.gain}`];
    if (!noise || wanted === this.overlaid) return;
    this.overlaid = wanted;
    const [clean, noisy] = [player.story("clean_answers"), player.story("noisy_answers")];
    for (const [place, each] of pairs.entries()) {
      each.children[1].replaceWith(classLine(clean[place]));
      each.children[3].replaceWith(classLine(noisy[place]));
    }
    this.overlay(pairs, noise, player.story("noise_opacity"));
  }

  /**
   * Lays the noise picture over each view. Its mid-grey leaves a pixel as it is.
   * @param {HTMLElement[]} pairs
   * @param {string} noise
   * @param {number} opacity
   */
  async overlay(pairs, noise, opacity) {
    const { overlaid, source } = this;
    const grain = make("img", { src: noise });
    const images = pairs.map((each) => [...each.querySelectorAll("img")]);
    await Promise.all([grain, ...images.map(([clean]) => clean)].map((image) => image.decode()));
    if (overlaid !== this.overlaid || source !== this.source) return;
    const canvas = make("canvas", { width: grain.naturalWidth, height: grain.naturalHeight });
    const context = canvas.getContext("2d", { willReadFrequently: true });
    if (!context) return;
    /** @param {HTMLImageElement} image */
    const pixelsOf = (image) => {
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, canvas.width, canvas.height);
    };
    const layer = pixelsOf(grain).data;
    for (const [clean, noisy] of images) {
      const pixels = pixelsOf(clean);
      const levels = pixels.data;
      for (let i = 0; i < levels.length; i++) if (i % 4 < 3) levels[i] += opacity * (layer[i] - 127.5);
      context.putImageData(pixels, 0, 0);
      noisy.src = canvas.toDataURL();
    }
  }
}

/** @type {(view: number, picture: string) => HTMLElement} */
function pair(view, picture) {
  const clean = make("img", { src: picture, alt: `View ${view} without noise` });
  const made = make("div", {}, clean, make("div"), make("img", { alt: `View ${view} with noise` }), make("div"));
  made.dataset.view = String(view);
  return made;
}
