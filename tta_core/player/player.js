// Holds what the viewer is looking at, and keeps every panel in step with it.

TTA.Player = class extends EventTarget {
  scene = new TTA.Scene();
  state = { step: 0, tnt_step: 0, view: 0, selection: "shown", every_update: false, theme: "light", room: "wide" };
  pinned = null;
  pointed = null;

  constructor(root) {
    super();
    this.root = root;
    const all = (selector) => [...root.querySelectorAll(selector)];
    const each = (selector, Part) => all(selector).map((element) => new Part(element, this));
    this.switches = all("[data-set]");
    this.conditionals = all("[data-when]");
    this.texts = all("[data-text]");
    this.figures = each("[data-figure]", TTA.FigurePanel);
    this.playbacks = each("[data-transport]", TTA.Playback);
    this.parts = [
      ...this.playbacks,
      ...each("[data-thumbnails]", TTA.Thumbnails),
      ...each("[data-view-card]", TTA.ViewCard),
      ...each("[data-tuning-views]", TTA.TuningViews),
    ];
    this.tooltip = root.querySelector(".tooltip");
    this.everyUpdate = root.querySelector("[data-every-update]");

    for (const button of this.switches) {
      this.state[button.dataset.set] ??= button.value;
      button.addEventListener("click", () => {
        if (button.dataset.set === "zoom") for (const figure of this.figures) figure.resetZoom();
        this.set({ [button.dataset.set]: button.value });
      });
    }
    this.defaults = { ...this.state };
    this.everyUpdate.addEventListener("change", () => this.set({ every_update: this.everyUpdate.checked }));
    root.querySelector("[data-toggle-theme]").addEventListener("click", () => {
      this.set({ theme: this.state.theme === "dark" ? "light" : "dark" });
    });
    document.addEventListener("keydown", (event) => this.press(event));
    const narrow = matchMedia("(max-width: 640px)");
    narrow.onchange = () => this.set({ room: narrow.matches ? "narrow" : "wide" });
    narrow.onchange();
  }

  get calm() {
    return matchMedia("(prefers-reduced-motion: reduce)").matches;
  }

  get playback() {
    return this.playbacks[this.state.tab === "tnt" ? 1 : 0];
  }

  get shownFigures() {
    return this.figures.filter((figure) => figure.shown).map((figure) => figure.name);
  }

  emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }

  story(key) {
    return this.scene.resolve(this.scene.story[key], this.state);
  }

  /** `sameViews` says that the scene continues the last one, so the selection still means something. */
  load(payload, sameViews) {
    this.scene.load(payload, sameViews);
    if (!sameViews) this.pinned = this.pointed = null;
    const ensemble = this.story("ensemble");
    if (ensemble !== this.root.classList.contains("ensemble") && (ensemble || this.state.chart === "template-votes")) {
      this.state.chart = ensemble ? "template-votes" : this.defaults.chart;
    }
    this.root.classList.toggle("ensemble", ensemble);
    this.root.classList.toggle("no-photo", !this.story("has_photo"));
    for (const playback of this.playbacks) playback.keepPlace();
    this.select();
  }

  set(changes) {
    const before = this.shownFigures.join();
    if (changes.tab && changes.tab !== this.state.tab) this.playback.pause();
    Object.assign(this.state, changes);
    this.arrange();
    if (before !== this.shownFigures.join()) this.emit("figures");
    this.redraw();
  }

  select() {
    this.set({ view: this.pointed ?? this.pinned ?? this.story("leading_view") ?? 0 });
  }

  pin(view) {
    this.pinned = Math.min(view, this.story("view_count") - 1);
    this.select();
  }

  /** Pointing lights a view for as long as it lasts. With a pointer event, its crop appears beside the pointer. */
  point(view, event) {
    this.tooltip.hidden = view === null || !event;
    if (!this.tooltip.hidden) {
      const left = Math.min(event.clientX + 16, innerWidth - this.tooltip.offsetWidth - 8);
      this.tooltip.style.translate = `${left}px ${event.clientY + 20}px`;
    }
    if (view === this.pointed) return;
    this.pointed = view;
    this.select();
  }

  linkViews(element) {
    const viewAt = ({ target }) => {
      const tile = target.closest("[data-view]");
      return tile && Number(tile.dataset.view);
    };
    element.addEventListener("pointerover", (event) => viewAt(event) !== null && this.point(viewAt(event)));
    element.addEventListener("pointerleave", () => this.point(null));
    element.addEventListener("click", (event) => viewAt(event) !== null && this.pin(viewAt(event)));
  }

  press(event) {
    const { target, key } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || !this.scene.story.views) return;
    if (target.closest("input:not([type=checkbox]), textarea, select, dialog")) return;
    if (key === " " && target.closest("button, summary, input, a")) return;
    const move = { " ": "play", ArrowLeft: "back", ArrowRight: "forward", Home: "first", End: "last" }[key];
    const shift = target.closest("[data-thumbnails], [data-tuning-views]") && { ArrowUp: -1, ArrowDown: 1 }[key];
    if (move) this.playback[move]();
    else if (shift) this.shiftSelection(shift);
    else return;
    event.preventDefault();
  }

  shiftSelection(shift) {
    const order = this.state.tab === "tnt" ? this.story("tuning_views")?.map(({ view }) => view) : this.story("view_order");
    if (!order) return;
    this.pointed = null;
    this.pin(order.at((order.indexOf(this.state.view) + shift) % order.length));
  }

  /** Shows and hides at once, so that a host can ask which figures are on screen. */
  arrange() {
    for (const element of this.conditionals) {
      const [key, value] = element.dataset.when.split("=");
      element.toggleAttribute("hidden", String(this.state[key] ?? this.story(key)) !== value);
    }
    for (const button of this.switches) button.ariaPressed = this.state[button.dataset.set] === button.value;
    this.everyUpdate.checked = this.state.every_update;
    for (const key of ["theme", "tab"]) if (this.root.dataset[key] !== this.state[key]) this.root.dataset[key] = this.state[key];
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (this.scene.story.views) this.draw();
    });
  }

  draw() {
    for (const figure of this.figures) figure.draw();
    for (const element of this.texts) {
      const value = this.story(element.dataset.text) ?? "";
      const text = typeof value === "number" ? TTA.formatNumber(value, element.dataset.decimals) : value;
      if (element.textContent !== text) element.textContent = text;
    }
    for (const part of this.parts) part.draw();
    this.emit("drawn");
  }
};
