// A question is a source and every setting. These make, change and compare them.

/** @import { Config, Form, Named, Question } from "./types.js" */

const EXAMPLE = "example:";

/** @type {(question: Question) => string | null} */
export const exampleOf = ({ source }) => (source.id.startsWith(EXAMPLE) ? source.id.slice(EXAMPLE.length) : null);

/** @type {(source: Named, form: Form) => Question} */
export const questionOf = (source, form) => ({ ...form, source, chosen: [] });

/**
 * The first example stands in for one that does not exist.
 * @type {(config: Config, name: string | null) => Question}
 */
export function exampleQuestion({ examples }, name) {
  const known = Object.keys(examples).find((each) => each === name) ?? Object.keys(examples)[0];
  return questionOf({ id: EXAMPLE + known, name: examples[known].title }, examples[known].form);
}

/** @type {(question: Question, changes: Partial<Form>) => Question} */
export function changed(question, { settings = {}, ...others }) {
  const chosen = [...new Set([...question.chosen, ...Object.keys(settings), ...Object.keys(others)])];
  return { ...question, ...others, settings: { ...question.settings, ...settings }, chosen };
}

/**
 * A new photo gets the defaults, and what the visitor chose. Nothing comes along from an example, a link or a run.
 * @type {(config: Config, before: Question, source: Named) => Question}
 */
export function forNewPhoto({ defaults, no_edits }, before, source) {
  const chosen = before.chosen.filter((name) => name !== "true_class" && !(name in no_edits));
  const settings = Object.entries(before.settings).filter(([name]) => chosen.includes(name));
  return changed(questionOf(source, defaults), {
    settings: Object.fromEntries(settings),
    ...(chosen.includes("classes") && { classes: before.classes }),
    ...(chosen.includes("coop") && { coop: before.coop }),
  });
}

/**
 * One that was stored may be from a server with other settings or models.
 * @type {(config: Config, question: Question) => Question}
 */
export function upToDate({ defaults, models }, question) {
  const settings = Object.fromEntries(
    Object.entries(defaults.settings).map(([name, value]) => [name, question.settings[name] ?? value]),
  );
  if (!models.includes(settings.model)) settings.model = defaults.settings.model;
  return { ...question, settings };
}

/** As questions.py takes it. @param {Question} question */
export function forServer({ source, settings, classes, coop, extras, methods }) {
  return { source: source.id, settings, classes, coop: coop?.id ?? null, extras: extras.map(({ id }) => id), methods };
}

/**
 * The names of the parts in which two questions differ.
 * @type {(one: Question, other: Question) => string[]}
 */
export function differences(one, other) {
  const [these, those] = [one, other].map((question) => {
    const { settings, extras, methods, ...parts } = forServer(question);
    return new Map(Object.entries({ ...parts, extras: extras.join(), methods: methods.join(), ...settings }));
  });
  return [...these.keys()].filter((name) => these.get(name) !== those.get(name));
}

/** @type {(one: Question, other: Question) => boolean} */
export const isSame = (one, other) => one === other || differences(one, other).length === 0;
