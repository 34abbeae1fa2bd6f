// The sentence that says what happened, with each class in its colour and marked right or wrong.

import { make } from "./dom.js";

/** @import { Player } from "./player.js" */

/** @type {(piece: {text: string, colour?: string, mark?: string}) => Node | string} */
export function headlinePiece({ text, colour, mark }) {
  if (!colour) return text;
  const name = make("b", { textContent: text });
  name.style.textDecorationColor = colour;
  return mark
    ? make("span", {}, name, make("i", { textContent: `\u00a0${mark}`, className: mark === "✓" ? "right" : "wrong" }))
    : name;
}

export class Headline {
  written = "";

  /**
   * @param {HTMLElement} element
   * @param {Player} player
   */
  constructor(element, player) {
    this.element = element;
    this.player = player;
  }

  draw() {
    const pieces = this.player.story("headline") ?? [];
    if (JSON.stringify(pieces) === this.written) return;
    this.written = JSON.stringify(pieces);
    this.element.replaceChildren(...pieces.map(headlinePiece));
  }
}
