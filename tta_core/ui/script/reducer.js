// The page's whole state is one value, and only this changes it: a state and an event in, the next state and its effects out.

import { checkedView, NOWHERE, placeOf } from "../../player/script/view.js";
import { refresh, reportArrived, sceneArrived, step, stopJob, then, withJobDeclined } from "./asking.js";
import { changed, exampleOf, exampleQuestion, forNewPhoto, isSame, questionOf } from "./question.js";

/**
 * @import { View } from "../../player/script/view.js"
 * @import { Config, Effect, Form, Named, Opened, PageEvent, Question, Saved, State, Step, Visit } from "./types.js"
 */

/** @type {(question: Question, view: View) => Saved} */
export function freshStart(asked, view) {
  const [draft, arrival] = [
    { text: asked.classes ?? "", edited: false },
    { place: placeOf(view), autoplay: false },
  ];
  return { asked, view, arrival, draft, own: [], uploading: [], awaited: null, settled: {}, declined: [], job: null };
}

/** @type {(state: State) => Saved} */
export function savedOf({ asked, view, arrival, draft, own, uploading, awaited, settled, declined, job }) {
  const brief = job && { id: job.id, question: job.question, tab: job.tab, work: job.work };
  return { asked, view, arrival, draft, own, uploading, awaited, settled, declined, job: brief };
}

/** @type {(state: Saved) => Visit} */
export const visitOf = ({ asked, view, arrival, draft }) => ({
  question: asked,
  view: { ...view, ...arrival?.place },
  draft,
});

/**
 * @param {Saved} saved
 * @param {string} secret 32 random hexadecimal digits, from which the jobs' ids are made.
 * @returns {State}
 */
export function initialState(saved, secret) {
  const idle = {
    shown: null,
    fetching: null,
    queued: false,
    changed: false,
    work: null,
    refusal: null,
    dragging: false,
  };
  return {
    ...saved,
    ...idle,
    attempts: 0,
    ids: { secret, count: 0 },
    error: null,
    news: null,
    reading: null,
    online: true,
  };
}

/** @type {(config: Config, state: State, event: PageEvent) => Step} */
export function reduce(config, state, event) {
  switch (event.type) {
    case "start":
      return resume(state);
    case "change":
      return change({ ...state, dragging: event.dragging ?? false }, event.changes);
    case "addExtras":
      return change(state, { extras: [...state.asked.extras, ...event.files] });
    case "release":
      return state.dragging ? refresh({ ...state, dragging: false }) : step(state);
    case "type":
      return step({ ...state, draft: { text: event.text, edited: true } });
    case "run":
      return refresh({ ...state, declined: [], attempts: 0, error: null, dragging: false });
    case "runMethod":
      return change({ ...state, declined: [] }, { methods: [...new Set([...state.asked.methods, event.method])] });
    case "cancel":
      return state.job ? then(stopJob(withJobDeclined(state)), refresh) : step(state);
    case "undo":
      return undo(state);
    case "look":
      return look(state, event.changes);
    case "open":
      return open(
        state,
        event.question,
        checkedView(config.choices, { ...state.view, ...NOWHERE, ...event.view }),
        event.autoplay,
      );
    case "openOwn": {
      const photo = state.own.find(({ question }) => question.source.id === event.id);
      if (!photo || state.asked.source.id === event.id) return step(state);
      return open(state, photo.question, { ...state.view, ...photo.place });
    }
    case "return": {
      const { question, view, draft } = event.visit;
      return refresh({ ...switched(state, question, view, false), draft });
    }
    case "upload": {
      const uploading = [...state.uploading, event.file];
      return step({ ...state, uploading, awaited: event.file.id, error: null }, { type: "send", file: event.file });
    }
    case "uploaded":
      return uploaded(config, state, event.file, event.reply);
    case "forget":
      return forget(config, state);
    case "refresh":
      return refresh(state);
    case "scene":
      return sceneArrived(config, state, event.reply);
    case "report":
      return reportArrived(state, event.id, event.report);
    case "firstLook":
      return step(state.job?.id === event.id ? { ...state, job: { ...state.job, look: event.look } } : state);
    case "note":
      return step({ ...state, ...event.notes });
    case "dismiss":
      return step({ ...state, error: null });
  }
}

