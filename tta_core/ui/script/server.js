// Requests to the server. Each outlasts an outage, and sends whatever the server says that it lacks.

import { pause } from "../../player/script/dom.js";
import { newSecret } from "./files.js";
import { forServer } from "./question.js";

/**
 * @import { View } from "../../player/script/view.js"
 * @import { Files, KeptFile } from "./files.js"
 * @import { JobReport, Progress, Question } from "./types.js"
 *
 * @typedef {{question: Question, view: View} & Record<string, unknown>} Query
 * @typedef {{error: string, work?: boolean, wait?: string, missing?: string[]}} Failure
 */

const AS_A_PAGE = { "x-gradio-user": "app" }; // or ZeroGPU words its refusals for a program
const RETRY_MS = 1000;
const NEWS_PATIENCE_MS = 20_000; // the server answers within five seconds
const GATEWAY_ERRORS = [502, 503, 504];
const MAX_RESENDS = 3;

/**
 * The app's own address: the page's, unless another site has embedded it.
 * @param {HTMLElement} element
 */
export function addressOf(element) {
  const embedding = element.closest("gradio-app:is([src], [host], [space])");
  if (!embedding) return { base: new URL(".", location.href).href, isEmbedded: false };
  // For a Space given by name, only Gradio knows the host, and it has fetched its theme from there.
  const theme = document.querySelector("link[href*='/theme.css']")?.getAttribute("href")?.split("/theme.css")[0];
  const host = embedding.getAttribute("host");
  const root = embedding.getAttribute("src") ?? (host ? `https://${host}` : theme);
  return { base: new URL(`${root?.replace(/\/$/, "")}/`, location.href).href, isEmbedded: true };
}

/**
 * Inside its frame on huggingface.co, the visitor's ZeroGPU token comes from the page around it, as Gradio gets it.
 * @returns {Promise<Record<string, string>>}
 */
async function zeroGpuHeaders() {
  if (!window.supports_zerogpu_headers) return {};
  const { port1, port2 } = new MessageChannel();
  const answer = new Promise((resolve) => port1.addEventListener("message", ({ data }) => resolve(data)));
  port1.start();
  parent.postMessage("zerogpu-headers", "https://huggingface.co", [port2]);
  return (await Promise.race([answer, pause(5 * RETRY_MS)])) ?? {};
}

export class Server {
  /**
   * @param {string} base
   * @param {Files} files
   * @param {(online: boolean) => void} onConnection
   */
  constructor(base, files, onConnection) {
    this.base = base;
    this.files = files;
    this.onConnection = onConnection;
  }

  /** @param {string} path */
  url(path) {
    return `${this.base}tta/${path}`;
  }

  /**
   * Resolves to the whole body, trying for as long as the server cannot be reached.
   * @param {string} path
   * @param {{body?: BodyInit, headers?: Record<string, string>, patience?: number}} [options]
   * @returns {Promise<Blob | Failure>}
   */
  async post(path, { patience, ...options } = {}) {
    for (;;) {
      try {
        const signal = patience ? AbortSignal.timeout(patience) : null;
        const response = await fetch(this.url(path), { method: "POST", signal, ...options });
        const body = await response.blob();
        if (!GATEWAY_ERRORS.includes(response.status)) {
          this.onConnection(true);
          if (response.ok) return body;
          const told = await new Response(body).json().catch(() => ({}));
          return { error: `The server failed to answer (${response.status}).`, ...told };
        }
      } catch {
        // The connection is down.
      }
      this.onConnection(false);
      await pause(RETRY_MS);
    }
  }

  /** @param {Pick<KeptFile, "id" | "name" | "kind" | "content">} file */
  send({ id, name, kind, content }) {
    return this.post(`files/${kind}/${id}?${new URLSearchParams({ name })}`, { body: content });
  }

  /**
   * @param {string} path
   * @param {Query} query
   * @param {Record<string, string>} [headers]
   * @returns {Promise<Blob | Failure>}
   */
  async ask(path, query, headers) {
    const body = JSON.stringify({ ...query, visitor: this.files.tab, question: forServer(query.question) });
    for (let resends = 0; ; resends++) {
      const reply = await this.post(path, { body, headers });
      if (reply instanceof Blob || !reply.missing) return reply;
      if (resends === MAX_RESENDS) return { error: "The server has too little room for these files just now." };
      for (const id of reply.missing) {
        const file = await this.files.get(id);
        const { source, coop, extras } = query.question;
        const name = [source, coop, ...extras].find((each) => each?.id.startsWith(id))?.name;
        const sent = file ? await this.send(file) : { error: `“${name}” is no longer kept. Upload it again.` };
        if (!(sent instanceof Blob)) return sent;
      }
    }
  }

  /**
   * As `ask`, about a result that is on screen. If the server has forgotten it, it is made again first.
   * @param {string} path
   * @param {Query} query
   * @param {(progress: Progress) => void} onProgress
   * @returns {Promise<Blob | Failure>}
   */
  async askOfResult(path, query, onProgress) {
    for (let remade = false; ;) {
      const reply = await this.ask(path, query);
      if (reply instanceof Blob || !(reply.wait || reply.work)) return reply;
      if (reply.wait) {
        onProgress({ stage: reply.wait });
        await pause(RETRY_MS);
        continue;
      }
      if (remade) return { error: "The server could not make this result again." };
      remade = true;
      const { error } = await this.follow(newSecret(), query, ({ progress }) => progress && onProgress(progress));
      if (error) return { error };
    }
  }

  /**
   * Follows a job to its end. One that the server does not know, as after a restart, is started.
   * @param {string} id
   * @param {Query} query
   * @param {(report: JobReport) => void} onReport
   * @returns {Promise<JobReport>}
   */
  async follow(id, query, onReport, isWanted = () => true) {
    /** @type {JobReport | null} */
    let report = null;
    while (!report?.done && isWanted()) {
      /** @type {Blob | Failure} */
      const reply = report
        ? await this.post(`jobs/${id}/news?after=${report.number}`, { patience: NEWS_PATIENCE_MS })
        : await this.ask(`jobs/${id}/start`, query, { ...AS_A_PAGE, ...(await zeroGpuHeaders()) });
      report = reply instanceof Blob ? await decoded(reply) : { number: 0, results: 0, done: true, error: reply.error };
      if (report) onReport(report);
    }
    return report ?? { number: 0, results: 0 };
  }
}

/** @type {(reply: Blob | Failure) => Promise<Drawing>} */
export async function decoded(reply) {
  if (!(reply instanceof Blob)) return reply;
  return new Response(reply).json().catch(() => ({ error: "Something other than the server answered.", done: true }));
}
