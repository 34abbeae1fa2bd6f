// The reducer's part for what the visitor chooses: a setting, another photo, or the way back.

import { NOWHERE, placeOf } from "../../player/script/view.js";
import { refresh, step, stopJob, then, viewsSoFar, withJobDeclined } from "./asking.js";
import { changed, exampleOf, exampleQuestion, isSame } from "./question.js";

/**
 * @import { View } from "../../player/script/view.js"
 * @import { Config, Draft, Form, OwnPhoto, Question, Saved, State, Step, Visit } from "./types.js"
 */

/** @type {(state: Saved) => Visit} */
export function visitOf({ asked, view, arrival, draft }) {
  return { question: asked, view: { ...view, ...arrival?.place }, draft };
}

/**
 * ImageNet's classes leave the box as it is.
 * @type {(classes: string | null, before?: Draft) => Draft}
 */
export const draftOf = (classes, before) => ({ text: classes ?? before?.text ?? "", edited: false });

/** @type {(state: State, id: string, changes: Partial<OwnPhoto>) => State} */
export function withOwn(state, id, changes) {
  return { ...state, own: state.own.map((each) => (each.question.source.id === id ? { ...each, ...changes } : each)) };
}

/**
 * The visitor's own photo keeps what they last asked of it, and typed for it.
 * @type {(state: State, asked: Question, draft: Draft) => State}
 */
export function edited(state, asked, draft) {
  return { ...withOwn(state, asked.source.id, { question: asked, draft }), asked, draft };
}

/** @type {(state: State, changes: Partial<Form>) => Step} */
export function change(state, changes) {
  const draft = changes.classes === undefined ? state.draft : draftOf(changes.classes, state.draft);
  return refresh({ ...edited(state, changed(state.asked, changes), draft), changed: true, error: null });
}

/**
 * A growing map is kept with the views that it has. That count was no choice, so the next photo does not get it.
 * @type {(state: State) => Step}
 */
export function cancel(state) {
  const views = viewsSoFar(state);
  if (!views) return state.job ? then(stopJob(withJobDeclined(state)), refresh) : step(state);
  const { settings, chosen } = state.asked;
  const asked = {
    ...state.asked,
    settings: { ...settings, views: `${views}` },
    chosen: chosen.filter((name) => name !== "views"),
  };
  return then(stopJob({ ...edited(state, asked, state.draft), arrival: null, changed: true }), refresh);
}

/**
 * Methods that were asked for and then cancelled are not run along with this one.
 * @type {(state: State, method: string) => Step}
 */
export function runMethod(state, method) {
  const { asked, job, settled } = state;
  const wanted = job?.tab === "compare" ? asked.methods : (settled[asked.source.id]?.compare?.methods ?? []);
  return change({ ...state, work: null }, { methods: [...new Set([...wanted, method])] });
}

/**
 * Goes to a visit, and leaves no step for Back. Its place waits for its picture, since the old one is on screen till then.
 * @type {(state: State, visit: Visit, autoplay?: boolean) => State}
 */
export function switched(state, { question, view, draft }, autoplay = false) {
  return {
    ...withOwn(state, state.asked.source.id, { place: placeOf(visitOf(state).view) }),
    asked: question,
    draft,
    view: { ...view, ...placeOf(state.view) },
    arrival: { place: placeOf(view), autoplay },
    awaited: null,
    dragging: false,
    error: null,
  };
}

/** @type {(state: State, visit: Visit, autoplay?: boolean) => Step} */
export function open(state, visit, autoplay) {
  const next = switched(state, visit, autoplay);
  const isElsewhere = !isSame(visit.question, state.asked);
  return then(isElsewhere ? step(next, { type: "remember", visit: visitOf(state) }) : step(next), refresh);
}

/** @type {(state: State, id: string) => Step} */
export function openOwn(state, id) {
  const photo = state.own.find(({ question }) => question.source.id === id);
  if (!photo || isSame(photo.question, state.asked)) return step(state);
  return open(state, { question: photo.question, view: { ...state.view, ...photo.place }, draft: photo.draft });
}

/** @type {(state: State) => Step} */
export function undo(state) {
  if (!state.shown) return step(state);
  const { question } = state.shown;
  const atRest = { ...state, changed: false, dragging: false, error: null };
  if (question.source.id !== state.asked.source.id) {
    return open(atRest, { question, view: state.view, draft: draftOf(question.classes, state.draft) });
  }
  // A list that was refused stays in its box, to be mended.
  const typed = state.asked.classes;
  const draft = typed !== null && typed !== question.classes ? { text: typed, edited: true } : state.draft;
  return refresh({ ...edited(atRest, question, draft), arrival: null });
}

/** @type {(config: Config, state: State) => Step} */
export function forget(config, state) {
  const question = exampleQuestion(config, exampleOf(state.asked));
  const visit = { question, view: { ...state.view, ...NOWHERE }, draft: draftOf(question.classes) };
  const news = { text: "This tab's files are removed from the browser and from the server." };
  const next = { ...switched(state, visit), own: [], uploading: [], settled: {}, news };
  return then(
    then(stopJob(next), (now) => step(now, { type: "forget" })),
    refresh,
  );
}
