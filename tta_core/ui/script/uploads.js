// Files that a visitor chooses, drops or pastes. The server does all the reading.

import { all, data, onClick, one, within } from "../../player/script/dom.js";
import { newSecret } from "./files.js";
import { decoded } from "./server.js";

/**
 * @import { FileKind, KeptFile } from "./files.js"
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
      coop: (files) => this.attach(files, "prompt"),
      extras: (files) => this.attach(files, "extra"),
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

  /**
   * @param {File} file
   * @param {FileKind} kind
   * @returns {Promise<KeptFile | {error: string}>}
   */
  async keep(file, kind) {
    const error = this.refusal(file, kind);
    return error
      ? { error }
      : this.page.files.keep(file, kind).catch(() => ({ error: `${file.name} cannot be read.` }));
  }

  /** @type {(file: File, kind: FileKind) => string | null} */
  refusal = (file, kind) => {
    const { bytes, refusal } = this.page.config.limits[kind];
    return file.size > bytes ? file.name + refusal : null;
  };

  /** @param {File} file A photo, or a saved run, which is a ZIP archive and may be larger. */
  async photo(file) {
    const start = await file
      .slice(0, 2)
      .text()
      .catch(() => "");
    const kept = await this.keep(file, start === "PK" ? "run" : "photo");
    if ("error" in kept) this.page.note(kept);
    else this.page.dispatch({ type: "upload", file: { id: kept.id, name: kept.name } });
  }

  /** @param {File} file */
  async classes(file) {
    const { page } = this;
    const error = this.refusal(file, "classes");
    const content = await file
      .slice(0, error ? 0 : undefined)
      .arrayBuffer()
      .catch(() => null);
    if (error || !content) return page.note({ error: error ?? `${file.name} cannot be read.` });
    page.note({ reading: { stage: "Reading the file" }, error: null });
    const sent = page.server.send({ id: newSecret(), name: file.name, kind: "classes", content: new Blob([content]) });
    const reply = await decoded(await sent);
    page.note({ reading: null, error: reply.error ?? null });
    if (reply.error) return;
    one(page.root, "[data-fold=classes]", HTMLDetailsElement).open = true; // to show what was read
    page.dispatch({ type: "change", changes: { classes: reply.text } });
  }

  /**
   * A bad file is named, and the good ones are still taken.
   * @param {File[]} files
   * @param {"prompt" | "extra"} kind
   */
  async attach(files, kind) {
    const { page } = this;
    /** @type {Named[]} */
    const taken = [];
    const errors = [];
    for (const [done, file] of files.entries()) {
      page.note({ reading: { stage: "Reading the files", done, total: files.length } });
      const kept = await this.keep(file, kind);
      const reply = "error" in kept ? kept : await page.sendKept(kept.id);
      if (reply.error) errors.push(reply.error);
      else if ("id" in kept) taken.push({ id: kept.id, name: kept.name });
    }
    if (taken.length) {
      page.dispatch(
        kind === "extra" ? { type: "addExtras", files: taken } : { type: "change", changes: { coop: taken[0] } },
      );
    }
    const others = errors.length > 1 ? ` ${errors.length - 1} more could not be used either.` : "";
    const kept = taken.length ? ` The other ${taken.length === 1 ? "one was" : `${taken.length} were`} added.` : "";
    page.note({ reading: null, error: errors.length ? errors[0] + others + kept : null });
  }
}
