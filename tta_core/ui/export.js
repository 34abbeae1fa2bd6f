// The export dialog: a preview of exactly what will be written, its caption, and a button for each format.

TTA.Export = class {
  constructor(dialog, page) {
    Object.assign(this, { dialog, page, fields: dialog.querySelector("form").elements });
    this.preview = dialog.querySelector(".preview > div");
    this.note = dialog.querySelector("[role=status]");
    page.root.querySelector("[data-export]").addEventListener("click", () => this.open());
    dialog.addEventListener("change", () => this.draw());
    dialog.querySelector("form").addEventListener("submit", (event) => event.preventDefault());
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    for (const button of dialog.querySelectorAll("[data-format]")) {
      button.addEventListener("click", () => this.download(button.dataset.format));
    }
  }

  open() {
    const { player } = this.page;
    player.playback.pause();
    for (const option of this.fields.panel.options) option.hidden = option.disabled = option.dataset.tab !== player.state.tab || (option.value === "template-votes" && !player.story("ensemble"));
    if (this.fields.panel.selectedOptions[0].hidden) this.fields.panel.value = [...this.fields.panel.options].find((option) => !option.hidden).value;
    this.dialog.querySelector("[data-format=npy]").hidden = player.state.tab !== "tnt";
    this.dialog.showModal();
    this.draw();
  }

  /** The figure as it is on screen: its step, zoom, options and callouts. */
  get shot() {
    const { player, callouts } = this.page;
    const { projection, colour, marks, zoom, tab } = player.state;
    const panel = this.fields.panel.value;
    const onScreen = player.figures.find(({ name }) => name === panel) ?? player.figures.find(({ name }) => name === "map");
    return {
      panel,
      size: this.fields.size.value,
      step: panel === "tnt-photo" || tab === "compare" ? 0 : player.playback.step,
      steps: panel === "filmstrip" ? (this.fields.steps.value.match(/\d+/g) ?? []).map(Number) : [],
      view: player.pinned,
      callouts: tab === "mta" && panel !== "filmstrip" ? callouts : [],
      ranges: (onScreen.shown && onScreen.zoom) || null,
      options: { projection, colour, zoom, ...(marks === "crops" && { marks }) },
    };
  }

  async ask(path, name, waiting) {
    const { page, note } = this;
    note.textContent = page.umapTimer ? "Waiting for UMAP…" : waiting;
    const request = page.request({ shot: this.shot }, page.shown);
    const response = await page.post(path, request, name, (message) => (note.textContent = message));
    if (response) note.textContent = "";
    return response;
  }

  async draw() {
    this.fields.steps.parentElement.hidden = this.fields.panel.value !== "filmstrip";
    const turn = (this.turn = {});
    const answer = await (await this.ask("preview", null, "Drawing…"))?.json();
    if (turn !== this.turn) return;
    this.preview.hidden = !answer;
    this.dialog.querySelector("[data-figure-caption]").textContent = answer?.caption ?? "";
    if (!answer) return;
    const { data, layout } = answer.figure;
    await Plotly.newPlot(this.preview, data, layout, { staticPlot: true });
    const { clientWidth, clientHeight } = this.preview.parentElement;
    this.preview.style.scale = Math.min(1.25, (clientWidth - 16) / layout.width, (clientHeight - 16) / layout.height);
  }

  async download(format) {
    const name = `${["ttarun", "html"].includes(format) ? "run" : this.fields.panel.value}.${format}`;
    const response = await this.ask(format === "ttarun" ? "save" : "export", name, `Making ${name}…`);
    if (!response) return;
    const href = URL.createObjectURL(await response.blob());
    TTA.element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  }
};
