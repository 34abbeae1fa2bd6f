// Keeps the state across a reload, and gives Back and Forward their steps. The address follows what is on screen.

import { checkedView } from "../../player/script/view.js";
import { visitOf } from "./choosing.js";
import { KEPT_MS, newSecret } from "./files.js";
import { isLink, isOurs, linkTo, readLink } from "./link.js";
import { isSame, upToDate } from "./question.js";
import { freshStart, savedOf } from "./reducer.js";

/** @import { Config, Saved, State, Visit } from "./types.js" */

const SAVE_MS = 400; // Safari allows a hundred changes to the history in thirty seconds

export class Memory {
  timer = 0;
  /** @type {State | null} */
  unsaved = null;

  /**
   * @param {Config} config
   * @param {{base: string, isEmbedded: boolean}} address Another site's address and history are left alone.
   * @param {(visit: Visit) => void} onReturn
   */
  constructor(config, { base, isEmbedded }, onReturn) {
    this.config = config;
    this.isEmbedded = isEmbedded;
    this.key = `tta-explorer 1 ${base}`;
    /** @type {{tab: string, time: number, search?: string, saved?: Saved} | null} */
    this.last = null;
    try {
      const last = JSON.parse(sessionStorage.getItem(this.key) ?? "null");
      if (last && Date.now() - last.time < KEPT_MS) this.last = last;
    } catch {
      // The browser allows no storage.
    }
    this.tab = this.last?.tab ?? newSecret();
    addEventListener("pagehide", () => {
      // A field that is still being typed in has not reported its text.
      if (document.activeElement?.matches("[data-settings] [type=text]"))
        document.activeElement.dispatchEvent(new Event("change"));
      this.flush();
    });
    addEventListener("popstate", () => {
      const visit = this.visit();
      this.unsaved = null;
      if (visit) onReturn(visit);
    });
  }

  /** @returns {Visit | null} */
  visit() {
    const visit = this.isEmbedded ? null : history.state?.tta;
    return visit ? { ...visit, question: upToDate(this.config, visit.question) } : null;
  }

  /**
   * What was there before a reload. A new link, or a step Back from another site, sets the question and the view.
   * @returns {Saved}
   */
  recall() {
    const { config, last } = this;
    const search = this.isEmbedded ? "" : location.search;
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    const saved = last?.saved;
    const own = (saved?.own ?? []).map((each) => ({ ...each, question: upToDate(config, each.question) }));
    const kept = (saved?.kept ?? []).map((question) => upToDate(config, question));
    const visit = this.visit();
    const isNewLink = navigation?.type === "navigate" && isLink(config, search) && search !== last?.search;
    const isElsewhere = visit && navigation?.type === "back_forward" && !(saved && isSame(visit.question, saved.asked));
    if (saved && !isNewLink && !isElsewhere) {
      return {
        ...freshStart(saved.asked, saved.view),
        ...saved,
        own,
        kept,
        asked: upToDate(config, saved.asked),
        view: checkedView(config.choices, saved.view),
      };
    }
    const returned = isNewLink ? null : visit;
    const { question, view } = returned ?? readLink(config, search);
    const start = freshStart(question, view, !returned && !isLink(config, search));
    const { uploading, settled, made, declined } = saved ?? start;
    return {
      ...start,
      own,
      kept,
      uploading,
      settled,
      made,
      declined: returned ? declined : [],
      draft: returned?.draft ?? start.draft,
    };
  }

  /** @param {State} state */
  save(state) {
    this.unsaved = state;
    this.timer ||= setTimeout(() => this.flush(), SAVE_MS);
  }

  flush() {
    const state = this.unsaved;
    clearTimeout(this.timer);
    Object.assign(this, { timer: 0, unsaved: null });
    if (!state) return;
    if (!this.isEmbedded) history.replaceState({ tta: visitOf(state) }, "", this.addressFor(state));
    try {
      sessionStorage.setItem(this.key, JSON.stringify({ tab: this.tab, time: Date.now() }));
      const last = { tab: this.tab, time: Date.now(), search: location.search, saved: savedOf(state) };
      sessionStorage.setItem(this.key, JSON.stringify(last));
    } catch {
      // The browser allows no storage, or a class list of megabytes has filled it. The history still has the question.
    }
  }

  /**
   * Makes a step for Back to return to.
   * @param {Visit} visit
   * @param {State} next
   */
  leave(visit, next) {
    if (this.isEmbedded) return;
    history.replaceState({ tta: visit }, "");
    history.pushState({ tta: visitOf(next) }, "");
  }

  /** @param {State} state */
  addressFor({ shown, view }) {
    if (!shown) return location.href;
    const link = linkTo(this.config, shown, view);
    const others = [...new URLSearchParams(location.search)].filter(([name]) => !isOurs(this.config, name));
    const search = ["query" in link ? link.query : "", String(new URLSearchParams(others))].filter(Boolean).join("&");
    return location.pathname + (search && `?${search}`) + location.hash;
  }
}
