// The settings form: reading it, filling it, and keeping sliders and presets in step with the fields.

TTA.Form = class {
  coop = null;
  extras = [];

  /** `changed(settled)` is called with false while a slider is still being dragged. */
  constructor(element, config, changed) {
    this.element = element;
    this.config = config;
    this.fields = element.elements;
    this.sliders = [...element.querySelectorAll("[data-stops]")];
    this.fields.model.append(...config.models.map((name) => new Option(name, name)));
    this.preset = element.querySelector("[data-preset]");
    const apply = (settings, settled = true) => {
      this.write({ settings });
      changed(settled);
    };

    for (const slider of this.sliders) {
      slider.stops = slider.dataset.stops.split(" ");
      slider.field = slider.previousElementSibling;
      slider.addEventListener("input", () => apply({ [slider.field.name]: slider.stops[slider.value] }, false));
    }
    element.addEventListener("submit", (event) => event.preventDefault());
    element.addEventListener("change", ({ target }) => {
      if (target === this.preset) return apply(config.presets[target.value]);
      if (target.type === "file" || target === this.fields.classes) return;
      if (target.value === "own" && !this.fields.classes.value.trim()) return this.fields.classes.focus();
      apply({});
    });
    element.querySelector("[data-use-classes]").addEventListener("click", () => {
      this.write({ classes: this.fields.classes.value });
      changed(true);
    });
    for (const button of element.querySelectorAll("[data-detach]")) {
      button.addEventListener("click", () => {
        this.write({ [button.dataset.detach]: config.defaults[button.dataset.detach] });
        changed(true);
      });
    }
    element.querySelector("[data-reset]").addEventListener("click", () => apply(config.defaults.settings));
  }

  /** The classes are those last applied, so a list that is half typed never reaches the server. */
  read() {
    const settings = Object.keys(this.config.defaults.settings).map((name) => [name, this.fields[name].value]);
    if (this.fields.class_list.value === "imagenet") this.classes = null;
    else if (this.classes === null && this.fields.classes.value.trim()) this.classes = this.fields.classes.value;
    return { settings: Object.fromEntries(settings), classes: this.classes, coop: this.coop, extras: this.extras };
  }

  write({ settings = {}, classes, coop = this.coop, extras = this.extras }) {
    Object.assign(this, { coop, extras });
    this.element.querySelector("[data-choose=coop]").hidden = Boolean(coop);
    this.element.querySelector("[data-detach=coop]").hidden = !coop;
    this.element.querySelector("[data-detach=extras]").hidden = !extras.length;
    this.element.querySelector("[data-extra-count]").textContent = extras.length || "";
    for (const [name, value] of Object.entries(settings)) this.fields[name].value = value;
    if (classes !== undefined) {
      this.classes = classes;
      this.fields.class_list.value = classes === null ? "imagenet" : "own";
      if (classes !== null) this.fields.classes.value = classes;
    }
    const number = (text) => text.split("/").map(Number).reduce((top, bottom) => top / bottom);
    for (const slider of this.sliders) {
      const above = slider.stops.findIndex((stop) => number(stop) >= number(slider.field.value));
      Object.assign(slider, { value: above < 0 ? slider.max : above, ariaValueText: slider.field.value });
    }
    const matches = ([, values]) => Object.entries(values).every(([name, value]) => this.fields[name].value === value);
    this.preset.value = Object.entries(this.config.presets).find(matches)?.[0] ?? "";
    const { corruption, severity } = this.fields;
    const shift = corruption.value === "none" ? "" : `${corruption.selectedOptions[0]?.text} ${severity.value}`;
    this.element.querySelector("[data-corruption]").textContent = shift;
  }
};
