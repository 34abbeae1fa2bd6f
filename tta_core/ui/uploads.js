// Files that a visitor chooses, drops or pastes. The server does all the reading.

TTA.Uploads = class {
  constructor(page) {
    this.page = page;
    for (const input of page.root.querySelectorAll("[data-file]")) {
      const kind = input.dataset.file === "camera" ? "photo" : input.dataset.file;
      input.addEventListener("change", () => {
        if (input.files.length) this[kind](...input.files);
        input.value = "";
      });
    }
    const take = (event, { files: [file] }) => {
      if (!file) return;
      event.preventDefault();
      this[/\.(txt|csv|tsv|jsonl?|ya?ml|py|names|md)$/i.test(file.name) ? "classes" : "photo"](file);
    };
    document.addEventListener("dragover", (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
    document.addEventListener("drop", (event) => take(event, event.dataTransfer));
    // Cells copied from a spreadsheet come with a picture of themselves.
    document.addEventListener("paste", (event) => event.target.closest?.("textarea, input") || take(event, event.clipboardData));
  }

  /** Resolves to the server's answer, or to nothing once an error is shown. */
  async send(path, file, progress = { stage: "Reading the file" }) {
    const { status, config } = this.page;
    status.clear("error");
    if (file.size > config.limits[path].bytes) return status.error(file.name + config.limits[path].refusal);
    status.progress(progress);
    const answer = await (await this.page.post(path, file, file.name))?.json();
    status.clear("progress");
    return answer;
  }

  apply(changes) {
    this.page.form.write(changes);
    this.page.change(true);
  }

  async photo(file) {
    // A saved run is a ZIP archive, and may be larger than a photo.
    const start = file.slice(0, 2).text().catch(() => "");
    await this.page.adopt(start.then((bytes) => this.send(bytes === "PK" ? "run" : "open", file)), file.name);
  }

  async classes(file) {
    const read = await this.send("classes", file);
    if (!read) return;
    this.page.root.querySelector("[data-fold=classes]").open = true; // to show what was read
    this.apply({ classes: read.text });
  }

  async coop(file) {
    const read = await this.send("prompt", file);
    if (read) this.apply({ coop: read.token });
  }

  async extras(...files) {
    const extras = [...this.page.form.extras];
    for (const [done, file] of files.entries()) {
      const read = await this.send("extra", file, { stage: "Reading the images", done, total: files.length });
      if (!read) return;
      extras.push(read.token);
    }
    this.apply({ extras });
  }
};
