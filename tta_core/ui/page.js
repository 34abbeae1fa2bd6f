// Connects the player to the server: which photo is shown, with which settings, and the job under way.

TTA.Page = class {
  shown = {}; // the source on screen: { token, example, title, caption, credit }
  wanted = {}; // the same, for the source being fetched or computed
  job = null;
  finished = [];
  callouts = [];
  methods = []; // the costly ones asked for on the Compare tab

  constructor(root, config, submit) {
    Object.assign(this, { root, config, submit });
    this.player = new TTA.Player(root);
    this.status = new TTA.Status(root.querySelector(".status"));
    this.form = new TTA.Form(root.querySelector("form"), config, (settled) => this.change(settled));
    this.tour = new TTA.Tour(root.querySelector(".tour"), this);
    this.export = new TTA.Export(root.querySelector(".export"), this);
    this.results = new TTA.Results(root.querySelector(".results"), this);
    this.camera = new TTA.Camera(root.querySelector(".camera"), this);
    this.firstLook = new TTA.FirstLook(root);
    this.uploads = new TTA.Uploads(this);
    this.player.set({ theme: document.body.classList.contains("dark") ? "dark" : "light" });
    this.player.addEventListener("figures", () => this.refresh(true));
    this.player.addEventListener("settings", ({ detail }) => {
      this.form.write({ settings: detail });
      this.change(true);
    });

    const onClick = (selector, act) => {
      for (const button of root.querySelectorAll(selector)) button.addEventListener("click", () => act(button.dataset));
    };
    onClick("[data-example]", ({ example }) => this.openExample(example, { autoplay: true }));
    onClick("[data-choose]", ({ choose }) => root.querySelector(`[data-file=${choose}]`).click());
    onClick("[data-pin]", () => this.toggleCallout());
    this.player.addEventListener("drawn", () => {
      const { view } = this.player.state;
      root.querySelector("[data-pin]").textContent = this.callouts.includes(view) ? `Unpin view ${view}` : `Pin view ${view} to the map`;
    });
    onClick("[data-copy-link]", () => TTA.link.copy(this));
    onClick("[data-start-tour]", () => this.tour.show(0));
    onClick("[data-method]", ({ method }) => {
      this.methods = [...new Set([...this.methods, method])];
      this.change(true);
    });
    TTA.link.open(this);
  }

  /** Resolves to the response, or shows the error and resolves to null. */
  async post(path, body, name, fail = (message) => this.status.error(message)) {
    try {
      const query = name ? `?${new URLSearchParams({ name })}` : "";
      const response = await fetch(`tta/${path}${query}`, { method: "POST", body });
      if (response.ok) return response;
      const { error } = await response.json().catch(() => ({}));
      fail(error ?? `The server failed to answer (${response.status}).`);
    } catch {
      fail("The server cannot be reached.");
    }
    return null;
  }

  request(extra, source = this.wanted) {
    return JSON.stringify({ source: source.token, tab: this.player.state.tab, methods: this.methods, ...this.form.read(), ...extra });
  }

  openExample(name, { settings = {}, classes, ...arrival } = {}) {
    const { form, ...about } = this.config.examples[name];
    this.form.write({ ...form, settings: { ...form.settings, ...settings }, classes: classes === undefined ? form.classes : classes });
    this.methods = [];
    this.opening = this.formBeforeUpload = null;
    this.wanted = { ...about, token: `example:${name}`, example: name, arrival };
    this.change(true);
  }

  /** Switches to a photo or run once the server has taken it in, unless another has been chosen meanwhile. */
  async adopt(opening, name) {
    this.opening = opening;
    const { source, form, title = name } = (await opening) ?? {};
    if (!source || this.opening !== opening) return;
    this.formBeforeUpload = this.form.read();
    this.form.write(form ?? this.withoutExample());
    this.methods = [];
    this.wanted = { token: source, title, arrival: { autoplay: true } };
    this.change(true);
  }

  /** An example's own classes and corruption do not carry over to a new photo. The viewer's choices do. */
  withoutExample() {
    const now = this.form.read();
    const { defaults, examples } = this.config;
    const example = examples[this.shown.example]?.form ?? defaults;
    const inherited = Object.entries(defaults.settings).filter(([name]) => now.settings[name] === example.settings[name]);
    const settings = { ...Object.fromEntries(inherited), true_class: "" };
    return { settings, classes: now.classes === example.classes ? null : now.classes, extras: [] };
  }

  change(settled) {
    this.status.clear("error", "paused");
    this.refresh(settled);
  }

  /** Draws the current settings. Only one request is out at a time, and the latest state always follows it. */
  async refresh(mayStartJob = false) {
    this.queued = { mayStartJob: mayStartJob || this.queued?.mayStartJob };
    if (this.refreshing) return;
    this.refreshing = true;
    this.root.ariaBusy = true;
    try {
      while (this.queued) {
        const { queued, wanted, player } = this;
        this.queued = null;
        const request = this.request({ panels: player.shownFigures, callouts: { [this.basis]: this.callouts }, assets: [...player.scene.assets.keys()] });
        const payload = await (await this.post("scene", request))?.json();
        this.root.querySelector("[data-own-classes]").textContent = payload?.scene.status.own_classes ?? "";
        if (!payload && !this.shown.token && queued.mayStartJob) this.showStoredExample();
        if (!payload || wanted !== this.wanted) continue;
        if (payload.scene.figures) this.show(payload, JSON.parse(request).tab);
        if (this.queued) this.queued.mayStartJob ||= queued.mayStartJob;
        else await this.steerJob(payload.scene.status, queued.mayStartJob);
      }
    } finally {
      this.refreshing = false;
      this.root.ariaBusy = false;
    }
  }

  show(payload, tab) {
    const { player, root, wanted } = this;
    const { status } = payload.scene;
    const sameViews = status.basis === this.basis;
    this.basis = status.basis;
    if (!sameViews) this.callouts = [];
    this.finished = status.finished;
    this.offer(status);
    this.firstLook.toggle(false);
    player.load(payload, sameViews);
    if (!sameViews || player.scene.assets.size > 2000) player.scene.tidy();
    root.querySelector(".board").classList.toggle("stale", !status.methods.includes("tnt"));
    if (wanted.arrival && tab === player.state.tab) this.arrive(wanted);
    this.shown = wanted;

    const original = this.config.examples[wanted.example]?.form;
    const asCaptioned = tab === "mta" && JSON.stringify(original) === JSON.stringify(this.form.read());
    const caption = asCaptioned ? wanted.caption : tab === "mta" ? player.story("outcome") : this.config.about[tab];
    const texts = { title: asCaptioned || !original ? wanted.title : "", caption, credit: wanted.credit };
    Object.assign(texts, { "class-count": status.classes, "made-with": `Views encoded by ${status.made_with}.` });
    for (const [key, text] of Object.entries(texts)) root.querySelector(`[data-${key}]`).textContent = text ?? "";
    for (const button of root.querySelectorAll("[data-example]")) button.ariaPressed = button.dataset.example === wanted.example;
    if (tab === "mta") this.awaitUmap(status.umap, sameViews);
  }

  /** The costly methods that have not run yet, and a word on whatever would have to be downloaded first. */
  offer({ finished, downloads }) {
    const download = (model) => (downloads[model] ? ` (downloads ${downloads[model].toLocaleString("en")} MB)` : "");
    for (const button of this.root.querySelectorAll("[data-method]")) {
      button.hidden = finished.includes(button.dataset.method);
      button.lastChild.textContent = download(button.dataset.helper);
    }
    for (const option of this.form.fields.model.options) option.text = option.value + download(option.value);
  }

  /** A new source starts from the beginning, or from where a link or the tour says. */
  arrive(source) {
    const { player } = this;
    const { autoplay, step = Infinity, view } = source.arrival;
    source.arrival = null;
    for (const playback of player.playbacks) playback.last();
    player.playback.seek(step);
    if (view !== undefined) player.pin(view);
    if (autoplay && player.state.tab === "mta" && !player.calm) player.playback.play();
  }

  awaitUmap(ready, sameViews) {
    if (ready && sameViews && this.umapTimer) this.status.news("UMAP is ready, and has replaced PCA on the map.");
    clearTimeout(this.umapTimer);
    this.umapTimer = ready ? null : setTimeout(() => this.refresh(), 2000);
  }

  async steerJob({ basis, needs }, mayStart) {
    const outdated = this.job && (this.job.source !== this.wanted || !this.job.key.startsWith(needs ?? basis));
    if (outdated && (mayStart || !needs)) this.stopJob();
    if (!needs || this.job || !mayStart) return;
    const source = this.wanted;
    const booked = await (await this.post("book", this.request()))?.json();
    if (!booked) this.giveUp(source === this.wanted);
    if (!booked || source !== this.wanted) return;
    this.job = { key: needs, ticket: booked.ticket, results: 0, source };
    this.player.playbacks[1].followsEnd = true;
    this.status.progress({ stage: "Waiting for the model" }, () => this.cancel());
    this.submit(booked.ticket);
  }

  stopJob() {
    if (this.job) this.post("cancel", null, this.job.ticket);
    this.job = null;
    this.firstLook.toggle(false);
    this.status.clear("progress");
  }

  cancel() {
    const { methods } = this;
    const resume = () => Object.assign(this, { methods }).change(true);
    this.stopJob();
    if (this.giveUp(true)) this.status.news("Cancelled.");
    else this.status.show("paused", "Cancelled. The last result is still shown.", "Run again", resume);
  }

  /** Stops asking for what is unfinished. Returns whether it went back to the photo on screen from another. */
  giveUp(onTheSource) {
    this.methods = this.methods.filter((name) => this.finished.includes(name));
    if (!onTheSource) return false;
    if (!this.shown.token) this.showStoredExample();
    if (this.wanted === this.shown || !this.shown.token) return false;
    this.wanted = this.shown;
    if (this.formBeforeUpload) this.form.write(this.formBeforeUpload);
    this.refresh();
    return true;
  }

  /** When a link's settings could not be run, its example is still worth showing. */
  showStoredExample() {
    if (!this.wanted.example) return;
    this.form.write(this.config.examples[this.wanted.example].form);
    this.refresh();
  }

  /** A report from the queued job. */
  report({ ticket, progress, look, results, error, done }) {
    const { job } = this;
    if (ticket !== job?.ticket) return;
    if (results > job.results) {
      job.results = results;
      job.source.token = ticket;
      this.refresh();
    }
    if (look && !results && job.source !== this.shown) this.look(job, progress);
    if (!done) return progress && this.status.progress(progress, () => this.cancel());
    this.job = null;
    this.status.clear("progress");
    if (!error) return;
    this.giveUp(!results);
    this.status.error(error);
  }

  /** Until a new photo has a result, what is known of it stands in. */
  async look(job, progress) {
    job.look ??= (async () => {
      const look = await (await this.post("look", null, job.ticket))?.json();
      const show = look && (await this.firstLook.prepare(look, job.source.title));
      if (job === this.job && !job.results) show?.();
    })();
    await job.look;
    if (job === this.job) this.firstLook.advance(progress);
  }

  /** Pins the selected view's crop to the map as a callout, or takes it off. The oldest makes room. */
  toggleCallout() {
    const { view } = this.player.state;
    const others = this.callouts.filter((each) => each !== view);
    this.callouts = others.length < this.callouts.length ? others : [...others, view].slice(-this.config.max_callouts);
    this.refresh();
  }
};
