// Picks one frame out of a scene, as `resolve` in figures/live.py does.

/**
 * @typedef {Record<string, string | number | boolean>} Frame The value of each key that a figure can depend on.
 * @typedef {{tab: string, figures: Record<string, Drawing>, story: Record<string, Drawing>}} Part One tab's.
 * @typedef {{scene: Partial<Part>, assets: Record<string, unknown>}} Payload
 */

export class Scene {
  /** @type {Record<string, Part>} */
  parts = {};
  tab = "";
  /** @type {Map<string, unknown>} */
  assets = new Map();
  /**
   * The assets that were wanted and have not come yet.
   * @type {Set<string>}
   */
  missing = new Set();

  get figures() {
    return this.parts[this.tab]?.figures ?? {};
  }

  get story() {
    return this.parts[this.tab]?.story ?? {};
  }

  /**
   * @param {Payload} payload
   * @param {boolean} keep Whether figures and story that the new scene lacks still hold.
   */
  load({ scene, assets }, keep) {
    const { tab = this.tab, figures, story } = scene;
    if (!keep) this.parts = {};
    const last = this.parts[tab];
    this.parts[tab] = { tab, figures: { ...last?.figures, ...figures }, story: { ...last?.story, ...story } };
    this.add(assets);
  }

  /** @param {Payload["assets"]} assets */
  add(assets) {
    for (const [id, value] of Object.entries(assets)) this.assets.set(id, value);
  }

  /** Drops the assets that nothing refers to any more. */
  tidy() {
    const used = new Set(JSON.stringify(this.parts).match(/(?<="\$asset":")[^"]+/g));
    for (const id of this.assets.keys()) if (!used.has(id)) this.assets.delete(id);
  }

  /**
   * @param {Drawing} node
   * @param {Frame} frame
   * @param {Frame} read Gets each key that the result depends on.
   * @returns {Drawing}
   */
  resolve(node, frame, read = {}) {
    if (node === null || typeof node !== "object") return node;
    if (Array.isArray(node)) return node.map((each) => this.resolve(each, frame, read));
    if (node.$asset) {
      if (!this.assets.has(node.$asset)) this.missing.add(node.$asset);
      return this.assets.get(node.$asset);
    }
    if (node.$first) return this.resolve(node.values, frame, read).slice(0, this.resolve(node.$first, frame, read));
    if (node.$by) {
      let picked = node.values;
      for (const key of node.$by) {
        read[key] = frame[key];
        picked = picked[Array.isArray(picked) ? Math.min(Number(frame[key]), picked.length - 1) : String(frame[key])];
      }
      return this.resolve(picked, frame, read);
    }
    /** @type {Record<string, Drawing>} */
    const resolved = {};
    for (const key in node) resolved[key] = this.resolve(node[key], frame, read);
    return resolved;
  }
}
