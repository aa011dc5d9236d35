// Draws a tree of frames, with its root at the top. Only frames that are wide enough get an element.
import { functionColour } from './colours.js';
import { fileOf, nameOf, records, sum } from './data.js';
import { el, setChildren } from './dom.js';
import { baseName, fitName, percent, whole } from './format.js';
import { hideTooltip, showTooltip } from './tooltip.js';
import { weightUnit } from './widgets.js';

const FRAME_HEIGHT = 20;
const NARROWEST_FRAME = 1.5;
const NARROWEST_LABEL = 30;
const FRAME_LETTER = 6; // pixels, at the least

// The frames, each after its parent. `left` is the weight before a frame. The widest child comes first.
export function flameFrames(tree) {
  const root = {
    number: 0,
    id: null,
    self: 0,
    total: tree.total,
    depth: 0,
    left: 0,
    next: 0,
    children: [],
  };
  const frames = [root, ...records(tree.frames, ['parent', 'id', 'self', 'total'])];
  frames.forEach((frame, number) => {
    if (!number) return;
    const parent = frames[frame.parent];
    Object.assign(frame, {
      number,
      parent,
      depth: parent.depth + 1,
      left: parent.next,
      next: parent.next,
      children: [],
    });
    parent.next += frame.total;
    parent.children.push(frame);
  });
  return frames;
}

export function frameName(frame) {
  return frame.parent ? nameOf(frame.id) : 'all';
}

export function describeFrame(at, frame, frames, isInverted) {
  const amount = (n) => `${whole(n)} ${weightUnit()}, ${percent((100 * n) / frames[0].total)}`;
  showTooltip(at, frameName(frame), [
    ['Binary', frame.parent && baseName(fileOf(frame.id))],
    [isInverted ? 'On this path' : 'Total', amount(frame.total)],
    ['Own', !isInverted && frame.self && amount(frame.self)],
  ]);
}

function placeOfFrame(left, wide, depth) {
  return `left: ${left}px; width: ${wide}px; top: ${depth * FRAME_HEIGHT}px`;
}

// `view` has: zoom, the frame that fills the width; current; matches, a test of a frame; and deepest.
export function drawFlame(box, width, view) {
  const { zoom } = view;
  const scale = width / zoom.total;
  const nodes = [];
  let rows = 0;

  function add(frame, left, wide, state) {
    const isUnmatched = view.matches && frame.parent && !view.matches(frame);
    const isCurrent = frame === view.current && frame.parent;
    const colour = frame.parent ? functionColour(frame.id) : '#c3cad3';
    rows = Math.max(rows, frame.depth + 1);
    nodes.push(
      el(
        'div',
        {
          class: `frame ${state} ${isUnmatched ? 'unmatched' : ''} ${isCurrent ? 'current' : ''}`,
          'data-frame': frame.number,
          style: `${placeOfFrame(left, wide, frame.depth)}; background: ${colour}`,
        },
        wide >= NARROWEST_LABEL && fitName(frameName(frame), Math.floor(wide / FRAME_LETTER)),
      ),
    );
  }

  // Frames that are too narrow to draw must not look like their parent's own weight.
  function addCrowd(parent, drawn) {
    const wide = (parent.total - parent.self - drawn) * scale;
    if (wide < 2 * NARROWEST_FRAME) return;
    const left = (parent.left - zoom.left + drawn) * scale;
    rows = Math.max(rows, parent.depth + 2);
    nodes.push(
      el('div', {
        class: 'crowd',
        title: 'Frames that are too narrow to draw',
        style: placeOfFrame(left, wide, parent.depth + 1),
      }),
    );
  }

  for (let above = zoom.parent; above; above = above.parent) add(above, 0, width, 'above');
  for (const waiting = [zoom]; waiting.length;) {
    const frame = waiting.pop();
    const isWide = (child) => child.total * scale >= NARROWEST_FRAME;
    const drawn = frame.children.filter(isWide);
    add(frame, (frame.left - zoom.left) * scale, frame.total * scale, '');
    if (frame.depth === view.deepest) continue;
    addCrowd(frame, sum(drawn, 'total'));
    waiting.push(...drawn);
  }
  box.style.height = `${rows * FRAME_HEIGHT}px`;
  setChildren(box, nodes);
}

export function flameBox(frames, isInverted, choose, properties = {}) {
  const frameAt = (event) => frames[event.target.dataset.frame];
  return el('div', {
    class: 'flame',
    onclick: (event) => frameAt(event) && choose(frameAt(event)),
    onmousemove: (event) =>
      frameAt(event) ? describeFrame(event, frameAt(event), frames, isInverted) : hideTooltip(),
    onmouseleave: hideTooltip,
    ...properties,
  });
}
