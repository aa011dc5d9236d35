// The first view: what was recorded, how much decoded, what is wrong, and where the time went.
import { data, rowsOf, sum } from './data.js';
import { el } from './dom.js';
import { eventsPanel, interruptsPanel } from './firmware_views.js';
import { flamePreview } from './flame_view.js';
import { baseName, bytes, counted, duration, percent, whole } from './format.js';
import { hottestFunctions } from './functions_view.js';
import { operationsPanel, slowLoadsPreview } from './memory_view.js';
import { table } from './table.js';
import {
  commandLine,
  countTile,
  facts,
  leftOut,
  nameText,
  panel,
  tiles,
  weightUnit,
} from './widgets.js';

const SEVERITY_WORDS = {
  stop: 'Cannot decode',
  loss: 'Trace lost',
  skew: 'May mislead',
  note: 'Note',
};
const PROTOCOL_WORDS = { etm3: 'ETMv3', etm4: 'ETMv4' };
const FORMAT_WORDS = {
  raw: 'a bare buffer',
  snapshot: 'a debugger snapshot',
  'perf-pipe': "perf's pipe format",
};

// The recorded program, or else the file.
export function subject() {
  const {
    count,
    rows: [first],
  } = data.captures;
  if (count !== 1) return count ? counted(count, 'capture') : 'Trace';
  const [, program] = (first.command || '').split(/ -- (.*)/);
  return program ? program.replace(/^[^\s']*\//, '') : baseName(first.path || 'Trace');
}

function protocols() {
  return [...new Set([...data.protocols, ...traceSources().map((source) => source.protocol)])]
    .filter(Boolean)
    .map((name) => PROTOCOL_WORDS[name] || name.toUpperCase())
    .join(', ');
}

function traceSources() {
  return data.sources.rows.filter((source) => source.protocol !== 'framing');
}

// The clocks of different captures have nothing in common.
function timeSpan() {
  const timed = traceSources().filter((source) => source.first_time && source.last_time);
  if (!timed.length || data.captures.count !== 1 || data.sources.count > data.sources.rows.length)
    return 0;
  return (
    Math.max(...timed.map((source) => source.last_time)) -
    Math.min(...timed.map((source) => source.first_time))
  );
}

function traceBytes() {
  return data.account.bytes - data.account.padding;
}

function weightTile() {
  const { total } = data.functions;
  const unit = weightUnit();
  return unit === 'ns'
    ? ['Time in threads', duration(total, 'ns')]
    : countTile(unit[0].toUpperCase() + unit.slice(1), total);
}

// All bytes may decode and trace still be lost: in the trace unit, or for lack of a binary.
function decodedTile() {
  const hasLosses = data.findings.rows.some(
    ({ severity }) => severity === 'loss' || severity === 'stop',
  );
  return [
    'Bytes decoded',
    `${Math.floor((1000 * data.account.decoded) / traceBytes()) / 10}%`,
    [`of ${bytes(traceBytes())}`, hasLosses && el('strong', { class: 'bad' }, ', with losses')],
  ];
}

function headlines() {
  const { functions, spe, pcSamples } = data;
  return tiles(
    functions && weightTile(),
    functions && countTile('Functions', functions.count),
    spe && countTile('Samples', spe.count),
    spe &&
      countTile(
        'Sampled loads',
        sum(
          rowsOf(spe.summary).filter((row) => row.op === 'load'),
          'samples',
        ),
      ),
    spe && [
      'Shared cache lines',
      `${rowsOf(spe.sharing).length}${spe.sharing && spe.sharing.hasMore ? '+' : ''}`,
    ],
    pcSamples && [
      'PC samples',
      `${whole(sum(rowsOf(pcSamples), 'samples'))}${pcSamples.hasMore ? '+' : ''}`,
    ],
    data.interrupts && countTile('Exceptions', sum(rowsOf(data.interrupts), 'count')),
    data.console && countTile('Console lines', data.console.count),
    timeSpan() > 0 && [
      'Duration',
      duration(timeSpan(), 'ns'),
      data.narrowing && 'of the whole capture',
    ],
    traceBytes() > 0 && decodedTile(),
  );
}

function infoCommand() {
  return commandLine(`armtrace info ${data.arguments}`);
}

function findingRow(finding) {
  const details = [
    finding.code,
    finding.source,
    finding.count > 1 && counted(finding.count, 'time'),
  ];
  return el(
    'div',
    { class: 'finding' },
    el('span', { class: `badge ${finding.severity}` }, SEVERITY_WORDS[finding.severity]),
    el(
      'div',
      {},
      el('p', {}, finding.text),
      el(
        'p',
        { class: 'muted' },
        finding.advice,
        ' ',
        el('code', {}, `[${details.filter(Boolean).join(', ')}]`),
      ),
    ),
  );
}

// Only the first few are open, so that they never bury the rest of the view.
function findingsPanel() {
  const { count, rows } = data.findings;
  if (!count)
    return panel({
      title: 'Findings',
      about: 'None: the decoder found nothing wrong with this capture.',
    });
  return panel(
    {
      title: 'Findings',
      about: 'What is wrong with the capture, worst first, and what to do about it.',
    },
    rows.slice(0, 3).map(findingRow),
    rows.length > 3 &&
      el(
        'details',
        {},
        el('summary', {}, `${rows.length - 3} more`),
        rows.slice(3).map(findingRow),
      ),
    count > rows.length &&
      leftOut(`${whole(count - rows.length)} further findings did not fit in the page.`),
  );
}

function recordingPanel() {
  const { count, rows } = data.captures;
  if (!count) return null;
  const [first] = rows;
  const scope = [
    first.exclude_kernel && 'the kernel is left out',
    first.exclude_user && 'user code is left out',
    first.per_thread && 'a buffer for each thread',
    first.snapshot_mode && 'only the last moments',
  ];
  const format = FORMAT_WORDS[first.format] || first.format;
  const about = facts(
    [
      ['Capture', count === 1 && el('code', {}, first.path)],
      ['Command', count === 1 && first.command && el('code', {}, first.command)],
      [
        'Trace',
        count === 1
          ? `${protocols() || (first.trace === 'spe' ? 'SPE' : 'CoreSight')}, in ${format}`
          : protocols(),
      ],
      [
        'Sampling',
        count === 1 &&
          first.trace === 'spe' &&
          first.period &&
          `one in ${counted(first.period, 'operation')}`,
      ],
      [
        'Machine',
        count === 1 &&
          [first.arch, first.kernel && `Linux ${first.kernel}`].filter(Boolean).join(', '),
      ],
      ['Scope', count === 1 && scope.filter(Boolean).join('; ')],
    ],
    'padded',
  );
  return panel(
    { title: 'What was recorded' },
    about,
    count > 1 &&
      table(
        rows,
        [
          { key: 'name', title: 'Capture', kind: 'name' },
          { key: 'command', title: 'Command', kind: 'name' },
        ],
        { shown: 5 },
      ),
    count > rows.length && leftOut(`These are the first of ${counted(count, 'capture')}.`),
  );
}

function accountPanel() {
  const title = 'How much decoded';
  const { account, binaries } = data;
  if (!traceBytes())
    return panel({
      title,
      about:
        "The rows came without the decoder's account of their bytes, which its option --account adds.",
    });
  const part = (label, n) => [
    label,
    n > 0 && `${counted(n, 'byte')} (${percent((100 * n) / traceBytes())})`,
  ];
  const used = binaries.rows.filter(
    (binary) => binary.rows || !['found', 'carried'].includes(binary.state),
  );
  const state = (word) =>
    ['found', 'carried'].includes(word) ? word : el('span', { class: 'badge loss' }, word);
  return panel(
    { title },
    facts(
      [
        part('Decoded', account.decoded),
        part('Before the first sync', account.unsynced),
        part('Lost after errors', account.skipped),
        part('Of no known unit', account.unclaimed),
      ],
      'padded',
    ),
    used.length > 0 &&
      table(
        used,
        [
          { key: 'dso', title: 'Binary', kind: 'name', draw: (path) => nameText(baseName(path)) },
          { key: 'state', title: 'File', kind: 'text', draw: state },
          { key: 'rows', title: data.spe ? 'Samples' : 'Ranges', kind: 'count' },
        ],
        { shown: 6 },
      ),
    binaries.count > binaries.rows.length &&
      leftOut(`These are among the first of ${whole(binaries.count)} binaries.`),
    infoCommand(),
  );
}

// What the page holds matters to whoever passes it on.
export function contentsNotice() {
  const codes = [data.tracedCode, data.sampledCode].filter((code) => code && code.listings.length);
  if (data.withoutSource || !codes.length)
    return 'This page holds names and counts, but no source text and no disassembly.';
  const held = codes.some((code) => code.hasSourceText)
    ? 'source text and disassembly'
    : 'disassembly';
  return [
    'This page holds ',
    el('strong', {}, held),
    ' of the traced programs. ',
    el('code', {}, '--no-source'),
    ' leaves that out.',
  ];
}

export function overviewView() {
  const isGrave = data.findings.rows.some((finding) => finding.severity !== 'note');
  const answers = [
    hottestFunctions(),
    interruptsPanel(),
    data.flame && flamePreview(),
    data.spe && slowLoadsPreview(),
  ].filter(Boolean);
  const account = [recordingPanel(), accountPanel()];
  return [
    el(
      'div',
      { class: 'title-row' },
      el('h1', {}, subject()),
      el('p', { class: 'muted' }, contentsNotice()),
    ),
    headlines(),
    isGrave && findingsPanel(),
    answers.length
      ? el(
          'div',
          { class: 'columns wide-left' },
          el('div', { class: 'stack' }, answers),
          el('div', { class: 'stack' }, account, !data.findings.count && findingsPanel()),
        )
      : [data.events && eventsPanel({}), el('div', { class: 'columns' }, account)],
    !isGrave && (data.findings.count > 0 || !answers.length) && findingsPanel(),
    data.spe && operationsPanel(),
  ];
}
