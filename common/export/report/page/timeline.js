// A timeline that pans and zooms, by pointer and by keyboard. Its span and its chosen bar are in the URL.
import { fileOf, nameOf } from './data.js';
import { el, onKeys, whenSized } from './dom.js';
import { baseName, counted, duration, moment } from './format.js';
import { go, linkWith, remember } from './route.js';
import { routeOfFunction, selectionBar, showSelection } from './selection.js';
import {
  RULER_HEIGHT,
  TITLE_HEIGHT,
  canvasTheme,
  layOutTracks,
  paintMinimap,
  paintTracks,
} from './timeline_canvas.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { firstBarFrom } from './tracks.js';

const SHORTEST_SPAN = 8;
const OPEN_TRACKS_MAX = 12; // with more, all start folded
const DRAG_PIXELS = 4; // a shorter move is a click
const URL_DELAY_MS = 150; // browsers limit how often the URL may change

// How the URL names a bar.
export function barKey(track, depth, begin) {
  return `${track}.${depth}.${begin}`;
}

function barOfKey(timeline, key = '') {
  const [number, depth, begin] = key.split('.').map(Number);
  const track = timeline.tracks.find((each) => each.number === number);
  const bars = (track && track.rows[depth]) || [];
  const bar = bars.filter((each) => each.begin === begin).pop();
  return bar && { track, depth, bar };
}

// What is at a point of the canvas: { track } on a title, { track, depth, bar } on a bar, or null.
function thingAt(view, canvas, event, scroll) {
  const y = event.offsetY + scroll;
  const track =
    event.offsetY > RULER_HEIGHT &&
    view.timeline.tracks.find((each) => y >= each.top && y < each.bottom);
  if (!track) return null;
  if (track.isFolded || y < Math.max(track.top, scroll + RULER_HEIGHT) + TITLE_HEIGHT)
    return { track };
  const depth = Math.floor((y - track.top - TITLE_HEIGHT) / track.rowHeight);
  const pixel = (view.to - view.from) / canvas.clientWidth;
  const time = view.from + event.offsetX * pixel;
  const bars = track.rows[depth];
  const within = (slack) =>
    [bars[firstBarFrom(bars, time - slack)]].find((bar) => bar && bar.begin <= time + slack);
  const bar = within(0) || within(3 * pixel);
  return bar ? { track, depth, bar } : null;
}

function barFacts({ clock, origin }, { track, bar }) {
  return [
    ['Binary', baseName(fileOf(bar.id))],
    ['Duration', bar.end > bar.begin && duration(bar.end - bar.begin, clock)],
    ['Joined', bar.count > 1 && counted(bar.count, 'event')],
    ['Began at', moment(origin, bar.begin, clock)],
    ['Track', track.title],
  ];
}

// Calls `move` while the pointer is held, and `click` if it is let go where it went down.
function onDrag(node, begin, click) {
  node.addEventListener('pointerdown', (down) => {
    if (down.button) return;
    const move = begin(down);
    let hasMoved = false;
    node.setPointerCapture(down.pointerId);
    node.onpointermove = (event) => {
      hasMoved =
        hasMoved ||
        Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > DRAG_PIXELS;
      if (hasMoved) move(event.clientX - down.clientX, event.clientY - down.clientY);
    };
    node.onlostpointercapture = () => {
      node.onpointermove = null;
    };
    node.onpointerup = (event) => hasMoved || click(event);
  });
}

class Timeline {
  constructor(timeline, params) {
    const whole = { from: timeline.from, to: Math.max(timeline.to, timeline.from + SHORTEST_SPAN) };
    this.view = {
      timeline,
      whole,
      ...whole,
      theme: canvasTheme(),
      colours: new Map(),
      chosen: barOfKey(timeline, params.bar),
    };
    for (const track of timeline.tracks) {
      if (track.isFolded === undefined)
        track.isFolded = !track.kind && timeline.tracks.length > OPEN_TRACKS_MAX;
    }
    if (Number(params.to) > Number(params.from))
      this.setSpan(Number(params.from), Number(params.to));
    this.minimap = el('canvas', { class: 'minimap', title: 'Drag to choose a span' });
    this.canvas = el('canvas', { id: 'bars' });
    this.spacer = el('div');
    this.box = el(
      'div',
      { class: 'tracks', id: 'tracks', tabindex: 0, role: 'application', 'aria-label': 'Timeline' },
      this.canvas,
      this.spacer,
    );
    this.bar = selectionBar();
    this.listenToPointer();
    this.listenToKeys();
    whenSized(this.minimap, () => {
      this.choose(this.view.chosen);
      this.layOut();
      if (this.view.chosen) this.reveal();
      this.paint();
    });
  }

