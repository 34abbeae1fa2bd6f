// The reducer's dealings with the server: asking for a scene, choosing what to show, and starting and stopping the job.

import { MAP_TAB, NOWHERE, zoomed } from "../../player/script/view.js";
import { exampleOf, exampleQuestion, isSame } from "./question.js";

/** @import { About, Config, Effect, Fetch, JobReport, Question, SceneReply, State, Step, Work } from "./types.js" */

const MAX_ATTEMPTS = 4;
const MAX_MADE = 60;

/** @type {(state: State, ...effects: Effect[]) => Step} */
export const step = (state, ...effects) => ({ state, effects });

/** @type {(first: Step, next: (state: State) => Step) => Step} */
export function then(first, next) {
  const { state, effects } = next(first.state);
  return step(state, ...first.effects, ...effects);
}

/** @type {(these: string[], those: string[]) => boolean} */
const overlap = (these, those) => these.some((each) => those.includes(each));

/** @type {(state: State) => boolean} */
export const isDeclined = ({ work, declined }) => overlap(work?.needs ?? [], declined);

/**
 * How many views are on screen, if the job is bringing more.
 * @type {(state: State) => number | null}
 */
export function viewsSoFar({ job, shown, asked, view }) {
  return job && shown && view.tab === MAP_TAB && isSame(shown.question, asked) ? shown.about.arrived : null;
}

/**
 * Asks for the scene of what is asked. If a request is out, the latest state follows it.
 * @type {(state: State) => Step}
 */
export function refresh(state) {
  if (state.fetching) return step({ ...state, queued: true });
  const view = { ...state.view, ...state.arrival?.place };
  const fetching = { question: state.asked, view, changed: state.changed, fallbacks: null };
  return send({ ...state, queued: false, changed: false }, fetching);
}

/** @type {(state: State, fetching: Fetch) => Step} */
function send(state, fetching) {
  const { question, view } = fetching;
  return step({ ...state, fetching }, { type: "fetchScene", question, view, job: state.job?.id ?? null });
}

/** @type {(config: Config, state: State, reply: SceneReply | {error: string}) => Step} */
export function sceneArrived(config, before, reply) {
  const { fetching, queued } = before;
  if (!fetching) return step(before);
  const isSameTab = fetching.view.tab === before.view.tab;
  const isAnswer = !fetching.fallbacks && isSameTab && isSame(fetching.question, before.asked);
  /** @type {State} */
  let state = { ...before, fetching: null };
  if (isAnswer) state = noted(state, reply, fetching.changed);
  else if (fetching.changed) state.changed = true;

  const isWanted = isSameTab && "scene" in reply && isWorthShowing(state, fetching, reply, isAnswer);
  const about = isWanted ? reply.scene.about : undefined;
  let next = about && "scene" in reply ? show(state, fetching, reply, about) : step(state);
  if (isAnswer) next = then(next, steer);
  if (queued) return then(next, refresh);
  if (about && !(fetching.fallbacks && about.is_empty)) return next;
  if (fetching.fallbacks && "scene" in reply && isSameTab)
    next = then(next, (now) => remake(now, fetching.question, reply.scene.work));
  if (about || (next.state.job?.isRemake && next.state.shown)) return next;
  if (awaitsFirstLook(next.state) && next.state.job !== before.job) return next; // a redraw would only delay it
  const [question, ...fallbacks] = fetching.fallbacks ?? fallbacksOf(config, next.state);
  return question ? then(next, (now) => send(now, { question, view: now.view, changed: false, fallbacks })) : next;
}

/** @type {(state: State) => boolean} */
function awaitsFirstLook({ job, shown, view }) {
  return Boolean(job && shown?.tabs.includes(view.tab) && job.question.source.id !== shown.question.source.id);
}

/**
 * Work that a change has newly made necessary is wanted again, even if it was once cancelled.
 * @type {(state: State, reply: SceneReply | {error: string}, changed: boolean) => State}
 */
function noted(state, reply, changed) {
  if ("error" in reply) return { ...state, refusal: reply.error, work: null };
  const { work } = reply.scene;
  const renewed = changed ? work.needs.filter((need) => !state.work?.needs.includes(need)) : [];
  const declined = state.declined.filter((need) => !renewed.includes(need));
  return { ...state, refusal: null, work, declined, attempts: changed || !work.needs.length ? 0 : state.attempts };
}

/**
 * An unfinished result takes the place of a finished one only while it is growing.
 * @type {(state: State, fetching: Fetch, reply: SceneReply, isAnswer: boolean) => boolean}
 */
function isWorthShowing(state, { question, fallbacks }, { scene }, isAnswer) {
  if (fallbacks) return true;
  if (question.source.id !== state.asked.source.id) return false;
  if (!scene.work.needs.length) return true;
  const earlier = state.settled[question.source.id]?.[state.view.tab];
  const hasBetter = earlier && !isSame(earlier, question);
  return isAnswer && !(hasBetter && (scene.about?.is_empty || isDeclined(state)));
}

/**
 * What to draw while the question cannot be, best first.
 * @type {(config: Config, state: State) => Question[]}
 */
function fallbacksOf(config, { shown, settled, view, asked, job }) {
  const whole = settled[asked.source.id] ?? settled[shown?.question.source.id ?? ""];
  const earlier = whole?.[view.tab] ?? whole?.[MAP_TAB];
  const last = shown?.question ?? exampleQuestion(config, exampleOf(asked));
  const isGrowing = job && shown && isSame(job.question, last) && shown.tabs.includes(view.tab);
  if (!earlier || isGrowing) return [last];
  return isSame(earlier, last) ? [earlier] : [earlier, last];
}

