// The settings form. It shows the question that is asked, and reports each change to it.

import { all, data, onClick, one, setText } from "../../player/script/dom.js";
import { PathControls } from "./paths.js";

/**
 * @import { Mark } from "./mark.js"
 * @import { Config, Dispatch, Question, State } from "./types.js"
 */

/** @param {string} text A number, or a fraction such as 1/255. */
function numberIn(text) {
  const [top, bottom = 1] = text.split("/").map(Number);
  return top / bottom;
}

export class SettingsForm {
  /** @type {Question | null} */
  written = null;

  /**
   * @param {HTMLFormElement} element
   * @param {Config} config
   * @param {Dispatch} dispatch
   */
  constructor(element, config, dispatch) {
    this.element = element;
    this.config = config;
    this.preset = one(element, "[data-preset]", HTMLSelectElement);
    this.classes = one(element, "[name=classes]", HTMLTextAreaElement);
    this.models = one(element, "[name=model]", HTMLSelectElement);
    this.paths = new PathControls(element);
    this.models.append(...config.models.map((name) => new Option(name, name)));
    this.sliders = all(element, "[data-stops]").map((slider) => ({
      slider: /** @type {HTMLInputElement} */ (slider),
      name: slider.previousElementSibling?.getAttribute("name") ?? "",
      stops: data(slider, "stops").split(" "),
    }));
    /** @type {(settings: Record<string, string>, dragging?: boolean) => void} */
    const set = (settings, dragging) => dispatch({ type: "change", changes: { settings }, dragging });
    const useClasses = () => dispatch({ type: "change", changes: { classes: this.classes.value } });

    element.addEventListener("submit", (event) => event.preventDefault());
    // The rest are set by hand, on the pictures.
    this.names = Object.keys(config.defaults.settings).filter((name) => element.querySelector(`[name=${name}]`));
    for (const name of this.names) {
      this.field(name).addEventListener("change", () => {
        const { value } = this.field(name);
        if (value !== this.written?.settings[name]) set({ [name]: value });
      });
    }
    for (const { slider, name, stops } of this.sliders) {
      slider.addEventListener("input", () => set({ [name]: stops[slider.valueAsNumber] }, true));
    }
    // A slider that is let go where it was picked up has no change event.
    for (const end of ["change", "pointerup", "pointercancel", "touchend", "keyup"]) {
      document.addEventListener(end, () => dispatch({ type: "release" }));
    }
    this.preset.addEventListener("change", () => set(config.presets[this.preset.value]));
    this.classes.addEventListener("input", () => dispatch({ type: "type", text: this.classes.value }));
    onClick(element, "[name=class_list][value=imagenet]", () =>
      dispatch({ type: "change", changes: { classes: null } }),
    );
    onClick(element, "[name=class_list][value=own]", () => {
      if (this.classes.value.trim()) return useClasses();
      dispatch({ type: "type", text: this.classes.value });
      this.classes.focus();
    });
    onClick(element, "[data-use-classes]", useClasses);
    onClick(element, "[data-detach=coop]", () => dispatch({ type: "change", changes: { coop: null } }));
    onClick(element, "[data-detach=extras]", () => dispatch({ type: "change", changes: { extras: [] } }));
    onClick(element, "[data-reset]", () =>
      set(Object.fromEntries(this.names.map((name) => [name, config.defaults.settings[name]]))),
    );
    onClick(element, "[data-forget]", () => dispatch({ type: "forget" }));
    // Gradio's own button, in its hidden footer. Its address, ?view=api, opens nothing.
    onClick(element, "[data-api]", () => one(element.closest(".gradio-container") ?? document, ".show-api").click());
  }

  /** @param {string} name */
  field(name) {
    return /** @type {HTMLInputElement} */ (one(this.element, `[name=${name}]`));
  }

  /**
   * @param {State} state
   * @param {Mark | null} mark
   */
  draw(state, mark) {
    const [{ element }, { asked, draft, work, own }] = [this, state];
    if (asked !== this.written) this.write(asked);
    this.paths.draw(state);
    if (this.classes.value !== draft.text) this.classes.value = draft.text;
    const isUnapplied = draft.edited && draft.text !== asked.classes;
    const list = asked.classes === null && !isUnapplied ? "imagenet" : "own";
    one(element, `[name=class_list][value=${list}]`, HTMLInputElement).checked = true;
    one(element, "[data-fold=classes]").classList.toggle("unapplied", isUnapplied);
    one(element, "[data-use-classes]").classList.toggle("primary", isUnapplied);
    setText(
      one(element, "[data-own-classes]"),
      isUnapplied ? "This list is not applied yet." : (work?.own_classes ?? ""),
    );
    one(element, "[data-forget]").hidden = !(own.length || asked.coop || asked.extras.length);
    for (const name of this.names) {
      this.field(name).classList.toggle(
        "differs",
        (mark?.differing.includes(name) && !mark.differing.includes("source")) || false,
      );
    }
  }

  /**
   * Only what has changed is written, so that typing in another field is not disturbed.
   * @param {Question} question
   */
  write(question) {
    const { element, written } = this;
    const { settings, coop, extras } = question;
    this.written = question;
    for (const [name, value] of Object.entries(settings)) {
      if (this.paths.menus.has(name) || !this.names.includes(name)) continue;
      if (value !== written?.settings[name] || this.field(name) !== document.activeElement)
        this.field(name).value = value;
    }
    for (const { slider, name, stops } of this.sliders) {
      const above = stops.findIndex((stop) => numberIn(stop) >= numberIn(settings[name]));
      Object.assign(slider, { value: above < 0 ? slider.max : above, ariaValueText: settings[name] });
    }
    const presets = Object.entries(this.config.presets);
    const preset = presets.find(([, values]) =>
      Object.entries(values).every(([name, value]) => settings[name] === value),
    );
    this.preset.value = preset?.[0] ?? "";
    const corruption = one(element, "[name=corruption]", HTMLSelectElement).selectedOptions[0]?.text;
    setText(
      one(element, "[data-corruption]"),
      settings.corruption === "none" ? "" : `${corruption} ${settings.severity}`,
    );
    // A trained prompt takes the template's place.
    one(element, ".control:has([name=template])").hidden = coop !== null;
    one(element, "[data-choose=coop]").hidden = coop !== null;
    one(element, "[data-detach=coop]").hidden = coop === null;
    setText(one(element, "[data-coop-name]"), coop?.name ?? "");
    one(element, "[data-detach=extras]").hidden = !extras.length;
    setText(one(element, "[data-extra-count]"), String(extras.length || ""));
  }
}
