// The reducer's part for edits by hand. Each leaves what it replaced, so that it can be undone.

import { step } from "./asking.js";
import { change } from "./choosing.js";

/** @import { Edit, Form, State, Step } from "./types.js" */

const MAX_EDITS = 50;

/**
 * A gesture that `continues` is undone together with its beginning.
 * @type {(state: State, settings: Record<string, string>, continues?: boolean) => Step}
 */
export function edit(state, settings, continues = false) {
  const { asked, view } = state;
  const before = Object.fromEntries(Object.keys(settings).map((name) => [name, asked.settings[name]]));
  const isChange = Object.keys(settings).some((name) => settings[name] !== before[name]);
  const last = state.edits.at(-1);
  // A drag may begin with no change, and then its entry waits for one.
  const edits = continues
    ? state.edits
    : [
        ...state.edits.filter((each) => each !== last || !last.isIdle),
        { source: asked.source.id, tab: view.tab, before, isIdle: true },
      ];
  if (!isChange) return step({ ...state, edits });
  const marked = edits.map((each, place) => (place === edits.length - 1 ? { ...each, isIdle: false } : each));
  return change({ ...state, edits: marked.slice(-MAX_EDITS) }, { settings });
}

/** @type {(state: State) => Edit | undefined} */
export function lastEdit({ edits, asked, view }) {
  return edits.findLast(({ source, tab, isIdle }) => source === asked.source.id && tab === view.tab && !isIdle);
}

/** @type {(state: State) => Step} */
export function undoEdit(state) {
  const last = lastEdit(state);
  if (!last) return step(state);
  return change({ ...state, edits: state.edits.filter((each) => each !== last) }, { settings: last.before });
}

/**
 * Views are left out and started from by their numbers, which other crops make meaningless.
 * @type {(state: State, changes: Partial<Form>) => Partial<Form>}
 */
export function withoutStaleEdits({ asked }, changes) {
  const { settings = {} } = changes;
  const differs = (/** @type {string} */ name) => name in settings && settings[name] !== asked.settings[name];
  const hasOtherViews = ["views", "seed", "smallest_crop"].some(differs) || "extras" in changes;
  return hasOtherViews ? { ...changes, settings: { ...settings, left_out: "", start: "0" } } : changes;
}
