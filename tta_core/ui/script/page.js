// Puts the page together: every part reports events to the reducer, and draws the state that it returns.

import { make, onClick, one, setText } from "../../player/script/dom.js";
import { Learn } from "../../player/script/learn.js";
import { Player } from "../../player/script/player.js";
import { MAP_TAB } from "../../player/script/view.js";
import { connectCamera } from "./camera.js";
import { perform } from "./effects.js";
import { ExportDialog, save } from "./export.js";
import { Files, newSecret } from "./files.js";
import { SettingsForm } from "./form.js";
import { Hands } from "./hands.js";
import { linkTo } from "./link.js";
import { FirstLook } from "./look.js";
import { markOf } from "./mark.js";
import { Memory } from "./memory.js";
import { Playground } from "./playground.js";
import { initialState, reduce } from "./reducer.js";
import { ResultsDialog } from "./results.js";
import { addressOf, decoded, Server } from "./server.js";
import { SourcePanel } from "./source.js";
import { progressText, Status } from "./status.js";
import { Uploads } from "./uploads.js";

/**
 * @import { Tab } from "../../player/script/view.js"
 * @import { Config, PageEvent, Passing } from "./types.js"
 */

export class Page {
  refreshTimer = 0;
  isFetchingFrames = false;

  /**
   * @param {HTMLElement} root
   * @param {Config} config
   */
  constructor(root, config) {
    const { dispatch } = this;
    const address = addressOf(root);
    this.root = root;
    this.config = config;
    this.memory = new Memory(config, address, (visit) => dispatch({ type: "return", visit }));
    this.state = initialState(this.memory.recall(), newSecret());
    this.files = new Files(this.memory.tab);
    /** @type {Server} */
    this.server = new Server(
      address.base,
      this.files,
      (online) => online === this.state.online || this.note({ online }),
    );
    /** @type {Player} */
    this.player = new Player(root, this.state.view, {
      change: (changes) => dispatch({ type: "look", changes }),
      changeSettings: (numbers) => {
        const settings = Object.fromEntries(Object.entries(numbers).map(([name, value]) => [name, String(value)]));
        dispatch({ type: "change", changes: { settings } });
      },
      fetchAssets: (assets) => this.fetchFrames(assets),
    });
    this.form = new SettingsForm(one(root, "[data-settings]", HTMLFormElement), config, dispatch);
    this.status = new Status(one(root, ".status"), dispatch);
    this.source = new SourcePanel(this.player, config, dispatch);
    this.firstLook = new FirstLook(root);
    /** @type {Uploads} */
    this.uploads = new Uploads(this);
    /** @type {ExportDialog} */
    this.export = new ExportDialog(one(root, ".export", HTMLDialogElement), this);
    const results = new ResultsDialog(one(root, ".results", HTMLDialogElement), this);
    connectCamera(one(root, ".camera", HTMLDialogElement), this);
    onClick(root, "[data-copy-link]", () => this.copyLink());
    this.connectStory();
    this.connectPin();
    this.connectClassNames();
    /** @type {{draw(): void}[]} */
    this.tools = [new Hands(this), new Playground(this)];

    this.player.setTheme(root.closest(".dark") ? "dark" : "light");
    dispatch({ type: "start" });
    if (config.has_results) results.load(!this.memory.last);
    // Loaded here and not in the head, so that the first scene is fetched meanwhile.
    this.loadPlotly();
  }

  /** @type {(event: PageEvent) => void} */
  dispatch = (event) => {
    const before = this.state;
    const { state, effects } = reduce(this.config, before, event);
    if (state === before) return;
    this.state = state;
    if (state.view !== before.view) this.player.look(state.view);
    for (const effect of effects) perform(this, effect);
    const isOnlyTheView = event.type === "look" && state.view.tab === before.view.tab;
    if (!isOnlyTheView) this.draw();
    this.memory.save(this.state);
  };

  /** @param {Partial<Pick<Passing, "error" | "news" | "online">>} notes */
  note(notes) {
    this.dispatch({ type: "note", notes });
  }

