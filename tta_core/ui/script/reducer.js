// The page's whole state is one value, and only this changes it: a state and an event in, the next state and its effects out.

import { checkedView, NOWHERE, placeOf } from "../../player/script/view.js";
import { refresh, reportArrived, sceneArrived, step, then } from "./asking.js";
import { cancel, change, draftOf, edited, forget, open, openOwn, runMethod, switched, undo } from "./choosing.js";
import { edit, undoEdit, withoutStaleEdits } from "./editing.js";
import { isSame } from "./question.js";
import { beginUpload, endUpload } from "./uploading.js";

/**
 * @import { View } from "../../player/script/view.js"
 * @import { Config, Effect, PageEvent, Passing, Question, Saved, State, Step } from "./types.js"
 */

/** @type {Omit<Passing, "ids">} */
const AT_REST = {
  shown: null,
  fetching: null,
  queued: false,
  changed: false,
  work: null,
  refusal: null,
  dragging: false,
  attempts: 0,
  error: null,
  news: null,
  online: true,
};

/** @type {(question: Question, view: View, autoplay?: boolean) => Saved} */
export function freshStart(asked, view, autoplay = false) {
  const nothing = { edits: [], own: [], uploading: [], awaited: null, settled: {}, made: [], declined: [], job: null };
  const arrival = { place: placeOf(view), autoplay };
  return { asked, view, arrival, draft: draftOf(asked.classes), kept: [], ...nothing };
}

/** @type {(state: State) => Saved} */
export function savedOf(state) {
  const { asked, view, arrival, draft, own, uploading, awaited, settled, made, declined, job, edits, kept } = state;
  const brief = job && { ...job, report: undefined, look: undefined };
  return { asked, view, arrival, draft, own, uploading, awaited, settled, made, declined, job: brief, edits, kept };
}

/**
 * @param {Saved} saved
 * @param {string} secret 32 random hexadecimal digits, from which the jobs' ids are made.
 * @returns {State}
 */
export const initialState = (saved, secret) => ({ ...saved, ...AT_REST, ids: { secret, count: 0 } });

/** @type {(config: Config, state: State, event: PageEvent) => Step} */
export function reduce(config, state, event) {
  switch (event.type) {
    case "start":
      return resume(state);
    case "change":
      return change({ ...state, dragging: event.dragging ?? false }, withoutStaleEdits(state, event.changes));
    case "edit":
      return edit({ ...state, dragging: event.dragging ?? false }, event.settings, event.continues);
    case "undoEdit":
      return undoEdit(state);
    case "release":
      return state.dragging ? refresh({ ...state, dragging: false }) : step(state);
    case "type":
      return step(edited(state, state.asked, { text: event.text, edited: true }));
    case "run":
      return refresh({ ...state, work: null, changed: true, error: null, dragging: false });
    case "runMethod":
      return runMethod(state, event.method);
    case "cancel":
      return cancel(state);
    case "undo":
      return undo(state);
    case "look":
      return look(state, event.changes);
    case "open": {
      const { question, autoplay } = event;
      const view = checkedView(config.choices, { ...state.view, ...NOWHERE, ...event.view });
      return open(
        { ...state, changed: true, edits: state.edits.filter(({ source }) => source !== question.source.id) },
        { question, view, draft: draftOf(question.classes, state.draft) },
        autoplay,
      );
    }
    case "openOwn":
      return openOwn(state, event.id);
    case "return":
      return refresh(switched(state, event.visit));
    case "upload":
      return beginUpload(state, event.upload);
    case "uploaded":
      return endUpload(config, state, event.id, event.replies);
    case "forget":
      return forget(config, { ...state, kept: [] });
    case "keep":
      return keep(config, state);
    case "unkeep":
      return step({ ...state, kept: state.kept.filter((each) => !isSame(each, event.question)) });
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
  const effects = state.uploading.map((upload) => ({ type: "send", upload }));
  if (state.job) effects.push({ type: "followJob", job: state.job });
  return then(step(state, ...effects), refresh);
}

/**
 * It keeps the result on screen, and not the form. The last place in a figure is for the one then on screen.
 * @type {(config: Config, state: State) => Step}
 */
function keep({ max_together }, state) {
  const { shown, kept } = state;
  if (!shown || kept.some((each) => isSame(each, shown.question))) return step(state);
  if (kept.length >= max_together - 1) {
    return step({ ...state, news: { text: `${kept.length} results are kept already. Remove one under Export.` } });
  }
  const news = { text: "Kept. Change a setting or the photo, and Export shows them together." };
  return step({ ...state, kept: [...kept, shown.question], news });
}

/** @type {(state: State, changes: Partial<View>) => Step} */
function look(state, changes) {
  const view = { ...state.view, ...changes };
  /** @type {(view: View) => string} */
  const needed = ({ tab, options, callouts, rival }) => {
    const { chart, tnt_chart, photo, tnt_photo, names, more, colour } = options;
    return [
      tab,
      chart,
      tnt_chart,
      photo,
      tnt_photo,
      names,
      more === "charts",
      colour === "outcome",
      rival,
      callouts,
    ].join();
  };
  return needed(view) === needed(state.view) ? step({ ...state, view }) : refresh({ ...state, view });
}
