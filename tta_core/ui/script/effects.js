// Carries out what the reducer asks for. Whatever comes of it goes back to the reducer as an event.

import { decoded } from "./server.js";

/**
 * @import { Page } from "./page.js"
 * @import { Effect, Named, Opened } from "./types.js"
 */

const REFRESH_MS = 1500;
const MAX_ASSETS = 1000;

/** @type {(page: Page, effect: Effect) => Promise<unknown> | unknown} */
export async function perform(page, effect) {
  const { server, player } = page;
  switch (effect.type) {
    case "fetchScene": {
      const { question, view, job } = effect;
      const query = {
        question,
        view,
        job,
        dragging: page.state.dragging,
        panels: player.shownFigures,
        assets: [...player.scene.assets.keys()],
      };
      return page.dispatch({ type: "scene", reply: await decoded(await server.ask("scene", query)) });
    }
    case "draw":
      player.load(effect.payload, effect.keep);
      if (effect.glides) player.glide();
      return (!effect.sameViews || player.scene.assets.size > MAX_ASSETS) && player.scene.tidy();
    case "play":
      return player.prefersStillness || player.playback.play();
    case "pause":
      return player.playback.pause();
    case "refreshSoon":
      clearTimeout(page.refreshTimer);
      page.refreshTimer = setTimeout(() => page.dispatch({ type: "refresh" }), REFRESH_MS);
      return;
    case "followJob": {
      const { id, question, tab } = effect.job;
      const query = { question, view: { ...page.state.view, tab } };
      const isWanted = () => page.state.job?.id === id;
      return server.follow(id, query, (report) => page.dispatch({ type: "report", id, report }), isWanted);
    }
    case "cancelJob":
      return server.post(`jobs/${effect.id}/cancel`);
    case "fetchLook": {
      const look = await decoded(await server.post(`jobs/${effect.id}/look`));
      return look?.photo && page.dispatch({ type: "firstLook", id: effect.id, look });
    }
    case "send": {
      const replies = [];
      for (const file of effect.upload.files) replies.push(await sendKept(page, file));
      return page.dispatch({ type: "uploaded", id: effect.upload.id, replies });
    }
    case "remember":
      return page.memory.leave(effect.visit, page.state);
    case "forget": {
      const ids = await page.files.sweep(({ tab }) => tab === page.files.tab);
      return server.post("forget", { body: JSON.stringify([page.files.tab, ...ids]) });
    }
  }
}

/**
 * Sends a file for the first time. One that is refused is not kept, and nor is a class list, whose names are in the form.
 * @type {(page: Page, file: Named) => Promise<Opened>}
 */
async function sendKept({ files, server }, { id, name }) {
  const file = await files.get(id);
  const reply = file ? await decoded(await server.send(file)) : { error: `${name} was cut off. Upload it again.` };
  if (reply.error || file?.kind === "classes") files.remove(id);
  return reply;
}
