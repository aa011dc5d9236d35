// Builds elements. A string always becomes a text node, so nothing from a capture can be markup.

function fill(node, properties, children) {
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null || value === false) continue;
    if (key.startsWith('on')) node.addEventListener(key.slice(2), value);
    else node.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

// A property named onEVENT is a listener. Children may be nested in arrays, and may be false or null.
export function el(tag, properties = {}, ...children) {
  return fill(document.createElement(tag), properties, children);
}

export function svg(tag, properties = {}, ...children) {
  return fill(document.createElementNS('http://www.w3.org/2000/svg', tag), properties, children);
}

export function setChildren(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

// Calls `draw` once the node has a size, and again whenever its width changes.
export function whenSized(node, draw) {
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (!node.isConnected) observer.disconnect();
    if (!node.clientWidth || node.clientWidth === width) return;
    width = node.clientWidth;
    draw(width);
  });
  observer.observe(node);
}

// Runs the action that `actions` has for the key, if any, in place of the browser's.
export function onKeys(actions) {
  return (event) => {
    const action = !event.ctrlKey && !event.metaKey && !event.altKey && actions[event.key];
    if (!action) return;
    event.preventDefault();
    action(event);
  };
}
