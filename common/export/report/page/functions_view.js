// The tables of functions: by trace, by SPE's samples, and by PC samples.
import { data, functionCosts, rowsOf } from './data.js';
import { el } from './dom.js';
import { counted } from './format.js';
import { linkTo } from './route.js';
import { recipeNotes, recipePanel, table } from './table.js';
import {
  command,
  leftOut,
  panel,
  searchBox,
  searchTest,
  weightOption,
  weightUnit,
} from './widgets.js';

const HOTTEST = 12;

export const FUNCTION_COLUMN = { key: 'sym', title: 'Function', kind: 'function' };
export const BINARY_COLUMN = { key: 'dso', title: 'Binary', kind: 'file' };
export const LINE_COLUMN = { key: 'line', title: 'Line', kind: 'code' };

// The column of a function that leads to its samples, at the row's line if it has one.
export function sampledFunction() {
  return {
    ...FUNCTION_COLUMN,
    more: (row) => ({ by: data.functions && 'samples', line: row.line }),
  };
}

function tracedFunctions() {
  const share = (n) => (100 * n) / data.functions.total;
  const rows = [...functionCosts().values()].map((cost) => ({
    ...cost,
    selfShare: share(cost.self),
    share: share(cost.withTailCalls),
  }));
  const missing = data.functions.count - rows.length;
  return {
    rows: rows.sort((a, b) => b.self - a.self),
    order: '-self',
    about: `Own is the ${weightUnit()} in the function itself. Total adds all that it calls, or jumps to.`,
    briefly: `By their own ${weightUnit()}.`,
    brief: [
      FUNCTION_COLUMN,
      BINARY_COLUMN,
      { key: 'self', title: 'Own', kind: 'count' },
      { key: 'selfShare', title: 'Own share', kind: 'share' },
    ],
    more: [
      {
        key: 'withTailCalls',
        title: 'Total',
        kind: 'count',
        about: "with_tail_calls, in the command's output",
      },
      { key: 'share', title: 'Total share', kind: 'share' },
      { key: 'calls', title: 'Calls', kind: 'count' },
    ],
    briefCommand: command('top', weightOption(), `-c ${HOTTEST}`),
    notes: [
      missing > 0 &&
        leftOut(
          `The ${counted(missing, 'function')} with the smallest totals did not fit in the page.`,
        ),
      command('top --children', weightOption(), `-c ${rows.length}`),
    ],
  };
}

function sampledFunctions(source, about) {
  return {
    rows: rowsOf(source),
    order: '-percent',
    about,
    briefly: about,
    brief: [
      sampledFunction(),
      BINARY_COLUMN,
      { key: 'samples', title: 'Samples', kind: 'count' },
      { key: 'percent', title: 'Share', kind: 'share' },
    ],
    more: [
      { key: 'latency', title: 'Latency', kind: 'count', about: 'The cycles of all its samples' },
    ],
    briefCommand: command(source.recipe, `-c ${HOTTEST}`),
    notes: recipeNotes(source),
  };
}

function speFunctions() {
  const byLatency = data.spe.top.columns[2] === 'latency';
  return sampledFunctions(
    data.spe.top,
    byLatency
      ? 'By the cycles that their sampled operations took.'
      : 'By their sampled operations.',
  );
}

function pcFunctions() {
  return sampledFunctions(data.pcSamples, 'By where the CPU was at each PC sample.');
}

function fullTable(title, list) {
  const rows = table(list.rows, [...list.brief, ...list.more], { id: 'sort', order: list.order });
  const search = () => {
    const matches = searchTest();
    rows.setRows(list.rows.filter((row) => matches(row.sym || '') || matches(row.dso || '')));
  };
  search();
  return panel(
    { title, about: list.about, controls: searchBox('Find a function', search) },
    rows,
    list.notes,
  );
}

export function functionsView() {
  return fullTable('Functions', tracedFunctions());
}

export function samplesView() {
  if (data.spe) return fullTable('Functions', speFunctions());
  return [
    fullTable('PC samples', pcFunctions()),
    recipePanel(
      data.pcAddresses,
      [
        { key: 'address', title: 'Address', kind: 'code' },
        sampledFunction(),
        LINE_COLUMN,
        { key: 'samples', title: 'Samples', kind: 'count' },
        { key: 'percent', title: 'Share', kind: 'share' },
      ],
      {
        title: 'Addresses',
        about: 'The instructions that were sampled most.',
        id: 'addresses',
        order: '-percent',
        shown: 25,
      },
    ),
  ];
}

// For the overview. Null if the capture names no functions.
export function hottestFunctions() {
  const list =
    (data.functions && tracedFunctions()) ||
    (data.spe && speFunctions()) ||
    (data.pcSamples && pcFunctions());
  if (!list) return null;
  const all = el(
    'a',
    { href: linkTo(data.functions ? 'functions' : 'samples') },
    'All functions →',
  );
  return panel(
    { title: 'Hottest functions', about: list.briefly, controls: all },
    table(list.rows.slice(0, HOTTEST), list.brief),
    list.briefCommand,
  );
}
