// The views of firmware: its console, and its interrupts and other events over time.
import { data, records } from './data.js';
import { clockUnit, counted, duration, moment, whole } from './format.js';
import { recipePanel, table } from './table.js';
import { timelineParts } from './timeline.js';
import { timelineHint } from './timeline_view.js';
import { eventTimelines } from './tracks.js';
import { command, leftOut, legend, panel, searchBox, searchTest } from './widgets.js';

export function consoleView() {
  const { count, cutAfter } = data.console;
  const lines = data.console.lines
    .flatMap((line) => records(line, ['time', 'ticks', 'capture', 'channel', 'text']))
    .map((line, i, all) => ({
      ...line,
      number: i < cutAfter ? i + 1 : count - all.length + i + 1,
      time: line.time === null ? line.ticks : moment(line.time, 0, 'ns'),
    }));
  const rows = table(
    lines,
    [
      { key: 'number', title: 'Line', kind: 'count' },
      { key: 'time', title: 'Time', kind: 'code' },
      { key: 'capture', title: 'Capture', kind: 'text' },
      { key: 'channel', title: 'Channel', kind: 'text' },
      { key: 'text', title: 'Text', kind: 'line' },
    ],
    { shown: 1000 },
  );
  const search = () => {
    const matches = searchTest();
    rows.setRows(lines.filter((line) => matches(line.text) || matches(line.channel)));
  };
  search();
  return panel(
    {
      title: 'Console',
      about: 'The text that was written to ITM or STM.',
      controls: searchBox('Find text', search),
    },
    rows,
    count > lines.length &&
      leftOut(
        'The page holds the first and the last lines. ',
        `${counted(count - lines.length, 'line')} after line ${whole(cutAfter)} did not fit.`,
      ),
    command('console --times'),
  );
}

// False if the trace has no exceptions.
export function interruptsPanel(isBrief = true) {
  const time = (key, title, about) => ({ key, title, about, kind: 'count' });
  return recipePanel(
    data.interrupts,
    [
      { key: 'name', title: 'Exception', kind: 'line' },
      { key: 'number', title: 'Number', kind: 'count' },
      { key: 'id', title: 'Trace ID', kind: 'count' },
      { key: 'count', title: 'Count', kind: 'count' },
      time('own', 'Own', 'Without the exceptions that interrupted it'),
      !isBrief && time('total', 'Total'),
      time('longest', 'Longest'),
      !isBrief && {
        key: 'nesting',
        title: 'Nesting',
        kind: 'count',
        about: 'How many others were active, at most',
      },
      { key: 'clock', title: 'Unit', kind: 'text' },
    ],
    {
      title: 'Interrupts',
      about: 'How often each exception came, and how long its handler took.',
      id: 'interrupts',
      shown: isBrief ? 8 : 0,
    },
  );
}

export function eventsPanel(params) {
  if (!data.events)
    return panel({
      title: 'Events over time',
      about: 'The trace has no timestamps, so there is no timeline. For ITM, set TSENA in ITM_TCR.',
    });
  const parts = timelineParts(eventTimelines(), params);
  const { clock } = parts.timeline;
  const { resolution, leftOut: lost } = data.events;
  const unit = clock === 'ns' ? '' : `, in ${clockUnit(clock)}`;
  const about = `Exceptions, PC samples, messages and watched values${unit}.`;
  return panel(
    {
      title: 'Events over time',
      about: `${about}${clock === 'ticks' ? ' With --clock, ticks become seconds.' : ''}`,
      controls: parts.controls,
    },
    legend([], timelineHint()),
    parts.body,
    resolution > 0 &&
      leftOut(
        `Events within ${duration(resolution, clock)} of each other may be joined into one bar.`,
      ),
    lost > 0 && leftOut(`${counted(lost, 'event')} on further tracks did not fit in the page.`),
    command('timeline'),
  );
}

export function eventsView(params) {
  return [eventsPanel(params), interruptsPanel(false)];
}
