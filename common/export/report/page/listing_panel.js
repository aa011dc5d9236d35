// A function's source beside its disassembly. A line and its instructions are chosen together.
import { data, largest, sum } from './data.js';
import { el, onKeys, whenSized } from './dom.js';
import { baseName, whole } from './format.js';
import { instructionsOf, linesOf } from './listing.js';
import { remember } from './route.js';
import { command, functionWord, key, leftOut, panel } from './widgets.js';

const LINE_HEIGHT = 19;
const PART_ROWS = 100;
const EVENT_COLUMNS = [
  ['l1_misses', 'L1'],
  ['llc_misses', 'LLC'],
  ['tlb_misses', 'TLB'],
  ['mispredicted', 'mispred'],
];

// Each column of numbers has a title, and gives a row's text. The first is the share of the cost.
function numberColumns(listing, cost, total, countTitle, withEvents) {
  const column = (title, text) => ({ title, text });
  const count = (name) => (row) => (row[name] ? whole(row[name]) : '');
  return [
    column({ latency: 'wait', cycles: 'cycles' }[cost] || 'share', (row) =>
      row[cost] ? `${((100 * row[cost]) / total).toFixed(2)}%` : '',
    ),
    column(countTitle, count('count')),
    withEvents && listing.sums.cycles && column('cycles', count('cycles')),
    withEvents &&
      listing.sums.latency &&
      column('latency', (row) => (row.latency ? whole(row.latency / row.count) : '')),
    ...EVENT_COLUMNS.map(
      ([name, title]) => withEvents && listing.sums[name] && column(title, count(name)),
    ),
  ].filter(Boolean);
}

// A scrolling list of rows. `place` and `text` give the rest of a row; one with `heading` is only that.
function pane({ id, rows, columns, cost, place, text, choose }) {
  const all = [...columns, place];
  const widths = all.map(
    (column) =>
      `--width: calc(${largest([column.title.length, ...rows.map((row) => column.text(row).length)])}ch + 12px)`,
  );
  const hottest = largest(rows.map((row) => row[cost])) || 1;
  const cells = (textOf, heat) =>
    all.map((column, i) =>
      el(
        'span',
        {
          class: column === place ? 'place' : 'number',
          style: `${widths[i]}${i || !heat ? '' : `; background: rgb(var(--heat) / ${0.08 + 0.52 * heat})`}`,
        },
        textOf(column),
      ),
    );
  const nodes = rows.map((row, i) =>
    row.heading
      ? el('div', { class: 'row break', title: row.title }, row.heading)
      : el(
          'div',
          { class: `row ${row.count === 0 ? 'idle' : ''}`, 'data-row': i },
          cells((column) => column.text(row), row[cost] / hottest),
          text(row),
        ),
  );
  const parts = [];
  for (let first = 0; first < nodes.length; first += PART_ROWS) {
    const part = nodes.slice(first, first + PART_ROWS);
    parts.push(
      el(
        'div',
        {
          class: 'part',
          style: `contain-intrinsic-size: auto 1px auto ${part.length * LINE_HEIGHT}px`,
        },
        part,
      ),
    );
  }
  let at = 0;
  const step = (by) => () => {
    let next = at + by;
    while (rows[next] && rows[next].count === undefined) next += by;
    if (rows[next]) choose(rows[next]);
  };
  const root = el(
    'div',
    {
      class: 'pane',
      id,
      tabindex: 0,
      role: 'application',
      'aria-label': id,
      onclick: (event) =>
        [event.target.closest('[data-row]')].forEach(
          (node) => node && choose(rows[node.dataset.row]),
        ),
      onkeydown: onKeys({ ArrowUp: step(-1), ArrowDown: step(1) }),
    },
    el(
      'div',
      { class: 'row heading' },
      cells((column) => column.title),
    ),
    parts,
  );

  // Marks the rows that pass the test, and brings `first`, or else the costliest of them, into sight.
  root.mark = (test, first) => {
    const marked = rows.filter((row, i) =>
      nodes[i].classList.toggle('current', !row.heading && test(row)),
    );
    if (!marked.length) return;
    at = rows.indexOf(
      marked.includes(first) ? first : marked.reduce((a, b) => (b[cost] > a[cost] ? b : a)),
    );
    const y = at * LINE_HEIGHT - root.scrollTop;
    if (y < 0 || y > root.clientHeight - 4 * LINE_HEIGHT)
      root.scrollTop += y - root.clientHeight / 3;
  };
  return root;
}

