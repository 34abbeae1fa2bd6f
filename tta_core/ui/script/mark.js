// Whether the picture on screen is the answer to the form, and if not, the one way of saying so.

import { isDeclined } from "./asking.js";
import { differences } from "./question.js";

/**
 * @import { Config, Question, State } from "./types.js"
 *
 * @typedef {object} Mark
 * @property {string[]} differing The parts of the form that the picture does not follow.
 * @property {string} text
 * @property {boolean} isStopped Whether nothing will happen until the visitor acts.
 * @property {boolean} canRun
 * @property {boolean} canUndo
 */

/**
 * Null when the picture is whole and matches.
 * @type {(config: Config, state: State) => Mark | null}
 */
export function markOf(config, state) {
  const { shown, asked, view, refusal, job } = state;
  const differing = shown ? differences(shown.question, asked) : [];
  const isWhole = shown?.tabs.includes(view.tab) && shown.about.complete.includes(view.tab);
  if (isWhole && !differing.length) return null;
  const canRun = !job && isDeclined(state);
  const picture =
    shown?.tabs.includes(view.tab) && !shown.about.is_empty ? otherwise(config, shown.question, asked) : "";
  const reason = refusal ?? (canRun ? "This has not been run." : "");
  const text = `${reason} ${picture}`.trim();
  return { differing, text, isStopped: canRun || refusal !== null, canRun, canUndo: differing.length > 0 };
}

/** @type {(config: Config, shown: Question, asked: Question) => string} */
function otherwise({ labels, costly, no_edits }, shown, asked) {
  const differing = differences(shown, asked);
  if (differing.includes("source")) return `The picture is of “${shown.source.name}”, not “${asked.source.name}”.`;
  const lacking = asked.methods.filter((name) => !shown.methods.includes(name)).map((name) => costly[name]);
  /** @type {Record<string, string>} */
  const phrases = {
    classes: shown.classes === null ? "ImageNet's classes" : "the earlier classes",
    coop: shown.coop ? "the earlier trained prompt" : "no trained prompt",
    extras: `${shown.extras.length} extra image${shown.extras.length === 1 ? "" : "s"}`,
    ...Object.fromEntries(Object.keys(no_edits).map((name) => [name, "the earlier edits"])),
    lead: "the earlier method",
    against: "the earlier second path",
    methods: `no ${lacking.join(" or ") || "change of methods"}`,
  };
  const parts = [
    ...new Set(differing.map((name) => phrases[name] ?? `${labels[name]} = ${shown.settings[name] || "none"}`)),
  ];
  if (parts.length > 3) parts.splice(2, Infinity, `${parts.length - 2} other earlier settings`);
  return parts.length ? `The picture was made with ${parts.join(", ")}.` : "";
}