  draw() {
    const { state, root } = this;
    const mark = markOf(this.config, state);
    root.ariaBusy = String(state.fetching !== null);
    root.classList.toggle("outdated", Boolean(mark?.differing.length));
    this.form.draw(state, mark);
    this.status.draw(state, mark);
    this.source.draw(state);
    this.firstLook.draw(state);
    this.export.draw();
    for (const tools of this.tools) tools.draw();
  }

  loadPlotly() {
    const script = make("script", { src: this.server.url("plotly.min.js") });
    script.addEventListener("load", () => this.player.redraw());
    script.addEventListener("error", () => setTimeout(() => this.loadPlotly(), 1000));
    document.head.append(script);
  }

  /**
   * The pictures of a long TNT run come as playback reaches them.
   * @param {string[]} assets
   */
  async fetchFrames(assets) {
    const { shown, view, job } = this.state;
    if (!shown || this.isFetchingFrames) return;
    this.isFetchingFrames = true;
    const frames = await decoded(
      await this.server.ask("frames", { question: shown.question, view, job: job?.id, assets }),
    );
    this.isFetchingFrames = false;
    if (!assets.some((id) => id in frames)) return this.dispatch({ type: "refresh" }); // the server has lost the run
    this.player.scene.add(frames);
    this.player.redraw();
  }

  /** Pins the selected view's crop to the map as a callout, or takes it off. The oldest makes room. */
  connectPin() {
    const { player } = this;
    const button = one(this.root, "[data-pin]");
    player.addEventListener("drawn", () => {
      const { view } = player.frame;
      setText(button, player.view.callouts.includes(view) ? `Unpin view ${view}` : `Pin view ${view} to the map`);
    });
    button.addEventListener("click", () => {
      const [{ view }, { callouts }] = [player.frame, player.view];
      const pinned = callouts.includes(view) ? callouts.filter((each) => each !== view) : [...callouts, view];
      this.dispatch({ type: "look", changes: { callouts: pinned.slice(-this.config.max_callouts) } });
    });
  }

  /** The story is told on the result on screen. */
  connectStory() {
    const note = one(this.root, ".learn [role=status]");
    /** @param {string} path */
    const ask = (path) => {
      const { shown, view } = this.state;
      const query = shown && { question: shown.question, view: { ...view, tab: /** @type {Tab} */ (MAP_TAB) } };
      return query && this.server.askOfResult(path, query, (progress) => setText(note, progressText(progress)));
    };
    this.learn = new Learn(this.player, () => ask("story")?.then(decoded) ?? null);
    onClick(this.root, "[data-deck]", async () => {
      setText(note, "Making the slides…");
      const reply = await ask("deck");
      if (reply instanceof Blob) save(reply, "story.pdf");
      setText(note, reply instanceof Blob ? "" : (reply?.error ?? ""));
    });
  }

  /** The field for the true class suggests the run's own. */
  connectClassNames() {
    const field = one(this.root, "[name=true_class]");
    field.setAttribute("list", "tta-class-names");
    field.addEventListener("focus", () => {
      const names = this.player.story("class_names") ?? [];
      one(this.root, "#tta-class-names").replaceChildren(
        ...names.map((/** @type {string} */ name) => new Option(name)),
      );
    });
  }

  async copyLink() {
    const { shown, view } = this.state;
    const link = shown ? linkTo(this.config, shown, view) : { reason: "There is no result to link to yet." };
    if ("reason" in link) return this.note({ news: { text: link.reason } });
    const address = `${this.server.base}?${link.query}`;
    this.memory.save(this.state);
    this.memory.flush();
    try {
      await navigator.clipboard.writeText(address);
      this.note({ news: { text: "A link to the picture on screen is copied." } });
    } catch {
      this.note({ news: { text: `The link is ${address}` } });
    }
  }
}

/** @type {(element: HTMLElement, config: Config) => void} */
export function mount(element, config) {
  window.TTA = { page: new Page(one(element, ".tta"), config) };
}