// Puts a heading before each file, and a mark where lines with text are skipped.
function withBreaks(code, lines) {
  return lines.flatMap((line, i) => {
    const last = lines[i - 1];
    if (!last || last.file !== line.file)
      return [{ heading: baseName(code.files[line.file]), title: code.files[line.file] }, line];
    return line.text !== undefined && line.line > last.line + 1 ? [{ heading: '⋯' }, line] : [line];
  });
}

function branchRemark(insn, isSampled) {
  const outcomes = (insn.taken || 0) + (insn.not_taken || 0);
  return (
    outcomes > 0 &&
    (insn.not_taken > 0 || !isSampled) &&
    el('span', { class: 'remark' }, `taken ${whole(insn.taken || 0)} of ${whole(outcomes)}`)
  );
}

function missingParts(hasLines, hasText) {
  if (data.withoutSource)
    return 'This report was made with --no-source, so it has no source text and no disassembly.';
  if (!hasLines)
    return 'The binary has no line table for this function. Its debug file would give one: see --symdir.';
  return !hasText && 'The source files were not found. Name their folder with --source=DIR.';
}

export function listingPanel(code, listing, name, params) {
  const isSampled = code === data.sampledCode;
  const insns = instructionsOf(code, listing);
  const lines = linesOf(listing, insns);
  const cost = ['latency', 'cycles', 'count'].find((each) => listing.sums[each]);
  const total = sum(insns, cost);
  const hasText = lines.some((line) => line.text !== undefined);
  const source =
    lines.length > 0 &&
    pane({
      id: 'source',
      rows: withBreaks(code, lines),
      cost,
      choose,
      columns: numberColumns(listing, cost, total, isSampled ? 'samples' : 'insns', false),
      place: { title: 'line', text: (line) => String(line.line || '') },
      text: (line) => el('span', {}, line.text),
    });
  const assembly = pane({
    id: 'disassembly',
    rows: insns.flatMap((insn) => (insn.followsGap ? [{ heading: '⋯' }, insn] : [insn])),
    cost,
    choose,
    columns: numberColumns(listing, cost, total, isSampled ? 'samples' : 'count', true),
    place: { title: 'address', text: (insn) => insn.address || '' },
    text: (insn) => [el('span', {}, insn.text), branchRemark(insn, isSampled)],
  });
  const panes = el('div', { class: 'panes' }, source, assembly);

  function mark(row) {
    const test = (other) => other === row || (row.place !== '' && other.place === row.place);
    if (source) source.mark(test, row);
    assembly.mark(test, row);
  }

  function choose(row) {
    remember({
      at: row.address,
      line: row.address ? null : `${baseName(code.files[row.file])}:${row.line}`,
    });
    mark(row);
  }

  const linked =
    insns.find((insn) => insn.address === params.at) ||
    lines.find((line) => `${baseName(code.files[line.file])}:${line.line}` === params.line);
  if (source && !hasText) source.classList.add('narrow');
  whenSized(panes, () =>
    mark(
      linked ||
        (source ? lines : insns).reduce((a, b) => ((b[cost] || 0) > (a[cost] || 0) ? b : a)),
    ),
  );
  const missing = missingParts(lines.length > 0, hasText);
  return panel(
    {
      title: 'Code',
      about: [
        'Shares are of this function. Click a line or an instruction, or use ',
        key('↑'),
        ' ',
        key('↓'),
        ', to see what belongs to it.',
      ],
    },
    panes,
    listing.isAbridged && leftOut('To save room, long stretches that count nothing are left out.'),
    missing && leftOut(missing),
    annotateCommand(name, isSampled),
  );
}

export function annotateCommand(name, isSampled) {
  return command('annotate', functionWord(name), isSampled && !data.spe && '--weight samples');
}
