import assert from "node:assert/strict";
import { test } from "node:test";
import { isSame } from "../../tta_core/ui/script/question.js";
import { World } from "./world.js";

/** Park and Miller's generator. */
function chooser(seed) {
  let value = seed * 7919;
  return (items) => {
    value = (value * 48271) % 2147483647;
    return items[Math.floor(value / 7) % items.length];
  };
}

function actions(world, pick, uploads) {
  const late = () => world.pending.length && world.pending.splice(pick([...world.pending.keys()]), 1)[0]();
  return {
    views: () => world.set({ views: pick(["3", "8", "32", "64"]) }, pick([true, false])),
    setting: () =>
      world.set(pick([{ lambda: pick(["1", "4"]) }, { steps: pick(["10", "20"]) }, { tau: pick(["0", "1"]) }])),
    edit: () => world.send({ type: "edit", settings: { left_out: pick(["", "3"]) } }),
    undoEdit: () => world.send({ type: "undoEdit" }),
    classes: () => world.send({ type: "change", changes: { classes: pick([null, "x\ny"]) } }),
    tab: () => world.look({ tab: pick(["mta", "tnt", "compare"]) }),
    chart: () => world.look({ options: { chart: pick(["climb", "grid"]) } }),
    button: () => world.send({ type: pick(["cancel", "cancel", "run", "undo", "release", "dismiss"]) }),
    method: () => world.send({ type: "runMethod", method: "tpt" }),
    upload: () => world.upload(uploads[uploads.push(`photo ${uploads.length}`) - 1]),
    extra: () => world.upload(pick(["bad", "extra"]), "extra"),
    badUpload: () => world.upload("bad"),
    example: () => world.example(pick(["cat", "blurred"])),
    own: () => world.send({ type: "openOwn", id: `id-${pick(uploads)}` }),
    back: () => world.back(),
    mishap: () => pick([() => world.work("It failed."), () => world.reload(), () => world.restartServer()])(),
    work: () => world.work(),
    late,
    later: late,
    latest: late,
    replies: () => world.answer(),
  };
}

function check({ state, picture, mark }, uploads) {
  if (picture) assert.ok(isSame(picture, state.shown.question), "the picture is the result that the page speaks of");
  if (!mark) assert.ok(isSame(picture, state.asked), "a picture that is not the form's is marked");
  const kept = [
    ...state.uploading.flatMap(({ files }) => files),
    ...state.own.map(({ question }) => question.source),
  ].map(({ name }) => name);
  assert.deepEqual(
    uploads.filter((name) => !kept.includes(name)),
    [],
    "no upload is lost",
  );
}

function checkAtRest({ state, mark }) {
  assert.deepEqual([state.fetching, state.job, state.uploading], [null, null, []]);
  if (!mark) return;
  assert.ok(mark.isStopped && mark.text, "a picture that stays behind says why");
  assert.ok(mark.canRun || mark.canUndo, "and offers a way on");
}

test("whatever happens, the picture matches the form or is marked, and no upload is lost", () => {
  for (let seed = 1; seed <= 1500; seed++) {
    const [world, pick, uploads, log] = [new World(), chooser(seed), [], []];
    const acts = actions(world, pick, uploads);
    try {
      for (let count = 0; count < 10 + (seed % 50); count++) {
        log.push(pick(Object.keys(acts)));
        acts[log.at(-1)]();
        check(world, uploads);
      }
      check(world.send({ type: "release" }).settle(), uploads);
      checkAtRest(world);
      if (world.mark?.canRun) assert.equal(world.send({ type: "run" }).settle().mark, null, "Run mends it");
    } catch (error) {
      throw new Error(`Seed ${seed}, after ${log.join(", ")}`, { cause: error });
    }
  }
});
