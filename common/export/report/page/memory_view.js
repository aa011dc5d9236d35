// What SPE says of loads: their latency and their sources, over time and by source line.
import { drawChart } from './chart.js';
import { seriesColour, themeColour } from './colours.js';
import { data, groupBy, once, rowsOf, sum } from './data.js';
import { el } from './dom.js';
import { counted, duration, moment, roundStep, tick, whole } from './format.js';
import { LINE_COLUMN, sampledFunction } from './functions_view.js';
import { linkTo } from './route.js';
import { recipeNotes, recipePanel, table } from './table.js';
import { choice, command, legend, panel, swatch } from './widgets.js';

const PREVIEW_LOADS = 5;
const MEASURES = { latency: 'cycles waited', loads: 'loads' };

// The sources of data, the quickest first, each with its colour.
const dataSources = once(() => {
  const groups = [...groupBy(rowsOf(data.spe.histogram), (row) => row.source)];
  const mean = ([, rows]) => sum(rows, 'latency') / sum(rows, 'loads');
  return groups
    .sort((a, b) => mean(a) - mean(b))
    .map(([source], i) => ({
      source,
      name: source || 'not known',
      colour: source ? seriesColour(i) : '#98a2ad',
    }));
});

function sourceCell(source) {
  const known = dataSources().find((each) => each.source === source);
  return el('span', {}, known && swatch(known.colour), source);
}

export const SOURCE_COLUMN = { key: 'source', title: 'Data from', kind: 'text', draw: sourceCell };

function bySource(rows, measure) {
  const of = (source) => rows.find((row) => row.source === source);
  return {
    values: dataSources().map(({ source }) => of(source) && of(source)[measure]),
    facts: dataSources()
      .map(
        ({ source, name, colour }) =>
          of(source) && [
            [swatch(colour), name],
            `${counted(of(source).loads, 'load')}, ${counted(of(source).latency || 0, 'cycle')}`,
          ],
      )
      .reverse(),
  };
}

// A column for each slice of time. `describe` gets its rows, and gives the rest of the column.
function slices(source, describe) {
  const width = data.spe.slice;
  const rows = rowsOf(source).filter((row) => row.from !== null);
  const start = rows.map((row) => BigInt(row.from)).reduce((a, b) => (a < b ? a : b));
  const groups = groupBy(rows, (row) => Number(BigInt(row.from) - start) / width);
  const count = Math.max(...groups.keys()) + 1;
  const step = roundStep((count * width) / 10);
  return Array.from({ length: count }, (_, i) => ({
    label: (i * width) % step ? '' : tick(i * width, 'ns', step),
    title: `${duration(width, 'ns')} from ${moment(String(start), i * width, 'ns')}`,
    ...describe(groups.get(i) || []),
  }));
}

function sourceLegend() {
  return legend(dataSources().map(({ name, colour }) => [name, colour]));
}

function sourcesPanel(measure) {
  const title = 'Data sources over time';
  const columns = slices(data.spe.sources, (rows) => bySource(rows, measure));
  return panel(
    {
      title,
      about: 'Where the sampled loads found their data.',
      controls: choice('measure', [
        ['latency', 'Cycles waited'],
        ['loads', 'Loads'],
      ]),
    },
    sourceLegend(),
    drawChart({
      id: 'sources-chart',
      title,
      unit: MEASURES[measure],
      height: 220,
      isStacked: true,
      series: dataSources(),
      columns,
    }),
    recipeNotes(data.spe.sources),
  );
}

function latencyPanel() {
  const title = 'Latency over time';
  const series = [{ colour: themeColour('good') }, { colour: themeColour('bad'), dashes: '2 5' }];
  const columns = slices(data.spe.latency, ([row]) =>
    row && row.mean !== null
      ? {
          values: [row.mean, row.p99],
          facts: [
            ['99th percentile', counted(row.p99, 'cycle')],
            ['Mean', `${row.mean.toFixed(2)} cycles`],
            ['Loads', whole(row.loads)],
          ],
        }
      : { values: [], facts: [] },
  );
  return panel(
    { title, about: 'How long a load took.' },
    legend([
      ['mean', series[0].colour],
      ['99th percentile (dotted)', series[1].colour],
    ]),
    drawChart({ id: 'latency-chart', title, unit: 'cycles', height: 220, series, columns }),
    recipeNotes(data.spe.latency),
  );
}

