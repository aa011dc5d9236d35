// The bar under a graph, which leads from a chosen function to its callers, callees and code.
import { fileOf, functionCosts, nameOf, neighboursOf } from './data.js';
import { el, setChildren } from './dom.js';
import { functionLink, functionRoute, nameText } from './widgets.js';

const NEIGHBOURS_SHOWN = 2;

function neighbourLinks(cost, side, label) {
  const rows = cost
    ? neighboursOf(cost, side)
        .rows.filter((row) => row.sym !== '[self]')
        .slice(0, NEIGHBOURS_SHOWN)
    : [];
  return (
    rows.length > 0 && [
      el('span', { class: 'muted' }, label),
      rows.map((row) => functionLink(row.sym, row.dso)),
    ]
  );
}

export function selectionBar() {
  return el('div', { class: 'selection', 'aria-live': 'polite' });
}

// Null for a label that is no function, such as a thread's name.
export function routeOfFunction(id, more) {
  return fileOf(id) || functionCosts().has(id) ? functionRoute(nameOf(id), fileOf(id), more) : null;
}

export function showSelection(bar, id, remark, more) {
  const cost = !more && functionCosts().get(id);
  const href = routeOfFunction(id, more);
  setChildren(
    bar,
    el(
      'div',
      {},
      el('p', {}, nameText(nameOf(id), 'span', { class: 'name title' }), el('span', {}, remark)),
      el(
        'p',
        {},
        neighbourLinks(cost, 'callers', 'Called by'),
        neighbourLinks(cost, 'callees', 'Calls'),
      ),
    ),
    href && el('a', { class: 'button primary', href }, cost ? 'Callers, callees and code' : 'Code'),
  );
}
