import assert from "node:assert/strict";
import { test } from "node:test";
import { linkTo, readLink } from "../../tta_core/ui/script/link.js";
import { isSame } from "../../tta_core/ui/script/question.js";
import { config, World } from "./world.js";

const linkOf = ({ state }) => linkTo(config, state.shown, state.view);

test("a link carries the settings, pins, zooms and costly rows", () => {
  const world = new World()
    .example("blurred")
    .set({ lambda: "2" })
    .send({ type: "change", changes: { classes: null } });
  world.look({ tab: "compare" }).send({ type: "runMethod", method: "tpt" }).settle();
  const place = {
    step: 7,
    tnt_step: 2,
    selected: 0,
    rival: 3,
    callouts: [4, 1],
    zooms: {
      map: [
        [-0.25, 0.5],
        [1, 2],
      ],
    },
  };
  world.look({ ...place, options: { ...world.state.view.options, chart: "grid" }, every_update: true }).settle();
  for (const tab of ["compare", "tnt"]) {
    const { question, view } = readLink(config, linkOf(world.look({ tab }).settle()).query);
    assert.ok(isSame(question, world.state.asked));
    assert.deepEqual(view, world.state.view);
  }
});

test("a link is of the picture, not of a form that has not been run", () => {
  const world = new World().set({ views: "32" }).answer().send({ type: "cancel" }).settle();
  assert.deepEqual(linkOf(world), { query: "example=cat" });
  assert.match(linkOf(world.upload("mine").settle()).reason, /only an example/);
});

test("nonsense in a link gives the usual view", () => {
  const nonsense = "example=constructor&tab=x&step=-1&view=a&pins=x,1.5&zoom_map=1,2&chart=x&methods=x";
  assert.deepEqual(readLink(config, nonsense), readLink(config, ""));
});
