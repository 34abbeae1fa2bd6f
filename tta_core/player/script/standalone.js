// Starts the player on the one scene that a standalone page holds.

import { all, one } from "./dom.js";
import { Player } from "./player.js";
import { checkedView } from "./view.js";

const [payload, start] = ["#scene", "#start"].map((id) => JSON.parse(one(document, id).textContent));
const root = one(document, ".tta");
for (const tab of all(root, "[data-set=tab]")) tab.hidden = !start.tabs.includes(tab.getAttribute("value"));

/** @type {Player} */
const player = new Player(root, checkedView(start.choices, start.view), {
  change: (changes) => player.look({ ...player.view, ...changes }),
});
player.setTheme(matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
player.load(payload, false);
window.TTA = { player };
