// A clear sheet over a figure. It turns a mouse, a finger or the arrow keys into a gesture in the figure's own units.

/**
 * @typedef {[number, number]} Point
 * @typedef {{points: Point[], isTap: boolean, isFirst: boolean}} Gesture `isFirst` holds for its first report alone.
 *
 * @typedef {object} Tool
 * @property {"loop" | "box" | "stroke"} [trail] What is drawn while the gesture lasts.
 * @property {(gesture: Gesture) => void} [during]
 * @property {(gesture: Gesture) => void} done
 * @property {(point: Point | null) => void} [hover]
 */

const SVG = "http://www.w3.org/2000/svg";
const TAP_PIXELS = 6;
const KEY_PIXELS = 8;
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export class Surface {
  /** @type {Tool | null} */
  tool = null;
  /** @type {Point[]} */
  held = []; // in pixels
  reports = 0;
  /** @type {Point | null} */
  cursor = null;
  sheet = document.createElementNS(SVG, "svg");
  trail = document.createElementNS(SVG, "path");
  cross = document.createElementNS(SVG, "circle");

  /**
   * @param {HTMLElement} figure
   * @param {string} label
   */
  constructor(figure, label) {
    const { sheet } = this;
    /** @type {Drawing} */
    this.plot = figure;
    Object.assign(sheet, { tabIndex: 0, role: "application", ariaLabel: label });
    sheet.classList.add("surface");
    sheet.append(this.trail, this.cross);
    sheet.addEventListener("pointerdown", (event) => {
      if (!event.isPrimary || event.button) return;
      sheet.setPointerCapture(event.pointerId);
      this.press(this.pixelOf(event));
    });
    sheet.addEventListener("pointermove", (event) => event.isPrimary && this.move(this.pixelOf(event)));
    sheet.addEventListener("pointerup", () => this.release());
    sheet.addEventListener("pointercancel", () => this.drop());
    sheet.addEventListener("pointerleave", () => this.tool?.hover?.(null));
    sheet.addEventListener("keydown", (event) => this.key(event));
  }

  /** @param {Tool | null} tool */
  use(tool) {
    if (tool === this.tool) return;
    this.tool = tool;
    this.drop();
    this.plot.role = tool ? "group" : "img";
    if (tool) this.plot.append(this.sheet);
    else this.sheet.remove();
  }

  /** @type {(event: PointerEvent) => Point} */
  pixelOf = ({ clientX, clientY }) => {
    const { left, top } = this.sheet.getBoundingClientRect();
    return [clientX - left, clientY - top];
  };

  /** @returns {Drawing[]} */
  get axes() {
    return [this.plot._fullLayout.xaxis, this.plot._fullLayout.yaxis];
  }

  /** @type {(pixel: Point) => Point} */
  inUnits = (pixel) => /** @type {Point} */ (this.axes.map((axis, each) => axis.p2l(pixel[each] - axis._offset)));

  /** @type {(point: Point) => Point} */
  inPixels = (point) => /** @type {Point} */ (this.axes.map((axis, each) => axis.l2p(point[each]) + axis._offset));

  /**
   * A drawn trace's points, each with its view's number or else its place.
   * @param {string} uid
   * @returns {{index: number, point: Point}[]}
   */
  pointsOf(uid) {
    const { x = [], y, customdata } = this.plot.data?.find((/** @type {Drawing} */ each) => each.uid === uid) ?? {};
    return [...x.keys()].map((place) => ({ index: customdata?.[place] ?? place, point: [x[place], y[place]] }));
  }

  /**
   * @template {{point: Point}} Item
   * @param {Item[]} items
   * @param {Point} point
   * @returns {Item | undefined}
   */
  nearest(items, point, pixels = Infinity) {
    const [x, y] = this.inPixels(point);
    /** @type {(item: Item) => number} */
    const distance = (item) => Math.hypot(...this.inPixels(item.point).map((value, axis) => value - [x, y][axis]));
    return items.filter((item) => distance(item) <= pixels).sort((one, other) => distance(one) - distance(other))[0];
  }

  /** @param {Point} point */
  encloses(point) {
    return this.trail.isPointInFill(new DOMPoint(...this.inPixels(point)));
  }

  /** @returns {Gesture} */
  gesture() {
    const [x, y] = this.held[0];
    const isTap = this.held.every((pixel) => Math.hypot(pixel[0] - x, pixel[1] - y) < TAP_PIXELS);
    return { points: this.held.map(this.inUnits), isTap, isFirst: this.reports === 0 };
  }

  /** @param {Point} pixel */
  press(pixel) {
    if (this.plot._fullLayout) Object.assign(this, { held: [pixel], reports: 0 });
  }

  /** @param {Point} pixel */
  move(pixel) {
    const { held, tool } = this;
    if (!held.length) return this.plot._fullLayout && tool?.hover?.(this.inUnits(pixel));
    held.push(pixel);
    const [[left, top], [right, bottom]] = [held[0], pixel];
    const shapes = {
      loop: `M${held.join("L")}Z`,
      stroke: `M${held.join("L")}`,
      box: `M${left},${top}H${right}V${bottom}H${left}Z`,
    };
    this.trail.setAttribute("d", tool?.trail ? shapes[tool.trail] : "");
    this.trail.setAttribute("class", tool?.trail ?? "");
    const gesture = this.gesture();
    if (gesture.isTap || !tool?.during) return;
    tool.during(gesture);
    this.reports++;
  }

  release() {
    if (this.held.length) this.tool?.done(this.gesture());
    this.drop();
  }

  drop() {
    this.held = [];
    this.trail.removeAttribute("d");
  }

  /** @param {KeyboardEvent} event */
  key(event) {
    const { width, height } = this.sheet.getBoundingClientRect();
    let [x, y] = this.cursor ?? [width / 2, height / 2];
    const arrow = ARROWS[event.key];
    if (arrow) {
      const stride = event.shiftKey ? 4 * KEY_PIXELS : KEY_PIXELS;
      x = Math.min(width, Math.max(0, x + stride * arrow[0]));
      y = Math.min(height, Math.max(0, y + stride * arrow[1]));
      this.move([x, y]);
    } else if (event.key === "Escape") this.drop();
    else if (event.key !== " " && event.key !== "Enter") return;
    else if (this.held.length) this.release();
    else {
      this.press([x, y]);
      if (event.key === "Enter") this.release();
    }
    this.cursor = [x, y];
    for (const [name, value] of Object.entries({ cx: x, cy: y, r: 7 })) this.cross.setAttribute(name, String(value));
    event.preventDefault();
    event.stopPropagation(); // the player has these keys too
  }
}
