// A sortable table. A column is { key, title, kind, about }, and its kind says how it is drawn.
import { largest, rowsOf } from './data.js';
import { el, setChildren } from './dom.js';
import { baseName, counted, percent, whole } from './format.js';
import { currentRoute, remember } from './route.js';
import { command, functionLink, leftOut, nameText, panel } from './widgets.js';

const PAGE_ROWS = 200;

function shareCell(value, row, column) {
  const width = (100 * value) / (column.most || 1);
  return el(
    'div',
    { class: 'share' },
    el('span', {}, percent(value)),
    el('div', { class: 'meter' }, el('div', { style: `width: ${width}%` })),
  );
}

// For each kind, the class of its cells and their content.
const CELL_KINDS = {
  function: [
    'grows',
    (sym, row, column) => functionLink(sym, row.dso, column.more && column.more(row)),
  ],
  name: ['grows', (name) => nameText(name)],
  file: ['text muted', (path) => el('span', { title: path }, baseName(path))],
  text: ['text', (text) => el('span', { title: text }, String(text))],
  code: ['text code', (text) => el('span', { title: text }, String(text))],
  line: ['line code', (text) => text],
  count: ['number', whole],
  mean: ['number', (n) => n.toFixed(2)],
  percent: ['number', percent],
  share: ['number', shareCell],
};

function isNumeric(column) {
  return CELL_KINDS[column.kind][0] === 'number';
}

function isMissing(value) {
  return value === null || value === undefined || Number.isNaN(value);
}

function cell(row, column) {
  const [className, draw] = CELL_KINDS[column.kind];
  const value = row[column.key];
  if (isMissing(value) && column.kind !== 'function')
    return el('td', { class: `${className} muted` }, '–');
  return el('td', { class: className }, (column.draw || draw)(value, row, column));
}

// An order is a column's key, after a minus if it falls. Rows without a value come last.
function sorted(rows, order) {
  const sign = order.startsWith('-') ? -1 : 1;
  const key = order.replace('-', '');
  return rows
    .slice()
    .sort(
      (a, b) =>
        isMissing(a[key]) - isMissing(b[key]) || sign * ((a[key] > b[key]) - (a[key] < b[key])),
    );
}

// Options: `id` names the order in the URL, and without it the table cannot be sorted; `order` is
// the default; `shown` is how many rows to start with. The result has setRows().
export function table(allRows, allColumns, options = {}) {
  const columns = allColumns
    .filter(
      (column) =>
        column && allRows.some((row) => !isMissing(row[column.key]) || column.kind === 'function'),
    )
    .map((column) => ({
      ...column,
      most: column.kind === 'share' && largest(allRows.map((row) => row[column.key])),
    }));
  const root = el('div');
  let order = (options.id && currentRoute().params[options.id]) || options.order || '';
  let shown = options.shown || PAGE_ROWS;
  let rows = allRows;

  function heading(column) {
    const first = `${isNumeric(column) ? '-' : ''}${column.key}`;
    const second = `${isNumeric(column) ? '' : '-'}${column.key}`;
    const id = `${options.id}-${column.key}`;
    const sort = () => {
      order = order === first ? second : first;
      remember({ [options.id]: order });
      draw();
      document.getElementById(id).focus();
    };
    const direction = order.startsWith('-') ? 'descending' : 'ascending';
    return el(
      'th',
      {
        class: isNumeric(column) && 'number',
        title: column.about,
        'aria-sort': options.id && [first, second].includes(order) && direction,
      },
      options.id ? el('button', { type: 'button', id, onclick: sort }, column.title) : column.title,
    );
  }

  function showMore() {
    shown += PAGE_ROWS;
    draw();
    (
      root.querySelector('.more button') ||
      root.querySelector('tbody tr:last-child a') ||
      root
    ).focus({ preventScroll: true });
  }

  function draw() {
    const body = (order ? sorted(rows, order) : rows).slice(0, shown).map((row) =>
      el(
        'tr',
        {},
        columns.map((column) => cell(row, column)),
      ),
    );
    setChildren(
      root,
      el(
        'div',
        { class: 'scrolls' },
        el('table', {}, el('thead', {}, el('tr', {}, columns.map(heading))), el('tbody', {}, body)),
      ),
      !rows.length && leftOut('Nothing matches.'),
      rows.length > shown &&
        el(
          'p',
          { class: 'more' },
          el('button', { type: 'button', onclick: showMore }, 'Show more'),
          el('span', { class: 'muted' }, ` ${whole(shown)} of ${counted(rows.length, 'row')}`),
        ),
    );
  }

  root.setRows = (chosen) => {
    rows = chosen;
    draw();
  };
  draw();
  return root;
}

// The command of a table that the JSON has from a recipe, and whether that has further rows.
export function recipeNotes(source) {
  return [
    source.hasMore &&
      leftOut(
        `The page holds the first ${counted(source.rows.length, 'row')}. A larger -c gives the rest.`,
      ),
    command(source.recipe, `-c ${source.rows.length}`),
  ];
}

// A panel with such a table. `about` has the options of both panel() and table().
export function recipePanel(source, columns, about) {
  const all = [...columns, { key: 'capture', title: 'Capture', kind: 'text' }];
  return source && panel(about, table(rowsOf(source), all, about), recipeNotes(source));
}
