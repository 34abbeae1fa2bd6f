// Files that a visitor chooses, drops or pastes. The server does all the reading.

import { all, data, onClick, one, within } from "../../player/script/dom.js";
import { newSecret } from "./files.js";

/**
 * @import { FileKind } from "./files.js"
 * @import { Page } from "./page.js"
 * @import { Named } from "./types.js"
 */

const CLASS_LIST = /\.(txt|csv|tsv|jsonl?|ya?ml|py|names|md)$/i;

export class Uploads {
  /** @param {Page} page */
  constructor(page) {
    this.page = page;
    const { root } = page;
    /** @type {Record<string, (files: File[]) => void>} */
    const takers = {
      photo: ([file]) => this.photo(file),
      camera: ([file]) => this.photo(file),
      classes: ([file]) => this.classes(file),
      coop: (files) => this.take(files, "prompt"),
      extras: (files) => this.take(files, "extra"),
    };
    for (const input of /** @type {HTMLInputElement[]} */ (all(root, "[data-file]"))) {
      input.addEventListener("change", () => {
        if (input.files?.length) takers[data(input, "file")]([...input.files]);
        input.value = "";
      });
    }
    onClick(root, "[data-choose]", (button) => one(root, `[data-file=${data(button, "choose")}]`).click());

    /** @type {(event: Event, given: DataTransfer | null) => void} */
    const take = (event, given) => {
      const file = given?.files[0];
      if (!file) return;
      event.preventDefault();
      takers[CLASS_LIST.test(file.name) ? "classes" : "photo"]([file]);
    };
    document.addEventListener(
      "dragover",
      (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault(),
    );
    document.addEventListener("drop", (event) => take(event, event.dataTransfer));
    // Cells copied from a spreadsheet come with a picture of themselves.
    document.addEventListener(
      "paste",
      (event) => within(event, "textarea, [type=text]") || take(event, event.clipboardData),
    );
  }

  /** @param {File} file A photo, or a saved run, which is a ZIP archive and may be larger. */
  async photo(file) {
    const start = await file
      .slice(0, 2)
      .text()
      .catch(() => "");
    this.take([file], start === "PK" ? "run" : "photo");
  }

  /** @param {File} file */
  classes(file) {
    one(this.page.root, "[data-fold=classes]", HTMLDetailsElement).open = true; // to show what is read
    this.take([file], "classes");
  }

  /**
   * @param {File[]} given
   * @param {FileKind} kind
   */
  async take(given, kind) {
    const { config, files: kept, dispatch } = this.page;
    const { bytes, refusal } = config.limits[kind];
    /** @type {Named[]} */
    const files = [];
    const errors = [];
    for (const file of given) {
      const copy = file.size <= bytes && (await kept.keep(file, kind).catch(() => null));
      if (copy) files.push({ id: copy.id, name: copy.name });
      else errors.push(file.name + (file.size > bytes ? refusal : " cannot be read."));
    }
    const isSource = kind === "photo" || kind === "run";
    dispatch({ type: "upload", upload: { id: newSecret(), kind: isSource ? "source" : kind, files, errors } });
  }
}
