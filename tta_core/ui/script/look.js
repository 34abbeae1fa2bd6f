// A new photo's zero-shot answer and crops, shown over the last result while the views are being encoded.

import { all, make, one } from "../../player/script/dom.js";

/** @import { Look, State } from "./types.js" */

const TILE_SIDE = 128;

export class FirstLook {
  /** @type {Look | undefined} */
  look;
  seen = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    this.crops = one(root, "[data-look-crops]");
  }

  /** @param {State} state */
  draw({ job, shown, asked }) {
    const source = job?.question.source;
    const isAwaited = source?.id === asked.source.id && source.id !== shown?.question.source.id;
    const look = isAwaited ? job?.look : undefined;
    if (look !== this.look) {
      this.look = look;
      this.seen = 0;
      if (look) this.show(look, asked.source.name);
      else this.toggle(false);
    }
    this.seen = Math.max(this.seen, job?.report?.progress?.done ?? 0);
    this.light();
  }

  /**
   * @param {Look} look
   * @param {string} title
   */
  async show(look, title) {
    const picture = make("img", { src: look.photo, alt: "The new photo" });
    await picture.decode();
    if (look !== this.look) return;
    const rows = look.classes.map(({ name, share, score }) => {
      const bar = make("i", { style: `--share: ${100 * share}%` });
      return make("li", {}, make("span", { textContent: name }), make("b", { textContent: score }), bar);
    });
    one(this.root, "[data-look-photo]").replaceChildren(picture, make("strong", { textContent: title }));
    one(this.root, "[data-look-classes]").replaceChildren(...rows);
    this.crops.style.setProperty("--columns", String(Math.ceil(Math.sqrt(look.crops.length))));
    this.crops.replaceChildren(...look.crops.map((crop) => cropTile(picture, crop)));
    this.light();
    this.toggle(true);
  }

  /** Lights the crops that the model has seen. */
  light() {
    for (const tile of all(this.crops, "canvas").slice(0, this.seen)) tile.className = "seen";
  }

  /** @param {boolean} shown */
  toggle(shown) {
    this.root.classList.toggle("looking", shown);
    for (const part of all(this.root, ".look")) part.hidden = !shown;
    if (!shown) this.crops.replaceChildren();
  }
}

/** @type {(picture: HTMLImageElement, crop: Look["crops"][number]) => HTMLCanvasElement} */
function cropTile(picture, { box: [left, top, width, height], flip }) {
  const { naturalWidth: across, naturalHeight: down } = picture;
  const canvas = make("canvas", { width: TILE_SIDE, height: TILE_SIDE });
  const context = canvas.getContext("2d");
  if (flip) context?.setTransform(-1, 0, 0, 1, TILE_SIDE, 0);
  context?.drawImage(picture, left * across, top * down, width * across, height * down, 0, 0, TILE_SIDE, TILE_SIDE);
  return canvas;
}
