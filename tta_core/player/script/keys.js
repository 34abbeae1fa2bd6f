// The keyboard: steps, playing, and moving the selection.

import { within } from "./dom.js";
import { NOISE_TAB } from "./view.js";

/**
 * @import { Move } from "./playback.js"
 * @import { Player } from "./player.js"
 */

/** @type {Record<string, Move>} */
const MOVES = { " ": "play", ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last" };
/** @type {Record<string, number>} */
const SHIFTS = { ArrowUp: -1, ArrowDown: 1 };

/** @param {Player} player */
export function listenToKeys(player) {
  document.addEventListener("keydown", (event) => {
    if (!isForThePlayer(event, player.root) || !player.hasScene) return;
    const shift = within(event, "[data-thumbnails], [data-tuning-views]") && SHIFTS[event.key];
    if (event.key in MOVES) player.playback[MOVES[event.key]]();
    else if (shift) shiftSelection(player, shift);
    else return;
    event.preventDefault();
  });
  // A button that was clicked would take the next Space for itself. One reached by keyboard keeps it.
  player.root.addEventListener("click", (event) => event.detail && within(event, "button, summary")?.blur());
}

/** @type {(event: KeyboardEvent, root: HTMLElement) => boolean} */
function isForThePlayer(event, root) {
  if (event.ctrlKey || event.metaKey || event.altKey) return false;
  const isElsewhere = event.target instanceof Node && !root.contains(event.target) && event.target !== document.body;
  if (isElsewhere || root.querySelector("dialog[open]") || within(event, "[type=text], textarea, select")) return false;
  if (event.key === " ") return !within(event, "button, summary, a, [type=checkbox], [type=radio]");
  return !within(event, "[type=range], [type=radio]");
}

/** @type {(player: Player, shift: number) => void} */
function shiftSelection(player, shift) {
  /** @type {number[] | undefined} */
  const order =
    player.view.tab === NOISE_TAB
      ? player.story("tuning_views")?.map((/** @type {{view: number}} */ each) => each.view)
      : player.story("view_order");
  if (!order) return;
  const selected = order.at((order.indexOf(player.frame.view) + shift) % order.length);
  player.point(null);
  player.host.change({ selected });
}