/**
 * After a reload, whatever was under way goes on.
 * @type {(state: State) => Step}
 */
function resume(state) {
  /** @type {Effect[]} */
  const effects = state.uploading.map((file) => ({ type: "send", file }));
  if (state.job) effects.push({ type: "followJob", job: state.job });
  return then(step(state, ...effects), refresh);
}

/**
 * The visitor's own photo keeps the question last asked of it.
 * @type {(state: State, asked: Question) => State}
 */
function asking(state, asked) {
  const own = state.own.map((each) =>
    each.question.source.id === asked.source.id ? { ...each, question: asked } : each,
  );
  const isNewList = asked.classes !== null && asked.classes !== state.asked.classes;
  const draft = isNewList ? { text: asked.classes ?? "", edited: false } : state.draft;
  return { ...state, asked, own, draft, changed: true, error: null };
}

/** @type {(state: State, changes: Partial<Form>) => Step} */
function change(state, changes) {
  const draft = "classes" in changes ? { text: changes.classes ?? state.draft.text, edited: false } : state.draft;
  return refresh({ ...asking(state, changed(state.asked, changes)), draft });
}

/** @type {(state: State, changes: Partial<View>) => Step} */
function look(state, changes) {
  const view = { ...state.view, ...changes };
  /** @type {(view: View) => string} */
  const needed = ({ tab, options, callouts }) => [tab, options.chart, options.tnt_chart, ...callouts].join();
  return needed(view) === needed(state.view) ? step({ ...state, view }) : refresh({ ...state, view });
}

/**
 * The view's place waits for the new picture, since the old one is on screen until then.
 * @type {(state: State, question: Question, view: View, autoplay: boolean) => State}
 */
function switched(state, question, view, autoplay) {
  const [left, place] = [state.asked.source.id, placeOf(visitOf(state).view)];
  const own = state.own.map((each) => (each.question.source.id === left ? { ...each, place } : each));
  return {
    ...asking({ ...state, own }, question),
    view: { ...view, ...placeOf(state.view) },
    arrival: { place: placeOf(view), autoplay },
    awaited: null,
    declined: [],
    dragging: false,
  };
}

/** @type {(state: State, question: Question, view: View, autoplay?: boolean) => Step} */
function open(state, question, view, autoplay = false) {
  const next = switched(state, question, view, autoplay);
  return then(
    isSame(question, state.asked) ? step(next) : step(next, { type: "remember", visit: visitOf(state) }),
    refresh,
  );
}

/** @type {(state: State) => Step} */
function undo(state) {
  if (!state.shown) return step(state);
  const { question } = state.shown;
  const next = { ...asking(state, question), arrival: null, changed: false, dragging: false };
  // A list that was refused stays in its box, to be mended.
  const typed = state.asked.classes;
  if (typed !== null && typed !== question.classes) next.draft = { text: typed, edited: true };
  const leaves = question.source.id !== state.asked.source.id;
  return then(leaves ? step(next, { type: "remember", visit: visitOf(state) }) : step(next), refresh);
}

/** @type {(config: Config, state: State, file: Named, reply: Opened | {error: string}) => Step} */
function uploaded(config, before, file, reply) {
  if (!before.uploading.some(({ id }) => id === file.id)) return step(before);
  const state = { ...before, uploading: before.uploading.filter(({ id }) => id !== file.id) };
  if ("error" in reply) return step({ ...state, error: reply.error });
  const question = reply.form ? questionOf(file, reply.form) : forNewPhoto(config, state.asked, file);
  const view = checkedView(config.choices, reply.view ?? { ...state.view, ...NOWHERE });
  state.own = [...state.own, { question, icon: reply.icon, place: placeOf(view) }];
  return state.awaited === file.id ? open(state, question, view, !reply.view) : step(state);
}

/** @type {(config: Config, state: State) => Step} */
function forget(config, state) {
  const question = exampleQuestion(config, exampleOf(state.asked));
  const empty = { own: [], uploading: [], settled: {}, draft: { text: question.classes ?? "", edited: false } };
  const next = { ...switched(state, question, { ...state.view, ...NOWHERE }, false), ...empty };
  const news = { text: "Your files are removed from this browser and from the server." };
  return then(
    then(stopJob({ ...next, news }), (now) => step(now, { type: "forget" })),
    refresh,
  );
}
