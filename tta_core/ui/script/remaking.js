// Before several results go into one figure, the server must hold each. It may have forgotten some, or never made them.

import { pause } from "../../player/script/dom.js";
import { newSecret } from "./files.js";
import { progressText } from "./status.js";

/** @import { Failure, Query, Server } from "./server.js" */

const UMAP_WAIT_MS = 1000;

export class Remaking {
  isCancelled = false;
  /** @type {string | null} */
  job = null;
  /** @type {Promise<Failure | null>} */
  done;

  /**
   * @param {Server} server
   * @param {Query[]} queries
   * @param {string} subject Equal for the same work.
   * @param {(text: string) => void} onWork
   */
  constructor(server, queries, subject, onWork) {
    this.subject = subject;
    this.server = server;
    this.done = this.each(queries, onWork);
  }

  cancel() {
    this.isCancelled = true;
    if (this.job) this.server.post(`jobs/${this.job}/cancel`);
  }

  /**
   * @param {Query[]} queries
   * @param {(text: string) => void} onWork
   */
  async each(queries, onWork) {
    for (const [place, query] of queries.entries()) {
      const failure = await this.one(query, (text) => {
        if (!this.isCancelled) onWork(`${place + 1} of ${queries.length}: ${text}`);
      });
      if (failure) return failure;
    }
    return null;
  }

  /**
   * @param {Query} query
   * @param {(text: string) => void} onWork
   * @returns {Promise<Failure | null>}
   */
  async one(query, onWork) {
    for (let isRemade = false; ;) {
      const reply = await this.server.ask("ready", query);
      if (this.isCancelled) return { error: "Cancelled." };
      if (reply instanceof Blob) return null;
      if (reply.wait) {
        onWork(reply.wait);
        await pause(UMAP_WAIT_MS);
        continue;
      }
      if (!reply.work || isRemade) return { error: `${query.question.source.name}: ${reply.error}` };
      isRemade = true;
      this.job = newSecret();
      onWork("Starting");
      const { error } = await this.server.follow(
        this.job,
        query,
        ({ progress }) => progress && onWork(progressText(progress)),
        () => !this.isCancelled,
      );
      this.job = null;
      if (error) return { error };
    }
  }
}
