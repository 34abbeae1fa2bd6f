// An evaluation's table, and the photos that each method fixed and broke.

TTA.Results = class {
  constructor(dialog, page) {
    Object.assign(this, { dialog, page, method: dialog.querySelector("select") });
    const button = page.root.querySelector("[data-results]");
    button.hidden = !page.config.has_results;
    button.addEventListener("click", () => dialog.showModal());
    dialog.querySelector("[data-close]").addEventListener("click", () => dialog.close());
    this.method.addEventListener("change", () => this.drawGalleries());
    if (page.config.has_results) this.load();
  }

  async load() {
    const results = await (await this.page.post("results"))?.json();
    if (!results) return;
    const { element } = TTA;
    this.galleries = results.galleries;
    this.dialog.querySelector(".note").textContent = results.heading;
    const row = (cells, place) => element("tr", {}, ...cells.map((textContent, column) => element(place && column ? "td" : "th", { textContent })));
    this.dialog.querySelector("table").replaceChildren(...results.table.map(row));
    this.method.replaceChildren(...Object.keys(this.galleries).map((name) => new Option(name, name, name === "MTA", name === "MTA")));
    this.drawGalleries();
    this.dialog.showModal();
  }

  drawGalleries() {
    const { element } = TTA;
    const tile = ({ number, text }) => {
      const picture = element("img", { src: `tta/results/${number}.jpg`, alt: "", loading: "lazy" });
      return element("button", { type: "button", title: text, onclick: () => this.open(number) }, picture, element("span", { textContent: text }));
    };
    for (const gallery of this.dialog.querySelectorAll("[data-gallery]")) {
      const tiles = (this.galleries[this.method.value]?.[gallery.dataset.gallery] ?? []).map(tile);
      gallery.replaceChildren(...(tiles.length ? tiles : ["None."]));
    }
  }

  async open(number) {
    this.dialog.close();
    await this.page.adopt(this.page.post("results/open", null, String(number)).then((response) => response?.json()));
  }
};
