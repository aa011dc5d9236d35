// Turns the JSON's calls and events into timelines, which timeline_canvas.js can draw.
//
// A timeline is { title, clock, origin, from, to, tracks }. A track is { title, rows, parked }, with
// a row of bars for each depth, in the order of time. A bar is { id, begin, end, count }.
import { data, groupBy, largest, nameOf, once, records } from './data.js';
import { clockUnit } from './format.js';

const LANE_ORDER = ['exception', 'samples', 'console', 'watch'];

function threadTitle({ comm, tid, cpu, fiber }) {
  const place = cpu === null ? 'trace' : `CPU ${cpu}`;
  const thread = [nameOf(comm), tid === null ? place : tid].filter((part) => part !== '').join(' ');
  return fiber ? `${thread}, fiber ${fiber}` : thread;
}

function callTrack(track) {
  const rows = [];
  const { calls } = track;
  for (let at = 0, end = 0; at < calls.length; at += 4) {
    const depth = calls[at + 1];
    end += calls[at + 2];
    while (rows.length <= depth) rows.push([]);
    rows[depth].push({ id: calls[at], begin: end - calls[at + 3], end, count: 1 });
  }
  const parked = records(track.parked, ['begin', 'duration']).map(({ begin, duration }) => ({
    begin,
    end: begin + duration,
  }));
  return { number: track.number, title: threadTitle(track), rows, parked };
}

export const callTimelines = once(() => {
  const tracks = groupBy(data.calls.tracks, (track) => track.timeline);
  return data.calls.timelines.map((timeline) => ({
    ...timeline,
    title: timeline.capture,
    tracks: tracks.get(timeline.number).map(callTrack),
  }));
});

// The timeline and the track that a call of slowestCalls() is on. Empty if the page lacks them.
export function placeOfCall(call) {
  const track = data.calls.tracks.find(({ number }) => number === call.track);
  const index = track
    ? data.calls.timelines.findIndex(({ number }) => number === track.timeline)
    : -1;
  return index < 0
    ? {}
    : { index, timeline: data.calls.timelines[index], thread: threadTitle(track) };
}

// The label of a watched access ends in its value, if the comparator sent that.
function withValues(track) {
  const [bars] = track.rows;
  for (const bar of bars) bar.value = Number(nameOf(bar.id).split(' ')[1]);
  const known = bars.map((bar) => bar.value).filter((value) => !Number.isNaN(value));
  if (!known.length) return track;
  const values = { least: known.reduce((a, b) => Math.min(a, b)), most: largest(known) };
  return {
    ...track,
    values,
    title: `${track.title}: values from ${values.least} to ${values.most}`,
  };
}

function laneTrack(lane, number, origin) {
  let begin = Number(BigInt(lane.origin) - origin);
  const bars = records(lane.bars, ['id', 'count', 'step', 'duration']).map(
    ({ id, count, step, duration }) => {
      begin += step;
      return { id, count, begin, end: begin + duration };
    },
  );
  const track = { number, title: lane.name, kind: lane.kind, rows: [bars], parked: [] };
  return lane.kind === 'watch' ? withValues(track) : track;
}

export const eventTimelines = once(() =>
  [...groupBy(data.events.lanes, (lane) => `${lane.clock} ${lane.capture}`).values()].map(
    (lanes) => {
      const origin = lanes.map((lane) => BigInt(lane.origin)).reduce((a, b) => (a < b ? a : b));
      const rank = (lane) => LANE_ORDER.indexOf(lane.kind);
      const tracks = lanes
        .sort((a, b) => rank(a) - rank(b) || a.name.localeCompare(b.name, 'en', { numeric: true }))
        .map((lane, number) => laneTrack(lane, number, origin));
      const { capture, clock } = lanes[0];
      return {
        title: [capture, `in ${clockUnit(clock)}`].filter(Boolean).join(', '),
        clock,
        origin: String(origin),
        from: 0,
        to: largest(tracks.flatMap((track) => track.rows[0].map((bar) => bar.end))),
        tracks,
      };
    },
  ),
);

// The place of the first bar that ends at or after this time.
export function firstBarFrom(bars, time, low = 0) {
  for (let high = bars.length; low < high;) {
    const middle = (low + high) >> 1;
    if (bars[middle].end < time) low = middle + 1;
    else high = middle;
  }
  return low;
}
