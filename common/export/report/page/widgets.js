// The pieces that all views are made of.
import { data } from './data.js';
import { el } from './dom.js';
import { shellWord, short, whole } from './format.js';
import { currentRoute, go, linkTo, linkWith, remember } from './route.js';

const NAME_TAIL = 18;

// `controls` stand at the right of the heading.
export function panel({ title, about, controls }, ...body) {
  const heading = el('div', {}, el('h2', {}, title), about && el('p', {}, about));
  return el('section', { class: 'panel' }, el('header', {}, heading, controls), body);
}

export function leftOut(...text) {
  return el('p', { class: 'left-out' }, text);
}

export function commandLine(text) {
  const code = el('code', {}, text);
  const copy = (event) => {
    getSelection().selectAllChildren(code);
    if (document.execCommand('copy')) event.target.textContent = 'Copied';
  };
  const reset = (event) => {
    event.target.textContent = 'Copy';
  };
  return el(
    'div',
    { class: 'command' },
    code,
    el(
      'button',
      {
        type: 'button',
        title: 'The command that gives these numbers',
        onclick: copy,
        onblur: reset,
      },
      'Copy',
    ),
  );
}

// The command that gives a panel's numbers: a recipe with its own words, on the report's input.
export function command(...words) {
  return commandLine(
    ['armtrace', ...words, data.narrowing, data.arguments].filter(Boolean).join(' '),
  );
}

// For the recipes that follow stacks.
export function weightOption() {
  return data.functions.weight === 'insns' ? '' : `--weight ${data.functions.weight}`;
}

export function weightUnit() {
  const { weight } = data.functions;
  if (weight !== 'time') return weight === 'insns' ? 'instructions' : 'cycles';
  return data.calls && data.calls.timelines[0].clock === 'ticks' ? 'ticks' : 'ns';
}

// A name that starts with a dash would pass for an option.
export function functionWord(name) {
  return name.startsWith('-') ? 'FUNC' : shellWord(name);
}

// Pairs of a label and a value. One that is false, or has no value, is left out.
export function facts(pairs, className = '') {
  return el(
    'dl',
    { class: `facts ${className}` },
    pairs
      .filter((pair) => pair && pair[1])
      .map(([label, value]) => [el('dt', {}, label), el('dd', {}, value)]),
  );
}

// Each is a label, a value and perhaps a remark; or false.
export function tiles(...list) {
  return el(
    'dl',
    { class: 'tiles' },
    list
      .filter(Boolean)
      .map(([label, value, remark]) =>
        el(
          'div',
          { class: 'panel' },
          el('dt', {}, label),
          el('dd', {}, value),
          remark && el('dd', { class: 'muted' }, remark),
        ),
      ),
  );
}

// A tile for a count. A large one is given in short, and then in full.
export function countTile(label, n, remark) {
  return n < 1e6 ? [label, whole(n), remark] : [label, short(n), whole(n)];
}

export function swatch(colour) {
  return el('span', { class: 'swatch', style: `background: ${colour}` });
}

// Pairs of a name and a colour.
export function legend(pairs, ...hint) {
  return el(
    'div',
    { class: 'legend' },
    pairs.map(([name, colour]) => el('span', {}, swatch(colour), name)),
    el('span', { class: 'hint' }, hint),
  );
}

export function key(name) {
  return el('kbd', {}, name);
}

export function nameText(name, tag = 'span', properties = {}) {
  const cut = name.length > 2 * NAME_TAIL ? name.length - NAME_TAIL : name.length;
  return el(
    tag,
    { class: 'name', title: name, ...properties },
    el('span', {}, name.slice(0, cut)),
    el('span', {}, name.slice(cut)),
  );
}

export function functionRoute(sym, dso, more = {}) {
  return linkTo('function', { name: sym, file: dso, ...more });
}

// Labels such as [self] and [sleep] are no functions, and lead nowhere.
export function functionLink(sym, dso, more) {
  if (!sym || (!dso && sym.startsWith('[')))
    return nameText(sym || '[unknown]', 'span', { class: 'name muted' });
  return nameText(sym, 'a', { href: functionRoute(sym, dso, more) });
}

// Chooses among pairs of a value and a label, for one parameter. The first is the default.
export function choice(param, options, resets = {}) {
  const chosen = currentRoute().params[param] || '';
  return el(
    'div',
    { class: 'switch' },
    options.map(([value, label], i) => {
      const link = () => linkWith({ ...resets, [param]: i ? value : null });
      const follow = (event) => {
        event.preventDefault();
        go(link());
      };
      const isChosen = chosen === (i ? value : '');
      return el(
        'a',
        {
          class: 'button',
          id: `${param}-${value}`,
          href: link(),
          'aria-current': isChosen && 'true',
          onclick: follow,
        },
        label,
      );
    }),
  );
}

// A test of whether a name holds the text that is searched for, in any letter case.
export function searchTest() {
  const wanted = (currentRoute().params.find || '').toLowerCase();
  return (name) => name.toLowerCase().includes(wanted);
}

export function searchBox(label, changed) {
  const typed = (event) => {
    remember({ find: event.target.value });
    changed();
  };
  return el('input', {
    type: 'search',
    id: 'find',
    placeholder: `${label}  ( / )`,
    'aria-label': label,
    value: currentRoute().params.find,
    oninput: typed,
  });
}
