import assert from "node:assert/strict";
import { test } from "node:test";
import { exampleQuestion, questionOf } from "../../tta_core/ui/script/question.js";
import { config, World } from "./world.js";

const withPhoto = () =>
  new World()
    .upload("mine")
    .settle()
    .send({ type: "change", changes: { classes: "x\ny" } })
    .settle();

test("a reload keeps the photo, the classes and the job under way", () => {
  const world = withPhoto().set({ views: "8" }).answer();
  const [{ asked, job }, jobs] = [world.state, world.started.length];
  world.reload();
  assert.equal(world.answer().state.job.id, job.id);
  assert.deepEqual(world.settle().picture, asked);
  assert.equal(world.started.length, jobs);
});

test("a result that the server has lost is made again", () => {
  const world = withPhoto();
  const { asked } = world.state;
  world.restartServer();
  world.reload();
  assert.deepEqual(world.settle().picture, asked);
  assert.equal(world.mark, null);
});

test("an example leaves the visitor's photo, which its tile and Back both return to", () => {
  for (const goBack of [(world) => world.back(), (world) => world.send({ type: "openOwn", id: "id-mine" })]) {
    const world = withPhoto()
      .look({ step: 3, callouts: [5] })
      .settle();
    const { asked, view } = world.state;
    assert.equal(world.example("cat").settle().picture.source.id, "example:cat");
    assert.deepEqual([goBack(world).settle().picture, world.state.view], [asked, view]);
  }
});

test("an upload that a later choice overtakes is kept, but not switched to", () => {
  const { picture, state } = new World().upload("mine").example("blurred").settle();
  assert.deepEqual([picture.source.name, state.own.map(({ question }) => question.source.name)], ["Blurred", ["mine"]]);
});

test("cancelling a longer TNT run brings the finished one back", () => {
  const world = new World().look({ tab: "tnt" }).settle().set({ steps: "200" }).answer();
  assert.equal(world.picture.settings.steps, "10");
  assert.equal(world.work().answer().picture.settings.steps, "200");
  assert.equal(world.send({ type: "cancel" }).settle().picture.settings.steps, "10");
  assert.equal(world.mark.text, "This has not been run. The picture was made with Steps = 10.");
});

test("after Cancel the picture is marked, and only Run starts the job again", () => {
  const world = new World().set({ views: "32" }).answer().send({ type: "cancel" }).settle();
  world
    .look({ options: { chart: "grid" } })
    .settle()
    .look({ tab: "tnt" })
    .settle()
    .set({ lambda: "1" })
    .settle();
  world.reload();
  assert.equal(world.settle().started.length, 1);
  assert.deepEqual([world.mark.differing, world.mark.canRun, world.mark.canUndo], [["views", "lambda"], true, true]);
  assert.equal(world.send({ type: "run" }).settle().picture.settings.views, "32");
  assert.equal(world.mark, null);
});

test("asking afresh for what was once cancelled runs it", () => {
  const world = new World().set({ views: "32" }).answer().send({ type: "cancel" }).settle();
  assert.equal(world.set({ views: "64" }).settle().set({ views: "32" }).settle().picture.settings.views, "32");
});

test("a refused setting is named beside the old picture, and Undo takes it back", () => {
  const world = new World().set({ views: "3" }).settle();
  assert.equal(world.mark.text, "Views must be from 8 to 512. The picture was made with Views = 64.");
  assert.equal(world.send({ type: "undo" }).settle().state.asked.settings.views, "64");
  assert.equal(world.mark, null);
});

test("no picture is claimed for a tab that has none", () => {
  const world = withPhoto().look({ tab: "tnt" }).answer().send({ type: "cancel" }).settle();
  assert.equal(world.mark.text, "This has not been run.");
});

test("dragging away and back while a job runs ends on what the form says", () => {
  const world = new World().set({ views: "8" }).settle().set({ views: "32" }).answer();
  world.set({ views: "8" }, true).answer().set({ views: "32" }, true).answer().send({ type: "release" });
  assert.equal(world.settle().picture.settings.views, "32");
  assert.equal(world.started.length, 2);
});

test("a new photo gets only what the visitor chose", () => {
  const linked = exampleQuestion(config, "blurred");
  const result = questionOf({ id: "result:0", name: "a.jpg" }, linked);
  for (const question of [{ ...linked, settings: { ...linked.settings, lambda: "100" } }, result]) {
    const world = new World().send({ type: "open", question }).set({ views: "8", true_class: "a" }).settle();
    const { settings, classes } = world.upload("mine").settle().picture;
    assert.deepEqual([settings, classes], [{ ...config.defaults.settings, views: "8" }, null]);
  }
});

