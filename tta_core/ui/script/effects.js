// Carries out what the reducer asks for. Whatever comes of it goes back to the reducer as an event.

import { decoded } from "./server.js";

/**
 * @import { Page } from "./page.js"
 * @import { Effect } from "./types.js"
 */

const REFRESH_MS = 1500;
const MAX_ASSETS = 2000;

/** @type {(page: Page, effect: Effect) => Promise<unknown> | unknown} */
export async function perform(page, effect) {
  const { server, player } = page;
  switch (effect.type) {
    case "fetchScene": {
      const { question, view, job } = effect;
      const query = { question, view, job, panels: player.shownFigures, assets: [...player.scene.assets.keys()] };
      return page.dispatch({ type: "scene", reply: await decoded(await server.ask("scene", query)) });
    }
    case "draw":
      player.load(effect.payload, effect.keep);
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
    case "send":
      return page.dispatch({ type: "uploaded", file: effect.file, reply: await page.sendKept(effect.file.id) });
    case "remember":
      return page.memory.leave(effect.visit, page.state);
    case "forget": {
      const ids = await page.files.sweep(Date.now());
      return server.post("forget", { body: JSON.stringify([page.files.tab, ...ids]) });
    }
  }
}
