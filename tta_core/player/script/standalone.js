// Starts the player on the one scene that a standalone page holds.

import { all, one } from "./dom.js";
import { Player } from "./player.js";
import { checkedView } from "./view.js";

const [payload, start] = ["#scene", "#start"].map((id) => JSON.parse(one(document, id).textContent));
const root = one(document, ".tta");
/** @type {import("./scene.js").Part[]} */
const parts = payload.scene;
for (const tab of all(root, "[data-set=tab]"))
  tab.hidden = !parts.some((part) => part.tab === tab.getAttribute("value"));
one(root, "[data-set=more][value=hands]").remove();

/** @type {Player} */
const player = new Player(root, checkedView(start.choices, start.view), {
  change: (changes) => player.look({ ...player.view, ...changes }),
});
player.setTheme(matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
for (const scene of parts) player.load({ scene, assets: payload.assets }, true);
window.TTA = { player };
