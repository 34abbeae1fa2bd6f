// The reducer's part for files. One that is on its way is in the state, so it outlasts a reload and finds its own photo.

import { checkedView, NOWHERE, placeOf } from "../../player/script/view.js";
import { step, then } from "./asking.js";
import { change, draftOf, open, withOwn } from "./choosing.js";
import { changed, forNewPhoto, questionOf } from "./question.js";

/** @import { Config, Form, Named, Opened, Question, State, Step, Upload } from "./types.js" */

/** @type {(state: State, given: Omit<Upload, "target">) => Step} */
export function beginUpload(state, given) {
  const upload = { ...given, target: state.asked.source.id };
  const awaited = upload.kind === "source" ? upload.id : state.awaited;
  return step({ ...state, uploading: [...state.uploading, upload], awaited, error: null }, { type: "send", upload });
}

/**
 * A bad file is named, and the good ones beside it are still taken.
 * @type {(config: Config, state: State, id: string, replies: Opened[]) => Step}
 */
export function endUpload(config, before, id, replies) {
  const upload = before.uploading.find((each) => each.id === id);
  if (!upload) return step(before);
  const state = { ...before, uploading: before.uploading.filter((each) => each !== upload) };
  const taken = upload.files.filter((_, place) => !replies[place].error);
  const errors = [...upload.errors, ...replies.flatMap(({ error }) => error ?? [])];
  let next = step(state);
  if (taken.length)
    next =
      upload.kind === "source"
        ? addSource(config, state, upload, replies[0])
        : attach(state, upload, taken, replies[0]);
  if (!errors.length) return next;
  const others = errors.length > 1 ? ` ${errors.length - 1} more could not be used either.` : "";
  const kept = taken.length ? ` The other ${taken.length === 1 ? "one was" : `${taken.length} were`} added.` : "";
  return then(next, (now) => step({ ...now, error: errors[0] + others + kept }));
}

/** @type {(config: Config, state: State, upload: Upload, reply: Opened) => Step} */
function addSource(config, state, { id, files: [file] }, { form, view: stored, icon = "" }) {
  const question = form ? questionOf(file, form) : forNewPhoto(config, state.asked, file);
  const view = checkedView(config.choices, stored ?? { ...state.view, ...NOWHERE });
  const draft = !form && state.draft.edited ? state.draft : draftOf(question.classes, state.draft);
  const next = { ...state, own: [...state.own, { question, icon, draft, place: placeOf(view) }] };
  return state.awaited === id ? open(next, { question, view, draft }, !stored) : step(next);
}

/** @type {(state: State, upload: Upload, files: Named[], reply: Opened) => Step} */
function attach(state, { kind, target }, files, { text = "" }) {
  /** @type {(question: Question) => Partial<Form>} */
  const changesTo = ({ extras }) => {
    if (kind === "extra") return { extras: [...extras, ...files] };
    return kind === "prompt" ? { coop: files[0] } : { classes: text };
  };
  if (target === state.asked.source.id) return change(state, changesTo(state.asked));
  const photo = state.own.find(({ question }) => question.source.id === target);
  if (!photo)
    return step({ ...state, error: `${files[0].name} was not used, since you have left the photo that it was for.` });
  const question = changed(photo.question, changesTo(photo.question));
  return step(withOwn(state, target, { question, draft: kind === "classes" ? draftOf(text) : photo.draft }));
}
