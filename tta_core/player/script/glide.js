// When the map's layout changes, each view's dot slides to its new place, so that the eye can follow it.

const TIMING = { duration: 500, easing: "ease-in-out" };
const LATE = [{ opacity: 0 }, { opacity: 0, offset: 0.7 }, {}];

/**
 * Plotly keeps each point's datum on its element, and a view's dot has the view's number there.
 * @type {(dot: Drawing) => unknown}
 */
const viewOf = (dot) => dot.__data__?.data;

/** @type {(dot: Element) => DOMPoint} */
function centreOf(dot) {
  const { x, y, width, height } = dot.getBoundingClientRect();
  return new DOMPoint(x + width / 2, y + height / 2);
}

/** @type {(figure: Element) => Map<unknown, DOMPoint>} */
export function placesIn(figure) {
  const dots = [...figure.querySelectorAll(".point")].filter((dot) => Number.isInteger(viewOf(dot)));
  return new Map(dots.map((dot) => [viewOf(dot), centreOf(dot)]));
}

/**
 * New dots, the paths and the labels are true only of the new layout, and so appear once it is nearly reached.
 * @type {(places: Map<unknown, DOMPoint>, figure: Element) => void}
 */
export function glideFrom(places, figure) {
  const parts = [...figure.querySelectorAll(".point, .js-line, .textpoint, .annotation, image, .shapelayer path")];
  for (const part of parts) for (const earlier of part.getAnimations()) earlier.cancel();
  const centres = parts.map(centreOf);
  parts.forEach((part, index) => {
    const [from, to] = [places.get(viewOf(part)), centres[index]];
    part.animate(from ? { translate: [`${from.x - to.x}px ${from.y - to.y}px`, "0 0"] } : LATE, TIMING);
  });
}
