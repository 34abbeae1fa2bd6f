// The notices over the page. Each kind has a row of its own, so that none hides another.

import { all, onClick, one, setText } from "../../player/script/dom.js";
import { viewsSoFar } from "./asking.js";

/**
 * @import { Mark } from "./mark.js"
 * @import { Dispatch, Progress, State } from "./types.js"
 */

const LASTING = "[data-row=offline], [data-row=error], [data-row=mark]";
const NEWS_MS = 5000;

/** @type {(progress: Progress) => string} */
export const progressText = ({ stage, done, total }) =>
  total ? `${stage}: ${done}\u00a0of\u00a0${total}` : `${stage}…`;

export class Status {
  timer = 0;
  /** @type {State["news"]} */
  news = null;

  /**
   * @param {HTMLElement} element
   * @param {Dispatch} dispatch
   */
  constructor(element, dispatch) {
    this.element = element;
    this.dispatch = dispatch;
    for (const type of /** @type {const} */ (["cancel", "run", "undo", "dismiss"])) {
      onClick(element, `[data-act=${type}]`, () => dispatch({ type }));
    }
  }

  /**
   * @param {State} state
   * @param {Mark | null} mark
   */
  draw(state, mark) {
    const { job, uploading, work, error, news, online } = state;
    const { element } = this;
    const files = uploading.flatMap((upload) => upload.files);
    const sending = files.length && { stage: `Reading ${files.length > 1 ? `${files.length} files` : files[0].name}` };
    /** @type {Progress | null} */
    const progress = job && (job.report?.progress ?? { stage: "Waiting for the model" });
    const isLooking = Boolean(job?.look) && !job?.report?.results;
    // A change that is answered at once needs no words.
    const isLasting = mark && (mark.isStopped || !online || work?.needs.length) && !isLooking;
    this.row("offline", online ? "" : "The server cannot be reached. Your work is kept, and goes on when it is back.");
    this.row("error", error ?? "");
    this.row("news", news?.text ?? "");
    this.row("reading", sending ? progressText(sending) : "");
    this.row("mark", isLasting ? mark.text : "").classList.toggle("refused", Boolean(mark?.isStopped && !mark.canRun));
    one(element, "[data-act=run]").hidden = !mark?.canRun;
    one(element, "[data-act=undo]").hidden = !mark?.canUndo || !(mark.isStopped || !online);
    setText(one(element, "[data-act=cancel]"), viewsSoFar(state) ? "Stop here" : "Cancel");
    const bar = one(this.row("job", progress ? progressText(progress) : ""), "progress", HTMLProgressElement);
    if (progress?.total) bar.value = (progress.done ?? 0) / progress.total;
    else bar.removeAttribute("value");
    const rows = all(element, "[data-row]").filter((row) => !row.hidden);
    element.hidden = rows.length === 0;
    element.classList.toggle("passing", !rows.some((row) => row.matches(LASTING)));

    if (news === this.news) return;
    this.news = news;
    clearTimeout(this.timer);
    if (news) this.timer = setTimeout(() => this.dispatch({ type: "note", notes: { news: null } }), NEWS_MS);
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  row(name, text) {
    const row = one(this.element, `[data-row=${name}]`);
    row.hidden = !text;
    setText(one(row, "[data-message]"), text);
    return row;
  }
}
