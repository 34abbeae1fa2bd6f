// Shows the cards of tour.toml. Each one sets up the real page and outlines the part that it is about.

TTA.Tour = class {
  constructor(element, page) {
    this.element = element;
    this.page = page;
    this.cards = page.config.tour;
    const button = (name) => element.querySelector(`[data-tour=${name}]`);
    [this.back, this.next] = [button("back"), button("next")];
    this.back.addEventListener("click", () => this.show(this.place - 1));
    this.next.addEventListener("click", () => this.show(this.place + 1));
    button("close").addEventListener("click", () => this.close());
    document.addEventListener("keydown", ({ key }) => key === "Escape" && !element.hidden && this.close());
  }

  show(place) {
    if (place >= this.cards.length) return this.close();
    const { element, page } = this;
    const { title, text, example, state = {}, focus, ...arrival } = this.cards[(this.place = place)];
    element.hidden = false;
    element.querySelector("h2").textContent = title;
    element.querySelector("p").textContent = text;
    element.querySelector("[data-tour-place]").textContent = `${place + 1} of ${this.cards.length}`;
    this.back.hidden = place === 0;
    this.next.textContent = place + 1 < this.cards.length ? "Next" : "Done";
    page.openExample(example, arrival);
    const switched = page.player.switches.map(({ dataset }) => [dataset.set, page.player.defaults[dataset.set]]);
    page.player.set({ ...Object.fromEntries(switched), ...state });
    this.outline(page.root.querySelector(focus));
    this.next.focus({ preventScroll: true });
  }

  outline(target) {
    this.target?.classList.remove("spotlight");
    this.target = target;
    target?.classList.add("spotlight");
    target?.scrollIntoView({ block: "nearest" });
  }

  close() {
    this.element.hidden = true;
    this.outline(null);
    this.page.root.querySelector("[data-start-tour]").focus();
  }
};
