// Picks one frame out of a scene, as `resolve` in figures/live.py does.
"use strict";
window.TTA = {};

TTA.Scene = class {
  figures = {};
  story = {};
  assets = new Map();

  /** With `keep`, figures and story that the new scene lacks stay as they were. */
  load({ scene, assets }, keep) {
    this.figures = { ...(keep && this.figures), ...scene.figures };
    this.story = { ...(keep && this.story), ...scene.story };
    for (const [id, value] of Object.entries(assets)) this.assets.set(id, value);
  }

  /** Drops the assets that nothing refers to any more. */
  tidy() {
    const used = new Set(JSON.stringify([this.figures, this.story]).match(/(?<="\$asset":")[^"]+/g));
    for (const id of this.assets.keys()) if (!used.has(id)) this.assets.delete(id);
  }

  /** Each state key that the result depends on is recorded in `read`. */
  resolve(node, state, read = {}) {
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map((each) => this.resolve(each, state, read));
    if (node.$asset) return this.assets.get(node.$asset);
    if (node.$first) return this.resolve(node.values, state, read).slice(0, this.resolve(node.$first, state, read));
    if (node.$by) {
      const pick = (values, key) => {
        read[key] = state[key];
        return Array.isArray(values) ? values[Math.min(state[key], values.length - 1)] : values[state[key]];
      };
      return this.resolve(node.$by.reduce(pick, node.values), state, read);
    }
    const resolved = {};
    for (const key in node) resolved[key] = this.resolve(node[key], state, read);
    return resolved;
  }
};
