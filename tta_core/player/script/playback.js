// One method's position in time. Every frame shown is a real step of the trace: nothing is interpolated.

import { data, onClick, one } from "./dom.js";

/**
 * @import { Player } from "./player.js"
 * @typedef {"first" | "back" | "play" | "forward" | "last"} Move
 */

const TRAVEL_MS = 450; // to run through the updates between two stops
const REST_MS = 650; // to read each stop
const MAX_TRAVEL_FRAMES = 5;

export class Playback {
  timer = 0;

  /**
   * @param {HTMLElement} element
   * @param {Player} player
   */
  constructor(element, player) {
    this.element = element;
    this.player = player;
    this.key = /** @type {"step" | "tnt_step"} */ (data(element, "transport"));
    this.slider = one(element, "input", HTMLInputElement);
    this.slider.addEventListener("input", () => this.seek(this.slider.valueAsNumber));
    onClick(element, "[data-go]", (button) => this[/** @type {Move} */ (data(button, "go"))]());
  }

  /** @returns {number} */
  get end() {
    return (this.player.scene.story[`${this.key}_count`] ?? 1) - 1;
  }

  /** @returns {number} */
  get step() {
    return Math.min(this.player.view[this.key] ?? Infinity, this.end);
  }

  /** @returns {number[]} */
  get stops() {
    if (this.player.view.every_update) return Array.from({ length: this.end + 1 }, (_, step) => step);
    return this.player.story(`${this.key}_stops`) ?? [0];
  }

  get nextStop() {
    return this.stops.find((stop) => stop > this.step) ?? this.end;
  }

  /**
   * A viewer who is at the end stays there as the trace grows or changes.
   * @param {number} step
   */
  show(step) {
    this.player.host.change({ [this.key]: step >= this.end ? null : Math.max(0, step) });
  }

  /** @param {number} step */
  seek(step) {
    this.pause();
    this.show(step);
  }

  first() {
    this.seek(0);
  }

  last() {
    this.seek(this.end);
  }

  back() {
    this.seek(this.stops.findLast((stop) => stop < this.step) ?? 0);
  }

  forward() {
    this.seek(this.nextStop);
  }

  play() {
    if (this.timer) return this.pause();
    const restart = this.step >= this.end;
    if (restart) this.show(0);
    this.after(restart ? REST_MS : 0, () => this.setOut());
    this.player.redraw();
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = 0;
    this.player.redraw();
  }

  /**
   * Waits on while the present frame's pictures are still on their way.
   * @param {number} milliseconds
   * @param {() => void} act
   */
  after(milliseconds, act) {
    this.timer = setTimeout(() => (this.player.scene.missing.size ? this.after(50, act) : act()), milliseconds);
  }

  setOut() {
    const most = this.player.prefersStillness ? 1 : MAX_TRAVEL_FRAMES;
    const frames = Math.max(1, Math.min(this.nextStop - this.step, most));
    this.travel(this.nextStop, frames, TRAVEL_MS / frames);
  }

  /** @type {(target: number, frames: number, milliseconds: number) => void} */
  travel = (target, frames, milliseconds) => {
    this.show(this.step + Math.ceil((target - this.step) / frames));
    if (this.step >= this.end) this.pause();
    else if (frames > 1) this.after(milliseconds, () => this.travel(target, frames - 1, milliseconds));
    else this.after(this.player.view.every_update ? REST_MS / 2 : REST_MS, () => this.setOut());
  };

  draw() {
    const ariaValueText = this.player.story(`${this.key}_label`) ?? "";
    Object.assign(this.slider, { max: this.end, value: this.step, ariaValueText });
    this.element.classList.toggle("playing", Boolean(this.timer));
    one(this.element, "[data-go=play]").ariaLabel = this.timer ? "Pause" : "Play";
  }
}
