// Starts the player on a static site, whose scenes are files beside it.

import { all, data, make, onClick, one, setText } from "./dom.js";
import { Learn } from "./learn.js";
import { Player } from "./player.js";
import { checkedView, MAP_TAB } from "./view.js";

/**
 * @import { Tab } from "./view.js"
 * @typedef {{name: string, title: string, caption: string, credit: string, icon: string, tabs: string[], stops: string[][], own: number[]}} Entry
 */

/** @type {{entries: Entry[], choices: Record<string, string[]>}} */
const site = JSON.parse(one(document, "#start").textContent);
const root = one(document, ".tta");
const query = new URLSearchParams(location.search);
const sliders = /** @type {HTMLInputElement[]} */ (all(root, "[data-stored-stops]"));
const tiles = site.entries.map(({ icon, title }) =>
  make("button", { type: "button", title }, make("img", { src: icon, alt: title })),
);
/** @type {Map<string, Promise<Drawing>>} */
const files = new Map();
const chosen = {
  entry: Math.max(
    0,
    site.entries.findIndex(({ name }) => name === query.get("example")),
  ),
  scene: "hill",
};
let turns = 0;

/**
 * As a script, since a page that is opened from disk may fetch nothing else.
 * @param {string} name
 */
function file(name) {
  const loading =
    files.get(name) ??
    new Promise((resolve) => {
      const script = make("script", { src: `data/${name}.js` });
      script.addEventListener("load", () => resolve(window.TTA.files[name]));
      script.addEventListener("error", () => {
        files.delete(name);
        resolve({ error: "Part of this site could not be loaded. Try again." });
      });
      document.head.append(script);
    });
  files.set(name, loading);
  return loading;
}

/** @type {Player} */
const player = new Player(
  root,
  checkedView(site.choices, { tab: /** @type {Tab} */ (query.get("tab")), options: Object.fromEntries(query) }),
  {
    change: (changes) => {
      const { tab } = player.view;
      player.look({ ...player.view, ...changes });
      if (player.view.tab !== tab) show();
    },
  },
);

async function show(autoplay = false) {
  const [entry, turn] = [site.entries[chosen.entry], ++turns];
  for (const button of all(root, "[data-set=tab]"))
    button.hidden = !entry.tabs.includes(button.getAttribute("value") ?? "");
  if (!entry.tabs.includes(player.view.tab)) player.look({ ...player.view, tab: MAP_TAB });
  const { tab } = player.view;
  const stops = sliders.map((slider) => slider.valueAsNumber);
  const isOwn = `${stops}` === `${entry.own}`;
  const names = [tab === "playground" ? `plane-${chosen.scene}` : `${chosen.entry}-${tab}`];
  if (tab === MAP_TAB && !isOwn) names.push(`${chosen.entry}-${stops.join("-")}`); // it leaves out what the first has
  const payloads = await Promise.all(names.map(file));
  if (turn !== turns) return;
  const error = payloads.find((each) => each.error)?.error;
  if (error) return setText(one(root, "[data-caption]"), error);
  for (const payload of payloads) player.load(payload, false);
  const isAsCaptioned = tab === MAP_TAB && isOwn;
  setText(one(root, "[data-title]"), isAsCaptioned ? entry.title : "");
  setText(one(root, "[data-caption]"), isAsCaptioned ? entry.caption : (player.story("outcome") ?? ""));
  setText(one(root, "[data-credit]"), entry.credit);
  for (const [axis, slider] of sliders.entries()) {
    slider.ariaValueText = entry.stops[axis][stops[axis]];
    setText(all(root, "output")[axis], slider.ariaValueText);
  }
  for (const [index, tile] of tiles.entries()) tile.ariaPressed = String(index === chosen.entry);
  for (const button of all(root, "[data-scene]")) button.ariaPressed = String(data(button, "scene") === chosen.scene);
  history.replaceState(null, "", `?${new URLSearchParams({ example: entry.name, tab })}`);
  if (autoplay && tab === MAP_TAB && !player.prefersStillness) player.playback.play();
}

/** @param {number} index */
function open(index) {
  const { stops, own } = site.entries[index];
  chosen.entry = index;
  for (const [axis, slider] of sliders.entries())
    Object.assign(slider, { max: stops[axis].length - 1, value: own[axis] });
  player.playback.pause();
  player.look({ ...player.view, step: null, tnt_step: null, selected: null, zooms: {} });
  show(true);
}

window.TTA = { player, files: {} };
one(root, ".examples").append(...tiles);
for (const [index, tile] of tiles.entries()) tile.addEventListener("click", () => open(index));
for (const slider of sliders) slider.addEventListener("input", () => show());
onClick(root, "[data-scene]", (button) => {
  chosen.scene = data(button, "scene");
  show();
});
new Learn(player, () => file(`${chosen.entry}-story`));
player.setTheme(matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
open(chosen.entry);
