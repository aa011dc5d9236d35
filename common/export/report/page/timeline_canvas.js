// Paints a timeline. `view` has the timeline, the span in sight (from, to), and what is chosen.
import { functionColour, seriesColour, themeColour } from './colours.js';
import { nameOf } from './data.js';
import { fitName, roundStep, tick } from './format.js';
import { firstBarFrom } from './tracks.js';

export const RULER_HEIGHT = 24;
export const TITLE_HEIGHT = 22;
const ROW_HEIGHT = 18;
const FOLDED_HEIGHT = 18; // of all the rows of a folded track
const PLOT_HEIGHT = 96; // of a watched value
const TRACK_GAP = 6;
const LETTER_WIDTH = 6.7;
const DARK_INK = '#15181d';

// Gives each track its `top` and `rowHeight`, and returns the height of them all.
export function layOutTracks(tracks) {
  let top = RULER_HEIGHT;
  for (const track of tracks) {
    track.top = top;
    track.rowHeight = track.isFolded
      ? Math.min(3, FOLDED_HEIGHT / track.rows.length)
      : track.values
        ? PLOT_HEIGHT
        : ROW_HEIGHT;
    track.bottom = top + TITLE_HEIGHT + track.rows.length * track.rowHeight;
    top = track.bottom + TRACK_GAP;
  }
  return Math.ceil(top);
}

function beginPainting(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = canvas.getContext('2d');
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = 'middle';
  return { pen, width, height };
}

// Calls `paint` for the bars in sight, but for no more than one in each pixel.
function eachBarInSight(bars, span, width, paint) {
  const scale = width / (span.to - span.from);
  for (let at = firstBarFrom(bars, span.from); at < bars.length && bars[at].begin <= span.to;) {
    const bar = bars[at];
    const left = Math.max(0, (bar.begin - span.from) * scale);
    const wide = Math.min(width, (bar.end - span.from) * scale) - left;
    paint(bar, left, wide);
    at = wide >= 1 ? at + 1 : firstBarFrom(bars, span.from + Math.floor(left + 1) / scale, at + 1);
  }
}

function colourOfBar(view, track, bar) {
  if (track.kind && track.kind !== 'samples')
    return seriesColour([0, 4, 1, 5, 2][track.number % 5]);
  if (!view.colours.has(bar.id)) view.colours.set(bar.id, functionColour(bar.id));
  return view.colours.get(bar.id);
}

function paintLabel(pen, text, left, wide, middle) {
  const letters = Math.floor((wide - 6) / LETTER_WIDTH);
  if (letters >= 3) pen.fillText(fitName(text, letters), left + 4, middle);
}

function paintRow({ pen, width }, view, track, bars, top) {
  const tall = track.isFolded ? track.rowHeight : track.rowHeight - 1;
  const [faint, muted, ink] = [view.theme.line, view.theme.muted, view.theme.ink];
  let last = null;
  // An instant has no width for its label, which takes the room up to the next one.
  const labelLast = (until) => {
    pen.fillStyle = ink;
    if (last && !track.isFolded)
      paintLabel(
        pen,
        nameOf(last.bar.id),
        last.left + 2,
        until - last.left - 2,
        top + tall / 2 + 1,
      );
  };
  eachBarInSight(bars, view, width, (bar, left, wide) => {
    const isDimmed = view.matches && !view.matches(bar.id);
    labelLast(left);
    last = track.kind && track.kind !== 'exception' && wide < 3 ? { bar, left } : null;
    pen.fillStyle = isDimmed ? faint : colourOfBar(view, track, bar);
    pen.fillRect(
      Math.floor(left),
      top,
      Math.max(Math.round(wide > 3 ? wide - 1 : wide), track.kind ? 2 : 1),
      tall,
    );
    pen.fillStyle = isDimmed ? muted : DARK_INK;
    if (!track.isFolded) paintLabel(pen, nameOf(bar.id), left, wide, top + tall / 2 + 1);
  });
  labelLast(width);
}

// A watched value keeps its level until the next access.
function paintValues({ pen, width }, view, { values, rows: [bars] }, top) {
  const level = (bar) =>
    top +
    PLOT_HEIGHT -
    8 -
    ((PLOT_HEIGHT - 16) * (bar.value - values.least)) / (values.most - values.least || 1);
  const before = bars[firstBarFrom(bars, view.from) - 1];
  const dots = [];
  let y = before && level(before);
  pen.beginPath();
  pen.lineTo(0, y);
  eachBarInSight(bars, view, width, (bar, left) => {
    pen.lineTo(left, y);
    y = level(bar);
    pen.lineTo(left, y);
    dots.push([left, y]);
  });
  pen.lineTo(width, y);
  pen.lineWidth = 1.5;
  pen.strokeStyle = pen.fillStyle = view.theme.good;
  pen.stroke();
  if (dots.length < width / 8) dots.forEach(([x, at]) => pen.fillRect(x - 2, at - 2, 4, 4));
}

