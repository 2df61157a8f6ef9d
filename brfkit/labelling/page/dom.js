// Making and changing elements. Text is only ever set as text, never parsed as HTML.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function svgElement(tag, attributes = {}, ...children) {
  const made = document.createElementNS($('overlay').namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export function setText(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

const shownIn = new WeakMap();

/** Rebuild the children only if `items` changed: a click on a replaced button would be lost. */
export function setChildren(parent, items, build) {
  const description = JSON.stringify(items);
  if (shownIn.get(parent) === description) return;
  shownIn.set(parent, description);
  parent.replaceChildren(...items.map(build));
}

export const plural = (count, noun) => `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
