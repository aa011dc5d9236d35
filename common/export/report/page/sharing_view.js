// Each cache line that threads share, drawn as its 64 bytes against those threads.
import { data, groupBy, rowsOf, sum } from './data.js';
import { el } from './dom.js';
import { counted, whole } from './format.js';
import { LINE_COLUMN, sampledFunction } from './functions_view.js';
import { SOURCE_COLUMN } from './memory_view.js';
import { recipeNotes, table } from './table.js';
import { cornerOf, hideTooltip, showTooltip } from './tooltip.js';
import { panel } from './widgets.js';

const WORD_STARTS = [0, 8, 16, 24, 32, 40, 48, 56];
const VERDICTS = {
  false: ['False sharing', 'The threads use different bytes. Move those to lines of their own.'],
  true: ['True sharing', 'One thread writes the very bytes that another uses.'],
};

function gridPlace(row, from, to) {
  return `grid-row: ${row}; grid-column: ${from + 2} / ${to + 2}`;
}

function accessMark(rows, style) {
  const [loads, stores] = [sum(rows, 'loads'), sum(rows, 'stores')];
  const describe = (at) =>
    showTooltip(at, `${rows[0].data || 'Offset'} at +${rows[0].offset}`, [
      ['Loads', loads && whole(loads)],
      ['Writes', stores && whole(stores)],
      ['Latency', counted(sum(rows, 'latency'), 'cycle')],
      ...rows.slice(0, 5).map((row) => ['By', row.sym && `${row.sym} ${row.line || ''}`]),
    ]);
  return el(
    'div',
    {
      class: `access ${stores ? 'writes' : 'reads'}`,
      style,
      tabindex: 0,
      onmousemove: describe,
      onfocus: (event) => describe(cornerOf(event.target)),
      onmouseleave: hideTooltip,
      onblur: hideTooltip,
    },
    [stores && `${whole(stores)} W`, loads && `${whole(loads)} R`].filter(Boolean).join(', '),
  );
}

// SPE gives no size, so a mark runs from its offset to the next that is used, or to the end of its word.
function lineGrid(rows) {
  const byOffset = groupBy(rows, (row) => row.offset);
  const nextUsed = (offset) =>
    Math.min(64, ...[...byOffset.keys()].filter((other) => other > offset));
  const endOf = (offset) => Math.min(nextUsed(offset), (offset | 7) + 1);
  const threads = [...groupBy(rows, (row) => row.tid)].sort(([a], [b]) => a - b);
  return el(
    'div',
    { class: 'cache-line' },
    WORD_STARTS.map((from) =>
      el('div', { class: 'offset', style: gridPlace(1, from, from + 8) }, `+${from}`),
    ),
    [...byOffset].map(
      ([offset, [{ data: member }]]) =>
        member &&
        el(
          'div',
          { class: 'member', title: member, style: gridPlace(2, offset, nextUsed(offset)) },
          member,
        ),
    ),
    threads.map(([tid, own], i) => [
      el(
        'div',
        { class: 'thread', style: `grid-row: ${i + 3}` },
        tid === null ? 'not known' : `thread ${tid}`,
      ),
      WORD_STARTS.map((from) =>
        el('div', { class: 'word', style: gridPlace(i + 3, from, from + 8) }),
      ),
      [...groupBy(own, (row) => row.offset)].map(([offset, here]) =>
        accessMark(here, gridPlace(i + 3, offset, endOf(offset))),
      ),
    ]),
  );
}

function linePanel(line, source) {
  const rows = rowsOf(source)
    .filter((row) => !line.capture || row.capture === line.capture)
    .map((row) => ({ ...row, offset: Number(row.offset) }));
  const [verdict, meaning] = VERDICTS[line.sharing];
  const numbers = [
    counted(line.threads, 'thread'),
    counted(line.loads, 'load'),
    counted(line.stores, 'write'),
    counted(line.latency || 0, 'cycle'),
  ];
  return panel(
    {
      title: [
        line.data || 'Cache line',
        ' ',
        el(
          'code',
          { class: 'muted' },
          [line.cache_line, line.capture].filter(Boolean).join(' in '),
        ),
      ],
      about: `${numbers.join(', ')}. ${meaning}`,
      controls: el('span', { class: `badge ${line.sharing === 'false' ? 'loss' : ''}` }, verdict),
    },
    lineGrid(rows),
    el(
      'details',
      {},
      el('summary', {}, 'Who touches what'),
      table(rows, [
        { key: 'offset', title: 'Offset', kind: 'count' },
        { key: 'data', title: 'Variable', kind: 'code' },
        { key: 'tid', title: 'Thread', kind: 'text' },
        sampledFunction(),
        LINE_COLUMN,
        { key: 'loads', title: 'Loads', kind: 'count' },
        { key: 'stores', title: 'Writes', kind: 'count' },
        { key: 'mean', title: 'Mean', kind: 'mean' },
        SOURCE_COLUMN,
      ]),
    ),
    recipeNotes(source),
  );
}

export function sharingView() {
  const mark = (kind, label) => el('span', {}, el('span', { class: `swatch ${kind}` }), label);
  return [
    panel(
      {
        title: 'Shared cache lines',
        about:
          'Lines that one thread writes and another uses, by the cycles that they cost. ' +
          "Across are a line's 64 bytes, and down its threads.",
      },
      el('div', { class: 'legend' }, mark('writes', 'written (W)'), mark('reads', 'only read (R)')),
      recipeNotes(data.spe.sharing),
    ),
    rowsOf(data.spe.sharing).map((line, i) => linePanel(line, data.spe.lines[i])),
  ];
}
