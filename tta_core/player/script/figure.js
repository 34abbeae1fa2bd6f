// One Plotly figure: drawing its frame, and what pointing, tapping and dragging on it mean.

import { data, pause, within } from "./dom.js";
import { glideFrom, placesIn } from "./glide.js";
import { zoomed } from "./view.js";

/**
 * @import { Player } from "./player.js"
 * @import { Frame } from "./scene.js"
 * @import { Zoom } from "./view.js"
 */

const PLOTLY_CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: false };
const CLICK_PIXELS = { mouse: 5, touch: 12 };
const HOVER_MS = 60; // Plotly handles one hover in 50 ms

export class FigurePanel {
  size = "";
  glides = false;
  /** @type {{source: Drawing, read: Frame, size: string, zoom?: Zoom} | null} */
  drawn = null;
  /** @type {PointerEvent | null} */
  pressed = null;
  /** @type {Drawing} */
  pointed = null;

  /**
   * @param {HTMLElement} element
   * @param {Player} player
   */
  constructor(element, player) {
    this.element = element;
    this.player = player;
    this.name = data(element, "figure");
    new ResizeObserver(([{ contentRect: box }]) => {
      this.size = box.width && box.height ? `${box.width} ${box.height}` : "";
      player.redraw();
    }).observe(element);
    // Plotly's own click event is lost when a frame is drawn between press and release.
    element.addEventListener("pointerdown", (event) => this.press(event), true);
    document.addEventListener("pointerup", (event) => this.release(event));
    document.addEventListener("pointercancel", () => this.release(null));
    element.addEventListener("pointerleave", ({ pointerType }) => {
      if (!this.pressed && pointerType === "mouse") this.point(null);
    });
  }

  get shown() {
    return !this.element.closest("[hidden]");
  }

  draw() {
    const { element, size, drawn: last } = this;
    const { scene, frame, view } = this.player;
    const [source, zoom] = [scene.figures[this.name], view.zooms[this.name]];
    element.classList.toggle("empty", !source);
    if (!source || !this.shown || !size || !window.Plotly) return;
    const sameFrame = last && Object.entries(last.read).every(([key, value]) => frame[key] === value);
    if (sameFrame && last.source === source && last.size === size && last.zoom === zoom) return;

    /** @type {Frame} */
    const read = {};
    const figure = scene.resolve(source, frame, read);
    if (figure.layout.images?.some((/** @type {Drawing} */ image) => !image.source)) return; // it is on its way
    [figure.layout.width, figure.layout.height] = size.split(" ").map(Number);
    if (zoom) [figure.layout.xaxis.range, figure.layout.yaxis.range] = structuredClone(zoom);
    this.drawn = { source, read, size, zoom };
    const places = this.glides && placesIn(element);
    window.Plotly.react(element, figure.data, figure.layout, PLOTLY_CONFIG);
    if (places) glideFrom(places, element);
    this.glides = false;
    if (!last) this.listen(element);
  }

  /** @param {Drawing} plot */
  listen(plot) {
    plot.on("plotly_relayout", (/** @type {object} */ changes) => {
      if (Object.keys(changes).length) this.zoomTo(structuredClone([plot.layout.xaxis.range, plot.layout.yaxis.range]));
    });
    plot.on("plotly_doubleclick", () => this.zoomTo(null));
    plot.on("plotly_hover", (/** @type {Drawing} */ { points, event }) => this.point(points[0], event));
    plot.on("plotly_unhover", (/** @type {Drawing} */ { event }) => event && !this.pressed && this.point(null));
  }

  /** @param {Zoom | null} zoom */
  zoomTo(zoom) {
    this.player.host.change(zoomed(this.player.view, this.name, zoom));
  }

  /** @param {PointerEvent} event */
  press(event) {
    if (within(event, ".surface")) return; // a tool has it
    this.pressed = event;
    // Plotly swallows the press, so the last control would keep the keys.
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  }

  /** @param {PointerEvent | null} event */
  release(event) {
    const { pressed } = this;
    if (!pressed) return;
    this.pressed = null;
    const kind = pressed.pointerType === "mouse" ? "mouse" : "touch";
    const moved = event ? Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) : Infinity;
    if (moved > CLICK_PIXELS[kind]) this.point(null);
    else if (kind === "mouse") this.click();
    else this.tap(pressed);
  }

  /**
   * A finger has no hover, and only hovering makes Plotly say what lies at a place.
   * @param {PointerEvent} event
   */
  async tap({ target, clientX, clientY }) {
    await pause(HOVER_MS); // until the touch has ended, Plotly takes it for a drag
    this.unhover();
    const place = { clientX: Math.round(clientX), clientY: Math.round(clientY) }; // a mouse event would round down
    target?.dispatchEvent(new MouseEvent("mousemove", { ...place, bubbles: true }));
    await pause(HOVER_MS);
    this.click();
    // Otherwise Plotly hovers here again after each redraw, and takes the next tap from another figure.
    target?.dispatchEvent(new MouseEvent("mouseout", { bubbles: true }));
    this.unhover();
  }

  /** Plotly reports a hover only when it changes. */
  unhover() {
    this.point(null);
    if (this.drawn) window.Plotly?.Fx.unhover(this.element);
  }

  /**
   * @param {Drawing} point
   * @param {MouseEvent} [event]
   */
  point(point, event) {
    this.pointed = point;
    const { view_of_row, view_of_column } = point?.data.meta ?? {};
    const view = view_of_row?.[point.y] ?? view_of_column?.[point.x] ?? point?.customdata;
    const hasTooltip = event?.isTrusted && ["map", "compare"].includes(this.name);
    this.player.point(Number.isInteger(view) ? view : null, hasTooltip ? event : undefined);
  }

  click() {
    const { pointed, player } = this;
    if (!pointed) return;
    if (player.pointed !== null) player.select(player.pointed);
    else if (pointed.customdata?.rival !== undefined) player.host.change({ rival: pointed.customdata.rival });
    else if (pointed.customdata) player.host.changeSettings?.(pointed.customdata);
    else if (pointed.xaxis.title.text === "step") player.playback.seek(pointed.x);
  }
}
