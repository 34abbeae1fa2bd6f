// The parts of the page that draw a scene. Text from a scene only ever goes into `textContent`.

/** A new element, with properties and children. */
TTA.element = (tag, properties = {}, ...children) => {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
};

TTA.formatNumber = (value, decimals) => {
  if (decimals) return value.toFixed(Number(decimals));
  if (value === 0 || Math.abs(value) >= 1e-4) return String(Number(value.toPrecision(3)));
  return value.toExponential(1).replace("-", "−");
};

TTA.classLine = ({ name, colour, score }) => {
  const swatch = TTA.element("i", { className: "swatch" });
  swatch.style.background = colour;
  const label = TTA.element("span", { textContent: name, title: name });
  return TTA.element("div", { className: "class-line" }, swatch, label, TTA.element("b", { textContent: score }));
};

TTA.FigurePanel = class {
  static CONFIG = { displayModeBar: false, showSendToCloud: false, showTips: false, doubleClick: false };

  constructor(element, player) {
    this.element = element;
    this.player = player;
    this.name = element.dataset.figure;
    this.size = "";
    new ResizeObserver(([{ contentRect: { width, height } }]) => {
      this.size = width && height ? `${width} ${height}` : "";
      player.redraw();
    }).observe(element);
    // Plotly's own click event is lost when a frame is drawn between press and release.
    element.addEventListener("pointerdown", (event) => (this.pressed = event), true);
    document.addEventListener("pointerup", (event) => {
      const { pressed } = this;
      this.pressed = null;
      if (pressed && Math.hypot(event.clientX - pressed.clientX, event.clientY - pressed.clientY) < 5) this.click();
    });
    element.addEventListener("pointerleave", () => this.pressed || this.point(null));
  }

  get shown() {
    return !this.element.closest("[hidden]");
  }

  draw() {
    const { scene, state } = this.player;
    const source = scene.figures[this.name];
    this.element.classList.toggle("empty", !source);
    if (!source || !this.shown || !this.size || !window.Plotly) return;
    const last = this.drawn;
    const sameState = last && Object.entries(last.read).every(([key, value]) => state[key] === value);
    if (sameState && last.source === source && last.size === this.size) return;

    const read = {};
    const { data, layout } = scene.resolve(source, state, read);
    [layout.width, layout.height] = this.size.split(" ").map(Number);
    // Plotly's own `uirevision` loses the zoom on axes of equal scale, so it is kept here.
    if (layout.uirevision !== last?.revision) this.zoom = null;
    if (this.zoom) [layout.xaxis.range, layout.yaxis.range] = structuredClone(this.zoom);
    this.drawn = { source, read, size: this.size, revision: layout.uirevision };
    delete layout.uirevision;
    Plotly.react(this.element, data, layout, TTA.FigurePanel.CONFIG);
    if (last) return;
    this.element.on("plotly_relayout", (changes) => {
      const { xaxis, yaxis } = this.element.layout;
      if (Object.keys(changes).length) this.zoom = structuredClone([xaxis.range, yaxis.range]);
    });
    this.element.on("plotly_doubleclick", () => this.resetZoom());
    this.element.on("plotly_hover", ({ points, event }) => this.point(points[0], event));
    this.element.on("plotly_unhover", ({ event }) => event && !this.pressed && this.point(null));
  }

  resetZoom() {
    if (!this.zoom) return;
    this.zoom = this.drawn.source = null;
    this.player.redraw();
  }

  point(point, event) {
    this.pointed = point;
    const { view_of_row, view_of_column } = point?.data.meta ?? {};
    const view = view_of_row?.[point.y] ?? view_of_column?.[point.x] ?? point?.customdata;
    this.player.point(Number.isInteger(view) ? view : null, ["map", "compare"].includes(this.name) && event);
  }

  click() {
    const point = this.pointed;
    if (!point) return;
    if (this.player.pointed !== null) this.player.pin(this.player.pointed);
    else if (point.customdata) this.player.emit("settings", point.customdata);
    else if (point.xaxis.title.text === "step") this.player.playback.seek(point.x);
  }
};

