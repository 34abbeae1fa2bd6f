// A link reopens an example as it is seen. It holds only what differs from the example's own.

import { checkedView, NOISE_TAB } from "../../player/script/view.js";
import { exampleOf, exampleQuestion } from "./question.js";

/**
 * @import { Tab, View, Zoom } from "../../player/script/view.js"
 * @import { Config, Question, Result } from "./types.js"
 */

const MAX_LINK_LENGTH = 6000;
const ZOOM_PREFIX = "zoom_";

/**
 * The query for a result, or why there can be none.
 * @type {(config: Config, shown: Result, view: View) => {query: string} | {reason: string}}
 */
export function linkTo(config, { question, about }, view) {
  const example = exampleOf(question);
  if (!example) return { reason: "A link can reopen only an example. To keep your own photo's run, use Export." };
  if (question.coop || question.extras.length) return { reason: "A link cannot hold your files. Use Export." };
  const [original, usual] = [config.examples[example].form, checkedView(config.choices)];
  const query = new URLSearchParams({ example });
  /** @type {(name: string, value: string | number | null, unless?: string) => void} */
  const put = (name, value, unless) => {
    if (value !== null && value !== unless) query.set(name, String(value));
  };
  put("tab", view.tab, usual.tab);
  put("step", view.tab === NOISE_TAB ? view.tnt_step : view.step);
  put(view.tab === NOISE_TAB ? "mta_step" : "tnt_step", view.tab === NOISE_TAB ? view.step : view.tnt_step);
  put("view", view.selected);
  put("rival", view.rival);
  put("pins", view.callouts.join(), "");
  for (const [name, value] of Object.entries(question.settings)) put(name, value, original.settings[name]);
  put("classes", question.classes ?? "imagenet", original.classes ?? "imagenet");
  const finished = view.tab === "compare" ? about.finished : [];
  const costly = Object.keys(config.costly).filter(
    (name) => finished.includes(name) || question.methods.includes(name),
  );
  put("methods", costly.join(), "");
  for (const [name, value] of Object.entries(view.options)) put(name, value, usual.options[name]);
  put("every_update", view.every_update ? "on" : null);
  for (const [panel, zoom] of Object.entries(view.zooms)) {
    put(
      ZOOM_PREFIX + panel,
      zoom
        .flat()
        .map((end) => Number(end.toPrecision(6)))
        .join(),
    );
  }
  const text = String(query).replaceAll("%2C", ",");
  return text.length > MAX_LINK_LENGTH
    ? { reason: "These classes or edits are too long for a link. Use Export." }
    : { query: text };
}

/** @type {(config: Config, search: string) => {question: Question, view: View}} */
export function readLink(config, search) {
  const query = new URLSearchParams(search);
  /** @type {(name: string) => string[]} */
  const list = (name) => query.get(name)?.split(",").filter(Boolean) ?? [];
  /** @type {(name: string) => number | null} */
  const number = (name) => (query.get(name) ? Number(query.get(name)) : null);

  const example = exampleQuestion(config, query.get("example"));
  const settings = Object.entries(example.settings).map(([name, value]) => [name, query.get(name) ?? value]);
  const classes = query.get("classes") ?? example.classes;
  const question = {
    ...example,
    settings: Object.fromEntries(settings),
    classes: classes === "imagenet" ? null : classes,
    methods: Object.keys(config.costly).filter((name) => list("methods").includes(name)),
  };

  const tab = /** @type {Tab} */ (query.get("tab"));
  /** @type {Record<string, Zoom>} */
  const zooms = {};
  for (const name of [...query.keys()].filter((each) => each.startsWith(ZOOM_PREFIX))) {
    const [left, right, bottom, top] = list(name).map(Number);
    zooms[name.slice(ZOOM_PREFIX.length)] = [
      [left, right],
      [bottom, top],
    ];
  }
  const view = checkedView(config.choices, {
    tab,
    step: number(tab === NOISE_TAB ? "mta_step" : "step"),
    tnt_step: number(tab === NOISE_TAB ? "step" : "tnt_step"),
    selected: number("view"),
    rival: number("rival"),
    callouts: list("pins").map(Number).slice(0, config.max_callouts),
    zooms,
    options: Object.fromEntries(query),
    every_update: query.get("every_update") === "on",
  });
  return { question, view };
}

/** @type {(config: Config, search: string) => boolean} */
export const isLink = (config, search) => [...new URLSearchParams(search).keys()].some((name) => isOurs(config, name));

/** @type {(config: Config, name: string) => boolean} */
export function isOurs({ labels, choices }, name) {
  const fixed = [
    "example",
    "tab",
    "step",
    "mta_step",
    "tnt_step",
    "view",
    "pins",
    "rival",
    "classes",
    "methods",
    "every_update",
  ];
  return [...fixed, ...Object.keys(labels), ...Object.keys(choices)].includes(name) || name.startsWith(ZOOM_PREFIX);
}