function paintTrack(sheet, view, track, scroll) {
  const { pen, width, height } = sheet;
  const top = track.top - scroll + TITLE_HEIGHT;
  pen.font = `11px ${view.theme.codeFont}`;
  track.rows.forEach((bars, depth) => {
    const y = top + depth * track.rowHeight;
    if (y + track.rowHeight < 0 || y > height) return;
    if (track.values && !track.isFolded) paintValues(sheet, view, track, y);
    else paintRow(sheet, view, track, bars, y);
  });
  pen.fillStyle = view.theme.panel;
  pen.globalAlpha = 0.72;
  eachBarInSight(track.parked, view, width, (bar, left, wide) =>
    pen.fillRect(left, top, wide, track.bottom - scroll - top),
  );
  pen.globalAlpha = 1;

  // The title stays in sight for as long as its track does.
  const y = Math.min(
    Math.max(top - TITLE_HEIGHT, RULER_HEIGHT),
    track.bottom - scroll - TITLE_HEIGHT,
  );
  pen.fillStyle = view.theme.sunk;
  pen.fillRect(0, y, width, TITLE_HEIGHT - 3);
  pen.fillStyle = view.theme.ink;
  pen.font = `600 12px ${view.theme.textFont}`;
  pen.fillText(`${track.isFolded ? '▸' : '▾'} ${track.title}`, 8, y + TITLE_HEIGHT / 2 - 1);
}

function paintChosen({ pen, width }, view, scroll) {
  const { track, depth, bar } = view.chosen;
  const top = track.top - scroll + TITLE_HEIGHT + depth * track.rowHeight;
  // A light and a dark line, of which one shows on any colour.
  eachBarInSight([bar], view, width, (_, left, wide) => {
    for (const [colour, lineWidth] of [
      ['#fff', 5],
      [DARK_INK, 2],
    ]) {
      Object.assign(pen, { strokeStyle: colour, lineWidth });
      pen.strokeRect(left, top, Math.max(wide, 2), track.rowHeight - 1);
    }
  });
}

function eachTick(view, width, paint) {
  const step = roundStep(((view.to - view.from) / width) * 110);
  for (let time = Math.ceil(view.from / step) * step; time <= view.to; time += step) {
    paint(
      Math.round(((time - view.from) / (view.to - view.from)) * width),
      tick(time, view.timeline.clock, step),
    );
  }
}

export function paintTracks(canvas, view, scroll) {
  const sheet = beginPainting(canvas);
  const { pen, width, height } = sheet;
  pen.fillStyle = view.theme.line;
  eachTick(view, width, (x) => pen.fillRect(x, 0, 1, height));
  for (const track of view.timeline.tracks) {
    if (track.bottom > scroll && track.top < scroll + height)
      paintTrack(sheet, view, track, scroll);
  }
  if (view.chosen) paintChosen(sheet, view, scroll);
  pen.fillStyle = view.theme.panel;
  pen.fillRect(0, 0, width, RULER_HEIGHT);
  pen.font = `11.5px ${view.theme.textFont}`;
  pen.fillStyle = view.theme.muted;
  eachTick(view, width, (x, label) => {
    pen.fillRect(x, RULER_HEIGHT - 7, 1, 7);
    pen.fillText(label, x + 4, RULER_HEIGHT / 2);
  });
}

// For each pixel of the whole span, how many rows have a bar there that is running.
function activity(view, width) {
  const changes = new Float64Array(width + 2);
  const add = (bars, amount) =>
    eachBarInSight(bars, view.whole, width, (bar, left, wide) => {
      changes[Math.floor(left)] += amount;
      changes[Math.floor(left) + Math.max(1, Math.floor(left + wide) - Math.floor(left))] -= amount;
    });
  for (const track of view.timeline.tracks) track.rows.forEach((bars) => add(bars, 1));
  let level = 0;
  return changes.map((change) => (level += change));
}

// The whole span, with the part in sight marked.
export function paintMinimap(canvas, view) {
  const { pen, width, height } = beginPainting(canvas);
  const place = (time) => ((time - view.whole.from) / (view.whole.to - view.whole.from)) * width;
  if (!view.activity || view.activity.length !== width + 2) view.activity = activity(view, width);
  const most = Math.max(1, ...view.activity);
  pen.fillStyle = view.theme.chosen;
  pen.fillRect(place(view.from), 0, place(view.to) - place(view.from), height);
  pen.fillStyle = view.theme.muted;
  pen.globalAlpha = 0.45;
  view.activity.forEach((level, x) => pen.fillRect(x, height, 1, (-(height - 5) * level) / most));
  pen.globalAlpha = 1;
  pen.fillStyle = view.theme.link;
  for (const time of [view.from, view.to])
    pen.fillRect(Math.min(width - 2, Math.max(0, place(time) - 1)), 0, 2, height);
}

export function canvasTheme() {
  const theme = { textFont: themeColour('text-font'), codeFont: themeColour('code-font') };
  for (const name of ['panel', 'sunk', 'line', 'ink', 'muted', 'link', 'chosen', 'good'])
    theme[name] = themeColour(name);
  return theme;
}