  layOut() {
    const height = layOutTracks(this.view.timeline.tracks);
    const room = Math.max(320, innerHeight - 330);
    const shown = this.view.timeline.tracks[0].kind ? Math.min(height, room) : room;
    this.box.style.height = `${shown}px`;
    this.canvas.style.height = `${shown}px`;
    this.spacer.style.height = `${Math.max(0, height - shown)}px`;
  }

  paint() {
    paintTracks(this.canvas, this.view, this.box.scrollTop);
    paintMinimap(this.minimap, this.view);
  }

  setSpan(from, to) {
    const { whole } = this.view;
    const span = Math.min(whole.to - whole.from, Math.max(to - from, SHORTEST_SPAN));
    this.view.from = Math.max(whole.from, Math.min((from + to - span) / 2, whole.to - span));
    this.view.to = this.view.from + span;
  }

  show(from, to) {
    this.setSpan(from, to);
    hideTooltip();
    this.paint();
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (this.box.isConnected)
        remember({ from: Math.round(this.view.from), to: Math.round(this.view.to) });
    }, URL_DELAY_MS);
  }

  // `fixed` is the part of the width, from 0 to 1, that stays where it is.
  zoom(factor, fixed = 0.5) {
    const { from, to } = this.view;
    const span = Math.max((to - from) * factor, SHORTEST_SPAN);
    const left = from + (to - from - span) * fixed;
    this.show(left, left + span);
  }

  pan(widths, { from, to } = this.view) {
    this.show(from + (to - from) * widths, to + (to - from) * widths);
  }

  choose(chosen) {
    this.view.chosen = chosen;
    if (!chosen) {
      this.bar.replaceChildren();
      return;
    }
    const { track, bar } = chosen;
    const { clock, origin } = this.view.timeline;
    const length = bar.end > bar.begin ? `${duration(bar.end - bar.begin, clock)}, from` : 'at';
    track.isFolded = false;
    showSelection(
      this.bar,
      bar.id,
      `${length} ${moment(origin, bar.begin, clock)}`,
      track.kind && { by: 'samples' },
    );
  }

  chooseAndRemember(chosen) {
    this.choose(chosen);
    remember({ bar: chosen && barKey(chosen.track.number, chosen.depth, chosen.bar.begin) });
    this.layOut();
    this.paint();
  }

  // Scrolls to the chosen bar, if it is out of sight.
  reveal() {
    const { track, depth } = this.view.chosen;
    const y = track.top + TITLE_HEIGHT + depth * track.rowHeight - this.box.scrollTop;
    if (y < RULER_HEIGHT + TITLE_HEIGHT || y > this.box.clientHeight * 0.7)
      this.box.scrollTop += y - this.box.clientHeight * 0.3;
  }

  click(event) {
    const thing = thingAt(this.view, this.canvas, event, this.box.scrollTop);
    if (thing && !thing.bar) thing.track.isFolded = !thing.track.isFolded;
    this.chooseAndRemember(thing && thing.bar ? thing : null);
  }

  listenToPointer() {
    const { canvas, minimap, box, view } = this;
    const timeAt = (x) =>
      view.whole.from + (x / minimap.clientWidth) * (view.whole.to - view.whole.from);
    onDrag(
      canvas,
      () => {
        const start = { from: view.from, to: view.to, scroll: box.scrollTop };
        return (dx, dy) => {
          box.scrollTop = start.scroll - dy;
          this.pan(-dx / canvas.clientWidth, start);
        };
      },
      (event) => this.click(event),
    );
    onDrag(
      minimap,
      ({ offsetX: x }) =>
        (dx) =>
          this.show(timeAt(Math.min(x, x + dx)), timeAt(Math.max(x, x + dx))),
      ({ offsetX: x }) => this.pan((timeAt(x) - view.from) / (view.to - view.from) - 0.5),
    );
    canvas.addEventListener('dblclick', () => view.chosen && this.fitChosen());
    canvas.addEventListener(
      'wheel',
      (event) => {
        const across = event.shiftKey ? event.deltaX + event.deltaY : event.deltaX;
        if (event.ctrlKey || event.metaKey)
          this.zoom(
            Math.exp(Math.max(-0.5, Math.min(0.5, event.deltaY / 150))),
            event.offsetX / canvas.clientWidth,
          );
        else if (event.shiftKey || Math.abs(across) > Math.abs(event.deltaY))
          this.pan(across / canvas.clientWidth);
        else return;
        event.preventDefault();
      },
      { passive: false },
    );
    canvas.addEventListener('mousemove', (event) => {
      const thing = !event.buttons && thingAt(view, canvas, event, box.scrollTop);
      canvas.style.cursor = thing ? 'pointer' : '';
      if (thing && thing.bar)
        showTooltip(event, nameOf(thing.bar.id), barFacts(view.timeline, thing));
      else hideTooltip();
    });
    canvas.addEventListener('mouseleave', hideTooltip);
    box.addEventListener('scroll', () => this.paint());
  }

  fitChosen() {
    const { begin, end } = this.view.chosen.bar;
    go(linkWith(spanAround(begin, end - begin)));
  }

  // Chooses the bar that is `along` further in its row, or the nearest in the row `down` further.
  step(along, down) {
    const { timeline, chosen, from, to } = this.view;
    const rows = timeline.tracks.flatMap((track) =>
      track.rows.map((bars, depth) => ({ track, depth, bars })),
    );
    const row =
      rows[
        chosen ? rows.findIndex(({ bars }) => bars === chosen.track.rows[chosen.depth]) + down : 0
      ];
    if (!row) return;
    const nearest = Math.min(
      row.bars.length - 1,
      firstBarFrom(row.bars, Math.max(from, chosen ? chosen.bar.begin + 0.5 : from)),
    );
    const bar = row.bars[chosen && along ? row.bars.indexOf(chosen.bar) + along : nearest];
    if (!bar) return;
    this.chooseAndRemember({ track: row.track, depth: row.depth, bar });
    this.reveal();
    if (bar.end < from || bar.begin > to) this.pan((bar.begin - from) / (to - from) - 0.3);
  }

  listenToKeys() {
    const open = () => {
      const link =
        this.view.chosen &&
        routeOfFunction(this.view.chosen.bar.id, this.view.chosen.track.kind && { by: 'samples' });
      if (link) go(link);
    };
    this.box.addEventListener(
      'keydown',
      onKeys({
        w: () => this.zoom(0.6),
        '+': () => this.zoom(0.6),
        s: () => this.zoom(1 / 0.6),
        '-': () => this.zoom(1 / 0.6),
        a: () => this.pan(-0.2),
        d: () => this.pan(0.2),
        f: () => this.view.chosen && this.fitChosen(),
        ArrowLeft: () => this.step(-1, 0),
        ArrowRight: () => this.step(1, 0),
        ArrowUp: () => this.step(0, -1),
        ArrowDown: () => this.step(0, 1),
        Enter: open,
        Escape: () => this.zoom(Number.MAX_SAFE_INTEGER),
      }),
    );
  }
}