/** @type {(state: State, fetching: Fetch, payload: SceneReply, about: About) => Step} */
function show(state, { question, view: sent, fallbacks }, payload, about) {
  const { shown: last, view } = state;
  const arrival = fallbacks || about.arrived || !isSame(question, state.asked) ? null : state.arrival;
  const sameViews = last?.about.views === about.views;
  const sameMap = last?.about.layout === about.layout;
  const keep =
    last !== null && sameMap && isSame(last.question, question) && `${last.about.finished}` === `${about.finished}`;
  const settled = {
    ...state.settled[question.source.id],
    ...Object.fromEntries(about.complete.map((tab) => [tab, question])),
  };
  /** @type {State} */
  const next = {
    ...state,
    shown: { question, about, tabs: [...new Set([...(keep ? last.tabs : []), view.tab])] },
    settled: { ...state.settled, [question.source.id]: settled },
    made: [...new Set([...about.complete.map((tab) => about.results[tab]), ...state.made])].slice(0, MAX_MADE),
  };
  if (arrival) Object.assign(next, { view: { ...view, ...arrival.place }, arrival: null });
  else if (about.arrived && !sameViews) next.view = { ...view, ...NOWHERE };
  else if (last && !sameViews) next.view = { ...view, ...NOWHERE, step: view.step, tnt_step: view.tnt_step };
  else if (last && !sameMap) next.view = { ...view, ...zoomed(view, "map", null) };
  if (last && sameViews && !last.about.arrived && !last.about.umap && about.umap && last.tabs.includes(MAP_TAB)) {
    next.news = { text: "UMAP is ready, and has replaced PCA on the map." };
  }

  /** @type {Effect[]} */
  const effects = [{ type: "draw", payload, keep, sameViews, glides: sameViews && !sameMap }];
  if (arrival || (about.arrived && !sameViews)) effects.push({ type: "pause" });
  if (arrival?.autoplay && view.tab === MAP_TAB) effects.push({ type: "play" });
  const hasOtherCallouts = `${sent.callouts}` !== `${next.view.callouts}`;
  if (view.tab === MAP_TAB && !about.arrived && (!about.umap || hasOtherCallouts))
    effects.push({ type: "refreshSoon" });
  return step(next, ...effects);
}

/**
 * A job goes on for as long as any of its work is of use. None starts or stops while a slider is held.
 * @type {(state: State) => Step}
 */
function steer(state) {
  const { job, work, view } = state;
  if (!work || state.dragging) return step(state);
  const isWanted = work.needs.length > 0 && !isDeclined(state);
  if (job && overlap(job.work.needs, work.needs)) return step(state);
  const isOutdated =
    job && !(job.isRemake && work.needs.length) && (job.work.embeddings !== work.embeddings || job.tab === view.tab);
  const stopped = isWanted || isOutdated ? stopJob(state) : step(state);
  return isWanted ? then(stopped, (now) => startJob(now, now.asked, work)) : stopped;
}

/**
 * While the form waits for the visitor, the result beside it is made again if the server has lost it.
 * @type {(state: State, question: Question, work: Work) => Step}
 */
function remake(state, question, work) {
  const isWaiting = !state.job && (state.refusal !== null || isDeclined(state));
  const wasMade = state.settled[question.source.id]?.[state.view.tab] === question;
  const isWanted = isWaiting && wasMade && work.needs.length > 0 && !overlap(work.needs, state.declined);
  return isWanted ? startJob(state, question, work) : step(state);
}

/** @type {(state: State, question: Question, work: Work) => Step} */
function startJob(state, question, work) {
  if (state.attempts >= MAX_ATTEMPTS) {
    const error = "The server has too little room to keep this result just now.";
    return step({ ...state, error, declined: [...state.declined, ...work.needs] });
  }
  const { secret, count } = state.ids;
  const id = secret.slice(8) + count.toString(16).padStart(8, "0");
  const job = { id, question, tab: state.view.tab, work, isRemake: question !== state.asked };
  return step({ ...state, job, ids: { secret, count: count + 1 } }, { type: "followJob", job });
}

/** @type {(state: State) => Step} */
export function stopJob(state) {
  return state.job ? step({ ...state, job: null }, { type: "cancelJob", id: state.job.id }) : step(state);
}

/** @type {(state: State) => State} */
export function withJobDeclined(state) {
  const needs = [...state.declined, ...(state.job?.work.needs ?? []), ...(state.work?.needs ?? [])];
  return {
    ...state,
    declined: [...new Set(needs)],
    changed: false,
    fetching: state.fetching && { ...state.fetching, changed: false },
  };
}

/** @type {(state: State, id: string, report: JobReport) => Step} */
export function reportArrived(state, id, report) {
  const { job } = state;
  if (job?.id !== id) return step(state);
  if (report.error) return refresh({ ...withJobDeclined(state), job: null, error: report.error });
  if (report.done) return refresh({ ...state, job: null, attempts: state.attempts + 1 });
  const next = { ...state, job: { ...job, report } };
  if (report.results !== (job.report?.results ?? 0)) return refresh(next);
  const wantsLook = report.look && !job.report?.look && job.question.source.id !== state.shown?.question.source.id;
  return wantsLook ? step(next, { type: "fetchLook", id }) : step(next);
}
