// One function: its cost, its callers and callees, its slowest calls, and its code.
import {
  allIds,
  data,
  fileOf,
  functionCosts,
  nameOf,
  neighboursOf,
  rowsOf,
  slowestCalls,
} from './data.js';
import { el } from './dom.js';
import { counted, duration, moment, percent, whole } from './format.js';
import { FUNCTION_COLUMN } from './functions_view.js';
import { annotateCommand, listingPanel } from './listing_panel.js';
import { table } from './table.js';
import { callRoute } from './timeline_view.js';
import { placeOfCall } from './tracks.js';
import {
  command,
  countTile,
  functionWord,
  leftOut,
  panel,
  tiles,
  weightOption,
  weightUnit,
} from './widgets.js';

function costTiles(cost, slow) {
  const amount = (n) => `${whole(n)} ${weightUnit()}`;
  const share = (n) => percent((100 * n) / data.functions.total);
  const clock = slow && placeOfCall(slow.calls[0]).timeline.clock;
  return tiles(
    ['Own', share(cost.self), amount(cost.self)],
    ['Total, with its callees', share(cost.withTailCalls), amount(cost.withTailCalls)],
    countTile('Calls', cost.calls),
    slow && [
      'Slowest call',
      duration(slow.calls[0].duration, clock),
      slow.count > 1 && `the mean is ${duration(slow.mean, clock)}`,
    ],
  );
}

function sampleTiles(name, file) {
  const row = rowsOf(data.spe ? data.spe.top : data.pcSamples).find(
    ({ sym, dso }) => sym === name && (!file || dso === file),
  );
  return (
    row &&
    tiles(
      ['Share', percent(row.percent), 'of the whole report'],
      countTile('Samples', row.samples),
      row.latency && countTile('Cycles of latency', row.latency, 'in all its samples'),
    )
  );
}

function neighboursPanel(cost, side, title) {
  const { count, rows } = neighboursOf(cost, side);
  return panel(
    { title },
    table(
      rows,
      [
        FUNCTION_COLUMN,
        { key: 'calls', title: 'Calls', kind: 'count' },
        { key: 'total', title: 'Total', kind: 'count' },
        { key: 'percent', title: 'Share', kind: 'share' },
      ],
      { id: side, order: '-total', shown: 8 },
    ),
    count > rows.length &&
      leftOut(`The page holds the ${rows.length} costliest of ${whole(count)}.`),
    command(side, functionWord(cost.sym), weightOption(), `-c ${count}`),
  );
}

function slowestPanel(slow) {
  const rows = slow.calls
    .map((call) => ({ call, ...call, ...placeOfCall(call) }))
    .filter((row) => row.timeline);
  return panel(
    { title: 'Slowest calls' },
    table(rows, [
      {
        key: 'duration',
        title: 'Duration',
        kind: 'count',
        draw: (n, row) => duration(n, row.timeline.clock),
      },
      { key: 'insns', title: 'Instructions', kind: 'count' },
      {
        key: 'begin',
        title: 'Began at',
        kind: 'count',
        draw: (n, { timeline }) => moment(timeline.origin, n, timeline.clock),
      },
      { key: 'thread', title: 'Thread', kind: 'text' },
      {
        key: 'call',
        title: '',
        kind: 'line',
        draw: (call) => el('a', { href: callRoute(call) }, 'Show in the timeline →'),
      },
    ]),
    command('slowest', functionWord(nameOf(slow.id))),
  );
}

function codePanels(ids, name, isSampled, params) {
  const code = isSampled ? data.sampledCode : data.tracedCode;
  const listings = code ? code.listings.filter((listing) => ids.includes(listing.function)) : [];
  if (listings.length) return listings.map((listing) => listingPanel(code, listing, name, params));
  const about =
    code && code.count > code.listings.length
      ? `The page had room for the code of only the busiest ${whole(code.listings.length)} ` +
        `of ${counted(code.count, 'function')}. This command lists any.`
      : 'There is no code to show: no instruction of its own was counted, or the binary does not say where it lies.';
  return panel({ title: 'Code', about }, annotateCommand(name, isSampled));
}

export function functionView(params) {
  const name = params.name || '';
  const ids = allIds().filter(
    (id) => nameOf(id) === name && (!params.file || fileOf(id) === params.file),
  );
  const isSampled = params.by === 'samples' || !data.functions;
  const cost = !isSampled && ids.map((id) => functionCosts().get(id)).find(Boolean);
  const namesakes = [...functionCosts().values()].filter(({ sym }) => sym === name).length;
  const slow = !isSampled && ids.map((id) => slowestCalls().get(id)).find(Boolean);
  return [
    el(
      'div',
      {},
      el('h1', { class: 'function' }, name),
      el('p', { class: 'muted code' }, params.file || (ids.length > 0 && fileOf(ids[0]))),
    ),
    isSampled ? sampleTiles(name, params.file) : cost && costTiles(cost, slow),
    cost &&
      namesakes > 1 &&
      el(
        'p',
        { class: 'muted' },
        `${namesakes} binaries have a function of this name. `,
        'The callers and callees are those of them all.',
      ),
    cost &&
      el(
        'div',
        { class: 'columns' },
        neighboursPanel(cost, 'callers', 'Callers'),
        neighboursPanel(cost, 'callees', 'Callees'),
      ),
    !cost &&
      !isSampled &&
      panel(
        { title: 'Callers and callees', about: 'The page has none for this function.' },
        command('callers', functionWord(name), weightOption()),
      ),
    codePanels(ids, name, isSampled, params),
    slow && slowestPanel(slow),
  ];
}
