// The reducer, with a pretend server whose replies come only when a test says so.

import { checkedView } from "../../tta_core/player/script/view.js";
import { markOf } from "../../tta_core/ui/script/mark.js";
import { exampleQuestion } from "../../tta_core/ui/script/question.js";
import { freshStart, initialState, reduce, savedOf } from "../../tta_core/ui/script/reducer.js";

const form = (settings = {}, classes = null) => ({
  settings: {
    model: "B",
    views: "64",
    lambda: "4",
    steps: "10",
    tau: "0",
    noise: "none",
    true_class: "",
    left_out: "",
    start: "0",
    ...settings,
  },
  classes,
  coop: null,
  extras: [],
  methods: [],
});

export const config = {
  defaults: form(),
  labels: {
    model: "Backbone",
    views: "Views",
    lambda: "λ",
    steps: "Steps",
    tau: "τ",
    noise: "Noise",
    true_class: "True",
  },
  costly: { tnt: "TNT", tpt: "TPT" },
  choices: { chart: ["climb", "grid"], tnt_chart: ["together"], projection: ["umap", "pca"] },
  examples: {
    cat: { title: "Cat", form: form() },
    blurred: { title: "Blurred", form: form({ noise: "blur" }, "a\nb") },
  },
  models: ["B"],
  no_edits: { left_out: "", start: "0" },
  max_callouts: 4,
  max_together: 3,
};

const embeddingsOf = ({ source, settings, classes }) => [source.id, settings.views, settings.noise, classes].join();

function piecesOf(question, tab) {
  const embeddings = embeddingsOf(question);
  const own = { mta: [], tnt: [`tnt ${question.settings.steps}`], compare: question.methods }[tab];
  return [embeddings, ...own.map((piece) => `${embeddings} ${piece}`)];
}

export class World {
  pending = []; // replies that are still to come
  jobs = new Map(); // those that the server is running
  started = [];
  history = [];
  reloads = 0;
  uploads = 0;
  picture = null; // the question that the drawn scene was made from

  constructor() {
    this.restartServer();
    this.load(freshStart(exampleQuestion(config, "cat"), checkedView(config.choices)));
    this.settle();
  }

  get mark() {
    return markOf(config, this.state);
  }

  restartServer() {
    this.done = new Set(Object.keys(config.examples).flatMap((name) => piecesOf(exampleQuestion(config, name), "tnt")));
  }

  load(saved) {
    Object.assign(this, { pending: [], picture: null });
    this.state = initialState(saved, String(++this.reloads).padStart(32, "0"));
    this.send({ type: "start" });
  }

  reload() {
    this.load(JSON.parse(JSON.stringify(savedOf(this.state))));
  }

  send(event) {
    const { state, effects } = reduce(config, deepFreeze(this.state), event);
    this.state = state;
    for (const effect of effects) this.perform(effect);
    return this;
  }

  perform(effect) {
    if (effect.type === "fetchScene") {
      const reply = this.scene(effect.question, effect.view.tab, effect.job);
      this.pending.push(() => this.send({ type: "scene", reply }));
    }
    if (effect.type === "draw") this.picture = effect.payload.question;
    if (effect.type === "followJob" && !this.jobs.has(effect.job.id)) {
      this.jobs.set(effect.job.id, { ...effect.job, results: 0 });
      this.started.push(effect.job);
    }
    if (effect.type === "cancelJob") this.jobs.delete(effect.id);
    if (effect.type === "remember") this.history.push(effect.visit);
    if (effect.type === "send") {
      const { id, files } = effect.upload;
      const replies = files.map(({ name }) => (name === "bad" ? { error: "bad is not an image." } : { icon: "" }));
      this.pending.push(() => this.send({ type: "uploaded", id, replies }));
    }
  }

  scene(question, tab, job) {
    if (question.settings.views === "3") return { error: "Views must be from 8 to 512." };
    const lacking = (each) => piecesOf(question, each).filter((piece) => !this.done.has(piece));
    const [embeddings, needs] = [embeddingsOf(question), lacking(tab)];
    const work = { embeddings, needs, own_classes: "" };
    if (!this.done.has(embeddings)) return { scene: { work } };
    const isGrowing = this.jobs.get(job)?.results > 0 && this.jobs.get(job).work.needs.includes(needs[0]);
    const about = {
      views: embeddings,
      layout: embeddings,
      umap: true,
      is_empty: tab === "tnt" && needs.length > 0 && !isGrowing,
      finished: question.methods.filter((name) => this.done.has(`${embeddings} ${name}`)),
      results: Object.fromEntries(["mta", "tnt", "compare"].map((each) => [each, `${piecesOf(question, each)}`])),
      complete: ["mta", "tnt", "compare"].filter((each) => !lacking(each).length),
    };
    return { scene: { work, about }, question };
  }

  /** Each running job gets a step further: first a part of its result, then all of it. */
  work(error) {
    for (const [id, job] of [...this.jobs]) {
      const done = ++job.results > 1 || Boolean(error);
      const pieces = piecesOf(job.question, job.tab);
      if (!error) for (const piece of done ? pieces : pieces.slice(0, 1)) this.done.add(piece);
      if (done) this.jobs.delete(id);
      const report = { number: job.results, results: job.results, done, error };
      this.pending.push(() => this.send({ type: "report", id, report }));
    }
    return this;
  }

  /** Delivers every reply, without letting any job advance. */
  answer() {
    for (let count = 0; this.pending.length; count++) {
      if (count > 100) throw new Error("The page never stops asking.");
      this.pending.shift()();
    }
    return this;
  }

  settle() {
    for (let count = 0; this.answer().state.job; count++) {
      if (count > 100) throw new Error("The page never stops starting jobs.");
      this.perform({ type: "followJob", job: this.state.job }); // as the page does with one that the server has lost
      this.work();
    }
    return this;
  }

  set(settings, dragging) {
    return this.send({ type: "change", changes: { settings }, dragging });
  }

  look(changes) {
    return this.send({ type: "look", changes });
  }

  upload(name, kind = "source") {
    const upload = { id: `upload-${++this.uploads}`, kind, files: [{ id: `id-${name}`, name }], errors: [] };
    return this.send({ type: "upload", upload });
  }

  example(name) {
    return this.send({ type: "open", question: exampleQuestion(config, name) });
  }

  back() {
    return this.history.length ? this.send({ type: "return", visit: this.history.pop() }) : this;
  }
}

function deepFreeze(value) {
  if (value && typeof value === "object" && !Object.isFrozen(value))
    Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
