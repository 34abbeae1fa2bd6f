// Where a viewer is in a run: the same value as `Viewpoint` in viewpoint.py.

/**
 * @typedef {"mta" | "tnt" | "compare" | "playground"} Tab
 * @typedef {[[number, number], [number, number]]} Zoom
 * @typedef {Record<string, string[]>} Choices Each switch's, the default first.
 *
 * @typedef {object} Place The part of a view that means something only for one set of views.
 * @property {number | null} step Null follows the end.
 * @property {number | null} tnt_step
 * @property {number | null} selected
 * @property {number | null} rival The class that the evidence is weighed against.
 * @property {number[]} callouts
 * @property {Record<string, Zoom>} zooms
 *
 * @typedef {Place & {tab: Tab, options: Record<string, string>, every_update: boolean}} View
 */

// The first two tabs are named for the method that each opens on.
export const MAP_TAB = "mta";
export const NOISE_TAB = "tnt";
/** @type {Tab[]} */
export const TABS = [MAP_TAB, NOISE_TAB, "compare", "playground"];

/** @type {Place} */
export const NOWHERE = { step: null, tnt_step: null, selected: null, rival: null, callouts: [], zooms: {} };

/** @type {(view: Place) => Place} */
export const placeOf = ({ step, tnt_step, selected, rival, callouts, zooms }) => ({
  step,
  tnt_step,
  selected,
  rival,
  callouts,
  zooms,
});

/** @type {(value: unknown) => boolean} */
const isIndex = (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) < 1e6;

/** @type {(zoom: Zoom) => boolean} */
const isZoom = (zoom) => zoom.length === 2 && zoom.every((range) => range.length === 2 && range.every(Number.isFinite));

/**
 * A whole and sound view, from whatever a link or a file gives.
 * @type {(choices: Choices, given?: Partial<View>) => View}
 */
export function checkedView(choices, given = {}) {
  /** @type {(value: unknown) => number | null} */
  const index = (value) => (isIndex(value) ? Number(value) : null);
  const chosen = Object.entries(choices).map(([key, values]) => {
    return [key, values.find((value) => value === given.options?.[key]) ?? values[0]];
  });
  return {
    tab: TABS.find((tab) => tab === given.tab) ?? MAP_TAB,
    step: index(given.step),
    tnt_step: index(given.tnt_step),
    selected: index(given.selected),
    rival: index(given.rival),
    callouts: [...new Set(given.callouts)].filter(isIndex),
    zooms: Object.fromEntries(Object.entries(given.zooms ?? {}).filter(([, zoom]) => isZoom(zoom))),
    options: Object.fromEntries(chosen),
    every_update: given.every_update === true,
  };
}

/** @type {(view: View, panel: string, zoom: Zoom | null) => Partial<View>} */
export function zoomed(view, panel, zoom) {
  const others = Object.entries(view.zooms).filter(([name]) => name !== panel);
  return { zooms: Object.fromEntries(zoom ? [...others, [panel, zoom]] : others) };
}
