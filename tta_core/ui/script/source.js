// What the page says about the result on screen, and the photos to choose from. None of it reads the form.

import { all, data, make, onClick, one, setText } from "../../player/script/dom.js";
import { MAP_TAB } from "../../player/script/view.js";
import { differences, exampleOf, exampleQuestion } from "./question.js";

/**
 * @import { Player } from "../../player/script/player.js"
 * @import { About, Config, Dispatch, OwnPhoto, Result, State } from "./types.js"
 */

export class SourcePanel {
  /**
   * @param {Player} player
   * @param {Config} config
   * @param {Dispatch} dispatch
   */
  constructor(player, config, dispatch) {
    this.player = player;
    this.root = player.root;
    this.config = config;
    this.dispatch = dispatch;
    this.ownPhotos = one(this.root, "[data-own-photos]");
    onClick(this.root, "[data-example]", (button) => {
      dispatch({ type: "open", question: exampleQuestion(config, data(button, "example")), autoplay: true });
    });
    onClick(this.root, "[data-method]", (button) => dispatch({ type: "runMethod", method: data(button, "method") }));
  }

  /** @param {State} state */
  draw({ asked, shown, own, view, job }) {
    const { root, ownPhotos } = this;
    const ids = own.map(({ question }) => question.source.id).join();
    if (data(ownPhotos, "ownPhotos") !== ids) ownPhotos.replaceChildren(...own.map((each) => this.tile(each)));
    ownPhotos.dataset.ownPhotos = ids;
    for (const tile of all(root, "[data-own]")) tile.ariaPressed = String(data(tile, "own") === asked.source.id);
    for (const tile of all(root, "[data-example]"))
      tile.ariaPressed = String(data(tile, "example") === exampleOf(asked));
    if (!shown || view.tab === "playground" || shown.tabs.includes("playground")) return;
    const texts = {
      ...this.captions(shown, view.tab),
      "class-count": shown.about.classes,
      "made-with": `Views encoded by ${shown.about.made_with}.`,
    };
    for (const [key, text] of Object.entries(texts)) setText(one(root, `[data-${key}]`), text);
    this.offer(shown.about, job?.tab === "compare" ? job.question.methods : []);
  }

  /**
   * An example's caption is about its own settings, on the MTA tab.
   * @param {Result} shown
   * @param {string} tab
   */
  captions({ question }, tab) {
    const { config } = this;
    const name = exampleOf(question);
    const told = tab === MAP_TAB ? (this.player.story("outcome") ?? "") : config.about[tab];
    if (!name) return { title: question.source.name, caption: told, credit: "" };
    const { title, caption, credit } = config.examples[name];
    const isAsCaptioned =
      tab === MAP_TAB &&
      differences(question, exampleQuestion(config, name)).every(
        (each) => each === "methods" || each.startsWith("playground_"),
      );
    return isAsCaptioned ? { title, caption, credit } : { title: "", caption: told, credit };
  }

  /**
   * The costly methods that have not run yet, and a word on whatever would have to be downloaded first.
   * @param {About} about
   * @param {string[]} running
   */
  offer({ finished, downloads }, running) {
    /** @type {(model: string) => string} */
    const download = (model) => (downloads[model] ? ` (downloads ${downloads[model].toLocaleString("en")} MB)` : "");
    for (const button of all(this.root, "[data-method]")) {
      button.hidden = finished.includes(data(button, "method"));
      button.toggleAttribute("disabled", running.includes(data(button, "method")));
      setText(one(button, "small"), download(data(button, "helper")));
    }
    for (const option of one(this.root, "[name=model]", HTMLSelectElement).options) {
      setText(option, option.value + download(option.value));
    }
  }

  /** @param {OwnPhoto} photo */
  tile({ question: { source }, icon }) {
    const tile = make(
      "button",
      { type: "button", title: source.name },
      make("img", { src: icon, alt: `Yours: ${source.name}` }),
    );
    tile.dataset.own = source.id;
    tile.addEventListener("click", () => this.dispatch({ type: "openOwn", id: source.id }));
    return tile;
  }
}
