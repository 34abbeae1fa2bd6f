// A new photo's zero-shot answer and crops, shown over the last result while the views are being encoded.

TTA.FirstLook = class {
  static SIDE = 128;

  constructor(root) {
    this.root = root;
    this.parts = [...root.querySelectorAll(".look")];
    this.crops = root.querySelector("[data-look-crops]");
  }

  /** Resolves to a function that shows the look, so that the caller can still change its mind. */
  async prepare({ photo, crops, classes }, title) {
    const { element } = TTA;
    const picture = element("img", { src: photo, alt: "The new photo" });
    await picture.decode();
    const row = ({ name, share, score }) =>
      element("li", {}, element("span", { textContent: name }), element("b", { textContent: score }), element("i", { style: `--share: ${100 * share}%` }));
    return () => {
      this.root.querySelector("[data-look-photo]").replaceChildren(picture, element("strong", { textContent: title }));
      this.root.querySelector("[data-look-classes]").replaceChildren(...classes.map(row));
      this.crops.style.setProperty("--columns", Math.ceil(Math.sqrt(crops.length)));
      this.crops.replaceChildren(...crops.map((crop) => this.tile(picture, crop)));
      this.toggle(true);
    };
  }

  tile(picture, { box: [left, top, width, height], flip }) {
    const { SIDE } = TTA.FirstLook;
    const { naturalWidth: across, naturalHeight: down } = picture;
    const canvas = TTA.element("canvas", { width: SIDE, height: SIDE });
    const context = canvas.getContext("2d");
    if (flip) context.setTransform(-1, 0, 0, 1, SIDE, 0);
    context.drawImage(picture, left * across, top * down, width * across, height * down, 0, 0, SIDE, SIDE);
    return canvas;
  }

  /** Lights the crops that the model has seen. */
  advance({ done }) {
    for (const tile of [...this.crops.children].slice(0, done)) tile.className = "seen";
  }

  toggle(shown) {
    this.root.classList.toggle("looking", shown);
    for (const part of this.parts) part.hidden = !shown;
    if (!shown) this.crops.replaceChildren();
  }
};