// The parameters that show a bar with a margin on each side.
export function spanAround(begin, length) {
  const margin = Math.ceil(Math.max(length * 0.15, SHORTEST_SPAN / 2));
  return { from: Math.max(0, begin - margin), to: begin + length + margin };
}

// Shows the one of `timelines` that the URL chooses. `highlight` takes a test of a bar's id, or null.
export function timelineParts(timelines, params) {
  const timeline = timelines[Number(params.of)] || timelines[0];
  const shown = new Timeline(timeline, params);
  const button = (id, label, title, action) =>
    el(
      'button',
      { type: 'button', class: 'button', id, title, 'aria-label': title, onclick: action },
      label,
    );
  const other = (event) =>
    go(linkWith({ of: event.target.selectedIndex, from: null, to: null, bar: null }));
  return {
    timeline,
    controls: [
      timelines.length > 1 &&
        el(
          'select',
          { id: 'of', 'aria-label': 'Timeline', onchange: other },
          timelines.map((each) =>
            el('option', { selected: each === timeline && 'selected' }, each.title || 'capture'),
          ),
        ),
      el(
        'div',
        { class: 'switch' },
        button('zoom-in', '+', 'Zoom in', () => shown.zoom(0.5)),
        button('zoom-out', '−', 'Zoom out', () => shown.zoom(2)),
        button('zoom-all', 'Show all', 'Show all', () => shown.zoom(Number.MAX_SAFE_INTEGER)),
      ),
    ],
    body: [shown.minimap, shown.box, shown.bar],
    highlight(matches) {
      shown.view.matches = matches;
      if (shown.box.clientWidth) shown.paint();
    },
  };
}