test("a change of the vote leaves a TNT job running, and its result growing", () => {
  const world = withPhoto().look({ tab: "tnt" }).answer().work().answer();
  const { job } = world.state;
  assert.equal(world.set({ tau: "0.9" }).answer().picture.settings.tau, "0.9");
  assert.equal(world.state.job.id, job.id);
});

test("views that are being encoded are not begun again for another tab", () => {
  const world = new World().upload("mine").answer().look({ tab: "tnt" }).answer();
  assert.equal(world.started.length, 1);
  assert.deepEqual([world.settle().started.length, world.mark], [2, null]);
});

test("an error leaves a running job to be cancelled", () => {
  const { state } = new World().set({ views: "8" }).answer().upload("bad").answer();
  assert.deepEqual([state.error, Boolean(state.job)], ["bad is not an image.", true]);
});

test("a server that keeps losing the result is not asked for ever", () => {
  const world = new World().upload("mine");
  for (let round = 0; round < 20; round++) world.answer().work().work().restartServer();
  assert.deepEqual([world.answer().started.length, world.mark.canRun], [4, true]);
});

test("pins and zooms go with the views that they belong to", () => {
  const zooms = {
    map: [
      [0, 1],
      [0, 1],
    ],
  };
  const world = new World()
    .look({ callouts: [1], zooms })
    .set({ lambda: "2" })
    .settle();
  assert.deepEqual([world.state.view.callouts, world.state.view.zooms], [[1], zooms]);
  world.set({ views: "8" }).settle();
  assert.deepEqual([world.state.view.callouts, world.state.view.zooms], [[], {}]);
});

test("going Back past a photo's older settings leaves its newer ones, and its unapplied list, on its tile", () => {
  const world = withPhoto().example("cat").settle().send({ type: "openOwn", id: "id-mine" }).set({ lambda: "2" });
  world.send({ type: "type", text: "half typed" }).settle().back().back().settle();
  assert.equal(world.picture.settings.lambda, "4");
  const { picture, state } = world.example("blurred").settle().send({ type: "openOwn", id: "id-mine" }).settle();
  assert.deepEqual([picture.settings.lambda, state.draft], ["2", { text: "half typed", edited: true }]);
});

test("a slow extra image joins the photo that it was for, even after a reload", () => {
  const world = withPhoto().upload("extra", "extra").example("cat");
  world.reload();
  assert.deepEqual(world.settle().picture.extras, []);
  assert.equal(world.send({ type: "openOwn", id: "id-mine" }).settle().picture.extras[0].name, "extra");
});

test("cancelled work does not come back with Back, or with another method", () => {
  const world = withPhoto().set({ views: "32" }).answer().send({ type: "cancel" }).settle();
  const { picture, started } = world.example("cat").settle().back().settle();
  assert.deepEqual([picture.source.name, picture.settings.views, started.length], ["mine", "64", 3]);
  world.send({ type: "undo" }).look({ tab: "compare" }).settle().send({ type: "runMethod", method: "tnt" }).answer();
  world.send({ type: "cancel" }).settle().send({ type: "runMethod", method: "tpt" });
  assert.deepEqual(world.settle().picture.methods, ["tpt"]);
});

test("the result beside a cancelled form is made again when the server has lost it", () => {
  const world = withPhoto().set({ views: "32" }).answer().send({ type: "cancel" }).settle();
  world.restartServer();
  world.reload();
  assert.deepEqual(
    [world.settle().picture.source.name, world.mark.differing, world.mark.canRun],
    ["mine", ["views"], true],
  );
});

test("the page remembers a tab's result after the server has lost it, so that a run file can have it", () => {
  const world = withPhoto().look({ tab: "tnt" }).settle().look({ tab: "mta" }).settle();
  world.restartServer();
  const { shown, made } = world.set({ lambda: "1" }).settle().state;
  assert.deepEqual([shown.about.complete.includes("tnt"), made.includes(shown.about.results.tnt)], [false, true]);
});

test("Keep takes the picture and not the form, once, up to the limit, and through a reload", () => {
  const world = new World().set({ views: "32" }).answer().send({ type: "cancel" }).settle();
  const { picture } = world;
  assert.deepEqual(world.send({ type: "keep" }).send({ type: "keep" }).state.kept, [picture]);
  world.upload("mine").settle().send({ type: "keep" }).example("blurred").settle().send({ type: "keep" });
  assert.match(world.state.news.text, /2 results are kept already/);
  world.reload();
  const { kept } = world.settle().send({ type: "unkeep", question: picture }).state;
  assert.deepEqual(
    kept.map(({ source }) => source.id),
    ["id-mine"],
  );
});
