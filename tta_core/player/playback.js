// One method's position in time. Every frame shown is a real step of the trace: nothing is interpolated.

TTA.Playback = class {
  static TRAVEL_MS = 450; // to run through the updates between two stops
  static REST_MS = 650; // to read each stop

  constructor(element, player) {
    this.element = element;
    this.player = player;
    this.key = element.dataset.transport;
    this.followsEnd = true;
    this.slider = element.querySelector("input");
    this.slider.addEventListener("input", () => this.seek(this.slider.valueAsNumber));
    for (const button of element.querySelectorAll("[data-go]")) {
      button.addEventListener("click", () => this[button.dataset.go]());
    }
  }

  get step() {
    return this.player.state[this.key];
  }

  get end() {
    return (this.player.story(`${this.key}_count`) ?? 1) - 1;
  }

  get stops() {
    const everyStep = Array.from({ length: this.end + 1 }, (_, step) => step);
    return this.player.state.every_update ? everyStep : (this.player.story(`${this.key}_stops`) ?? [0]);
  }

  get nextStop() {
    return this.stops.find((stop) => stop > this.step) ?? this.end;
  }

  show(step) {
    this.followsEnd = step >= this.end;
    this.player.set({ [this.key]: Math.max(0, Math.min(step, this.end)) });
  }

  /** After a new scene: a viewer who was at the end stays at the end. */
  keepPlace() {
    this.player.state[this.key] = this.followsEnd ? this.end : Math.min(this.step, this.end);
  }

  seek(step) {
    this.pause();
    this.show(step);
  }

  first() {
    this.seek(0);
  }

  last() {
    this.seek(this.end);
  }

  back() {
    this.seek(this.stops.findLast((stop) => stop < this.step) ?? 0);
  }

  forward() {
    this.seek(this.nextStop);
  }

  play() {
    if (this.timer) return this.pause();
    const restart = this.step >= this.end;
    if (restart) this.show(0);
    this.timer = setTimeout(() => this.travel(), restart ? TTA.Playback.REST_MS : 0);
    this.player.redraw();
  }

  pause() {
    clearTimeout(this.timer);
    this.timer = null;
    this.player.redraw();
  }

  travel(target = this.nextStop, frames = Math.min(target - this.step, this.player.calm ? 1 : 5), left = frames) {
    this.show(this.step + Math.ceil((target - this.step) / Math.max(left, 1)));
    const { TRAVEL_MS, REST_MS } = TTA.Playback;
    if (this.step >= this.end) this.pause();
    else if (left > 1) this.timer = setTimeout(() => this.travel(target, frames, left - 1), TRAVEL_MS / frames);
    else this.timer = setTimeout(() => this.travel(), this.player.state.every_update ? REST_MS / 2 : REST_MS);
  }

  draw() {
    Object.assign(this.slider, { max: this.end, value: this.step, ariaValueText: this.player.story(`${this.key}_label`) ?? "" });
    this.element.classList.toggle("playing", Boolean(this.timer));
    this.element.querySelector("[data-go=play]").ariaLabel = this.timer ? "Pause" : "Play";
  }
};
