// The timeline of threads and calls, beside the list of the slowest.
import { binaryColours } from './colours.js';
import { allIds, data, nameOf, slowestCalls } from './data.js';
import { el, setChildren } from './dom.js';
import { clockUnit, counted, duration, whole } from './format.js';
import { linkTo } from './route.js';
import { barKey, spanAround, timelineParts } from './timeline.js';
import { callTimelines, placeOfCall } from './tracks.js';
import {
  command,
  key,
  leftOut,
  legend,
  nameText,
  panel,
  searchBox,
  searchTest,
} from './widgets.js';

const SLOW_LIST_MAX = 50;
const ECHO_SHARE = 0.9;

export function timelineHint() {
  return [
    'Drag to pan. Zoom with ',
    key('Ctrl'),
    ' and the wheel, or ',
    key('W'),
    ' ',
    key('S'),
    '. Arrows choose.',
  ];
}

// The link that jumps to a call of slowestCalls().
export function callRoute(call, more = {}) {
  const { index } = placeOfCall(call);
  return linkTo('timeline', {
    of: index || null,
    ...spanAround(call.begin, call.duration),
    bar: barKey(call.track, call.depth, call.begin),
    ...more,
  });
}

// A call that took as long as all others of its function is no news, however long that is.
function standsOut(a, b) {
  const excess = (slow) => (slow.count > 2 ? slow.calls[0].duration - slow.mean : 0);
  return excess(b) - excess(a) || b.calls[0].duration - a.calls[0].duration;
}

// One slow call makes all its callers slow too. Of such a chain, only the innermost is listed.
function withoutEchoes(slowest) {
  const explains = ([inner], [outer]) =>
    inner.track === outer.track &&
    inner.depth > outer.depth &&
    inner.begin >= outer.begin &&
    inner.begin < outer.begin + outer.duration &&
    inner.duration > ECHO_SHARE * outer.duration;
  const first = slowest.slice(0, 10 * SLOW_LIST_MAX);
  return first.filter((slow) => !first.some((other) => explains(other.calls, slow.calls)));
}

function slowItem(slow, params, find) {
  const [call] = slow.calls;
  const isChosen = params.bar === barKey(call.track, call.depth, call.begin);
  return el(
    'li',
    {},
    el(
      'a',
      {
        id: `slow-${slow.id}`,
        href: callRoute(call, { find }),
        'aria-current': isChosen && 'true',
      },
      nameText(nameOf(slow.id)),
      el(
        'span',
        { class: 'numbers' },
        el('strong', {}, duration(call.duration, placeOfCall(call).timeline.clock)),
        el(
          'span',
          { class: 'muted' },
          slow.count > 1 ? `slowest of ${whole(slow.count)}` : 'the only call',
        ),
      ),
    ),
  );
}

export function timelineView(params) {
  const parts = timelineParts(callTimelines(), params);
  const { clock, tracks } = parts.timeline;
  const { count, threshold } = data.calls;
  const list = el('ul', { class: 'slow-list', id: 'slow-list' });
  const box = searchBox('Find a function', search);
  const shown = data.calls.tracks.reduce((total, track) => total + track.calls.length / 4, 0);

  function search() {
    const test = searchTest();
    const isMatch = allIds().map((id) => test(nameOf(id)));
    const slowest = [...slowestCalls().values()].filter((slow) => isMatch[slow.id]).sort(standsOut);
    setChildren(
      list,
      (test('') ? withoutEchoes(slowest) : slowest)
        .slice(0, SLOW_LIST_MAX)
        .map((slow) => slowItem(slow, params, box.value)),
      !slowest.length && el('li', { class: 'left-out' }, 'No call in the timeline matches.'),
    );
    parts.highlight(test('') ? null : (id) => isMatch[id]);
  }

  search();
  const about =
    clock === 'insns'
      ? 'The trace has no times, so each thread counts its own instructions.'
      : `Calls over ${clock === 'ns' ? 'time' : clockUnit(clock)}, each under its caller.`;
  const hasFibers = tracks.some((track) => track.parked.length);
  return el(
    'div',
    { class: 'with-list' },
    panel(
      {
        title: 'Timeline',
        about: `${about}${hasFibers ? ' A fiber is pale while it is parked.' : ''}`,
        controls: parts.controls,
      },
      legend(binaryColours(), timelineHint()),
      parts.body,
      threshold > 0 &&
        leftOut(
          `The page holds ${whole(shown)} of ${counted(count, 'call')}: `,
          `all that took ${duration(threshold, clock)} or more, and the slowest of many functions.`,
        ),
      command('calls', threshold > 0 && `--min-duration ${threshold}`),
    ),
    el(
      'aside',
      {},
      panel(
        { title: 'Slowest calls', about: "Those furthest over their function's mean come first." },
        el('div', { class: 'padded' }, box),
        list,
      ),
    ),
  );
}