TTA.Thumbnails = class {
  constructor(element, player) {
    this.element = element;
    this.player = player;
    player.linkViews(element);
  }

  draw() {
    const { player, element } = this;
    if (this.source !== player.scene.story.views) {
      this.source = player.scene.story.views;
      const views = player.story("views");
      if (element.children.length !== views.length) {
        element.replaceChildren(...views.map(() => TTA.element("div", { role: "option" }, TTA.element("img", { alt: "" }))));
      }
      views.forEach(({ name, picture, classes }, view) => {
        const tile = Object.assign(element.children[view], { id: `tta-view-${view}`, ariaLabel: `${name}: ${classes[0].name}` });
        tile.dataset.view = view;
        tile.style.borderColor = classes[0].colour;
        if (tile.firstChild.src !== picture) tile.firstChild.src = picture;
      });
    }
    const opacity = player.story("view_opacity");
    player.story("view_order")?.forEach((view, place) => {
      const tile = element.children[view];
      tile.style.order = place;
      tile.firstChild.style.opacity = opacity[view];
      tile.ariaSelected = view === player.state.view;
    });
    element.setAttribute("aria-activedescendant", `tta-view-${player.state.view}`);
  }
};

TTA.ViewCard = class {
  constructor(element, player) {
    this.element = element;
    this.player = player;
  }

  draw() {
    const { scene, state } = this.player;
    const source = scene.story.views[state.view];
    if (source === this.source) return;
    this.source = source;
    const { name, picture, classes } = scene.resolve(source, state);
    const lines = TTA.element("div", {}, TTA.element("strong", { textContent: name }), ...classes.map(TTA.classLine));
    this.element.replaceChildren(TTA.element("img", { src: picture, alt: "" }), lines);
  }
};

TTA.TuningViews = class {
  constructor(element, player) {
    this.element = element;
    this.player = player;
    player.linkViews(element);
  }

  draw() {
    const { player, element } = this;
    const views = player.story("tuning_views") ?? [];
    const [noise, opacity, answers] = ["noise_picture", "noise_opacity", "noisy_answers"].map((key) => player.story(key));
    if (this.source !== player.scene.story.tuning_views) {
      this.source = player.scene.story.tuning_views;
      if (element.children.length !== views.length || views.some(({ picture }, place) => picture !== this.pictures[place])) {
        this.pictures = views.map(({ picture }) => picture);
        element.replaceChildren(...views.map((view) => this.pair(view)));
      }
      this.noise = null;
    }
    for (const pair of element.children) pair.classList.toggle("selected", Number(pair.dataset.view) === player.state.view);
    if (!views.length || (noise === this.noise && opacity === this.opacity)) return;
    Object.assign(this, { noise, opacity });
    const clean = player.story("clean_answers");
    [...element.children].forEach((pair, place) => {
      pair.children[1].replaceWith(TTA.classLine(clean[place]));
      pair.children[3].replaceWith(TTA.classLine(answers[place]));
    });
    this.overlay(noise, opacity);
  }

  pair({ view, picture }) {
    const clean = TTA.element("img", { src: picture, alt: `View ${view} without noise` });
    const noisy = TTA.element("img", { alt: `View ${view} with noise` });
    const pair = TTA.element("div", {}, clean, TTA.element("div"), noisy, TTA.element("div"));
    pair.dataset.view = view;
    return pair;
  }

  /** Lays the noise picture over each view. Its mid-grey leaves a pixel as it is. */
  async overlay(noise, opacity) {
    const pairs = [...this.element.children];
    const grain = TTA.element("img", { src: noise });
    await Promise.all([grain, ...pairs.map((pair) => pair.firstChild)].map((image) => image.decode()));
    if (noise !== this.noise || opacity !== this.opacity) return;
    const canvas = TTA.element("canvas");
    const pixels = (image) => {
      canvas.width = canvas.height = image.naturalWidth;
      const context = canvas.getContext("2d", { willReadFrequently: true });
      context.drawImage(image, 0, 0);
      return context.getImageData(0, 0, canvas.width, canvas.height);
    };
    const { data: layer } = pixels(grain);
    for (const { children: [clean, , noisy] } of pairs) {
      const view = pixels(clean);
      const { data } = view;
      for (let i = 0; i < data.length; i++) if (i % 4 < 3) data[i] += opacity * (layer[i] - 127.5);
      canvas.getContext("2d").putImageData(view, 0, 0);
      noisy.src = canvas.toDataURL();
    }
  }
};
