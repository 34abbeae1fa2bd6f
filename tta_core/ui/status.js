// The one line that reports progress, news and errors.

TTA.Status = class {
  constructor(element) {
    this.element = element;
    this.bar = element.querySelector("progress");
    this.button = element.querySelector("button");
  }

  show(kind, message, label, action) {
    clearTimeout(this.timer);
    this.element.hidden = false;
    this.element.dataset.kind = kind;
    this.element.querySelector("[data-message]").textContent = message;
    this.bar.hidden = kind !== "progress";
    Object.assign(this.button, { hidden: !label, textContent: label ?? "", onclick: action });
  }

  /** Hides the line if it is of one of these kinds. */
  clear(...kinds) {
    if (kinds.includes(this.element.dataset.kind)) this.element.hidden = true;
  }

  /** An error stays until it is dismissed or the viewer changes something. */
  get showsError() {
    return !this.element.hidden && this.element.dataset.kind === "error";
  }

  progress({ stage, done = 0, total = 0 }, cancel) {
    if (this.showsError) return;
    this.show("progress", total ? `${stage}: ${done} of ${total}` : `${stage}…`, cancel && "Cancel", cancel);
    if (total) this.bar.value = done / total;
    else this.bar.removeAttribute("value");
  }

  news(message) {
    if (this.showsError) return;
    this.show("news", message);
    this.timer = setTimeout(() => this.clear("news"), 5000);
  }

  error(message) {
    this.show("error", message, "Dismiss", () => this.clear("error"));
  }
};