// A power of two has four buckets, as in the command's key.
function histogramPanel(measure) {
  const title = 'Histogram of latency';
  const groups = groupBy(
    rowsOf(data.spe.histogram).filter((row) => row.cycles !== null),
    (row) => row.cycles,
  );
  const columns = [];
  for (
    let cycles = Math.min(...groups.keys()), last = Math.max(...groups.keys());
    cycles <= last;
  ) {
    const power = 2 ** Math.floor(Math.log2(cycles || 1));
    const width = Math.max(1, power / 4);
    columns.push({
      label: cycles === power || !columns.length ? whole(cycles) : '',
      title:
        width > 1
          ? `${whole(cycles)} to ${counted(cycles + width - 1, 'cycle')}`
          : counted(cycles, 'cycle'),
      ...bySource(groups.get(cycles) || [], measure),
    });
    cycles += width;
  }
  return (
    columns.length > 0 &&
    panel(
      { title, about: 'By the cycles that a load took, on a scale of powers of two.' },
      sourceLegend(),
      drawChart({
        id: 'histogram-chart',
        title,
        unit: MEASURES[measure],
        height: 220,
        isStacked: true,
        series: dataSources(),
        columns,
      }),
      recipeNotes(data.spe.histogram),
    )
  );
}

export function operationsPanel() {
  const rate = (key, title) => ({ key, title, kind: 'percent' });
  return recipePanel(
    data.spe.summary,
    [
      { key: 'op', title: 'Operation', kind: 'text' },
      SOURCE_COLUMN,
      { key: 'samples', title: 'Samples', kind: 'count' },
      { key: 'wait', title: 'Share of latency', kind: 'share' },
      { key: 'mean', title: 'Mean', kind: 'mean' },
      { key: 'p99', title: 'p99', kind: 'count' },
      rate('l1_miss', 'L1 miss'),
      rate('llc_miss', 'LLC miss'),
      rate('tlb_miss', 'TLB miss'),
      rate('mispred', 'Mispredicted'),
    ],
    {
      title: 'Operations',
      about: 'What was sampled, and how many cycles it took.',
      id: 'operations',
    },
  );
}

function loadColumns() {
  return [
    sampledFunction(),
    LINE_COLUMN,
    SOURCE_COLUMN,
    { key: 'latency', title: 'Latency', kind: 'count' },
    { key: 'percent', title: 'Share', kind: 'share' },
  ];
}

// For the overview.
export function slowLoadsPreview() {
  const { mem } = data.spe;
  return (
    mem &&
    panel(
      { title: 'Slow loads', controls: el('a', { href: linkTo('memory') }, 'Memory →') },
      table(rowsOf(mem).slice(0, PREVIEW_LOADS), loadColumns()),
      command(mem.recipe, `-c ${PREVIEW_LOADS}`),
    )
  );
}

export function memoryView(params) {
  const measure = params.measure === 'loads' ? 'loads' : 'latency';
  const isTimed = rowsOf(data.spe.latency).some((row) => row.from !== null);
  return [
    isTimed
      ? sourcesPanel(measure)
      : panel({
          title: 'Over time',
          about: 'The samples have no times. Record with ts_enable=1 to see how latency changes.',
          controls: choice('measure', [
            ['latency', 'Cycles waited'],
            ['loads', 'Loads'],
          ]),
        }),
    el(
      'div',
      { class: isTimed ? 'columns' : 'stack' },
      isTimed && latencyPanel(),
      histogramPanel(measure),
    ),
    recipePanel(
      data.spe.mem,
      [
        ...loadColumns(),
        { key: 'loads', title: 'Loads', kind: 'count' },
        { key: 'mean', title: 'Mean', kind: 'mean' },
        { key: 'p99', title: 'p99', kind: 'count' },
      ],
      {
        title: 'Slow loads',
        about: 'The source lines whose loads waited longest, in cycles.',
        id: 'loads',
        order: '-percent',
        shown: 15,
      },
    ),
    recipePanel(
      data.spe.tlb,
      [
        { key: 'page', title: 'Page', kind: 'code' },
        { key: 'data', title: 'Variable', kind: 'code' },
        { ...sampledFunction(), key: 'user', title: 'Missed most by' },
        { key: 'process', title: 'Process', kind: 'text' },
        { key: 'misses', title: 'Misses', kind: 'count' },
        { key: 'samples', title: 'Samples', kind: 'count' },
        { key: 'latency', title: 'Latency', kind: 'count' },
        { key: 'percent', title: 'Share', kind: 'share' },
      ],
      {
        title: 'TLB misses',
        about: 'The pages whose translation took longest.',
        id: 'pages',
        order: '-percent',
        shown: 8,
      },
    ),
  ];
}
