// Small helpers. The scripts are joined into one scope, in the order that rendering.py gives.

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

// An attribute whose value is a function is an event listener. Children that are strings stay text.
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const all = (root, selector) => [...root.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const largest = (values, least = 0) => values.reduce((a, b) => Math.max(a, b), least);

// The value under a key, made on first use.
function entry(map, key, make = () => []) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

function show(element, shown) {
  if (!(element instanceof SVGElement)) element.hidden = !shown;
  else if (shown) element.removeAttribute("display");
  else element.setAttribute("display", "none");
}

// The box of a node, bar or group, in its picture's units.
function boxOf(element) {
  const { e: x, f: y } = element.transform.baseVal.getItem(0).matrix;
  const rect = element.querySelector("rect");
  return { x, y, width: rect.width.baseVal.value, height: rect.height.baseVal.value };
}

// Run the action for a key, and keep that key from the page's own shortcuts.
function onKey(event, actions) {
  const action = actions[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  event.stopPropagation();
  action();
}
