// Text from a scene or a visitor only ever goes into `textContent`.

/**
 * A new element, with properties and children.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const made = document.createElement(tag);
  Object.assign(made, properties);
  made.append(...children);
  return made;
}

/**
 * @template {Element} [Kind=HTMLElement]
 * @param {ParentNode} parent
 * @param {string} selector
 * @param {new () => Kind} [kind]
 * @returns {Kind}
 */
export function one(parent, selector, kind) {
  const found = parent.querySelector(selector);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`The page has no ${selector}`);
  return /** @type {Kind} */ (found);
}

/** @type {(parent: ParentNode, selector: string) => HTMLElement[]} */
export const all = (parent, selector) => [
  .../** @type {NodeListOf<HTMLElement>} */ (parent.querySelectorAll(selector)),
];

/** @type {(element: HTMLElement, key: string) => string} */
export const data = (element, key) => element.dataset[key] ?? "";

/** @type {(event: Event, selector: string) => HTMLElement | null} */
export const within = ({ target }, selector) => (target instanceof Element ? target.closest(selector) : null);

/** @type {(parent: ParentNode, selector: string, act: (element: HTMLElement) => void) => void} */
export function onClick(parent, selector, act) {
  for (const element of all(parent, selector)) element.addEventListener("click", () => act(element));
}

/**
 * Writing the same text again would make a screen reader repeat it.
 * @type {(element: HTMLElement, text: string) => void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @type {(milliseconds: number) => Promise<void>} */
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/**
 * Replacing a menu's options would close it, so that is done only when they differ.
 * @type {(menu: HTMLSelectElement, options: [string | number, string][], value: string | number) => void}
 */
export function setOptions(menu, options, value) {
  const present = [...menu.options].map((option) => [option.value, option.text]);
  if (`${present}` !== `${options}`)
    menu.replaceChildren(...options.map(([key, text]) => new Option(text, String(key))));
  if (menu.value !== String(value)) menu.value = String(value);
}
