// The flame graph's view: zoom, search, the inverted tree, and the keyboard.
import { binaryColours } from './colours.js';
import { allIds, data, nameOf, once } from './data.js';
import { el, onKeys, whenSized } from './dom.js';
import { describeFrame, drawFlame, flameBox, flameFrames } from './flame_graph.js';
import { percent, whole } from './format.js';
import { go, linkTo, linkWith } from './route.js';
import { routeOfFunction, selectionBar, showSelection } from './selection.js';
import { cornerOf, hideTooltip } from './tooltip.js';
import {
  choice,
  command,
  key,
  leftOut,
  legend,
  panel,
  searchBox,
  searchTest,
  weightOption,
  weightUnit,
} from './widgets.js';

const PREVIEW_ROWS = 14;
const framesFromRoots = once(() => flameFrames(data.flame));
const framesFromLeaves = once(() => flameFrames(data.inverted));

// A frame below a match is counted with it already.
function matchedWeight(frames, matches) {
  const isCovered = [false];
  let weight = 0;
  for (const frame of frames.slice(1)) {
    isCovered[frame.number] = isCovered[frame.parent.number] || matches(frame);
    if (isCovered[frame.number] && !isCovered[frame.parent.number]) weight += frame.total;
  }
  return weight;
}

function flameKeys(view, moveTo, zoomTo) {
  const sideways = (step) => () => {
    const siblings =
      view.current === view.zoom || !view.current.parent ? [] : view.current.parent.children;
    moveTo(siblings[siblings.indexOf(view.current) + step]);
  };
  const open = () => {
    const link = view.current.parent && routeOfFunction(view.current.id);
    if (link) go(link);
  };
  return onKeys({
    ArrowUp: () => moveTo(view.current.parent),
    ArrowDown: () =>
      moveTo(
        view.current.depth < view.zoom.depth
          ? stepToward(view.current, view.zoom)
          : view.current.children[0],
      ),
    ArrowLeft: sideways(-1),
    ArrowRight: sideways(1),
    Enter: () => (view.current === view.zoom ? open() : zoomTo(view.current)),
    Escape: () => zoomTo(null),
  });
}

function stepToward(above, frame) {
  return frame.parent === above ? frame : stepToward(above, frame.parent);
}

export function flameView(params) {
  const isInverted = params.from === 'leaves';
  const tree = isInverted ? data.inverted : data.flame;
  const frames = isInverted ? framesFromLeaves() : framesFromRoots();
  const zoom = frames[Number(params.zoom)] || frames[0];
  const view = { zoom, current: zoom };
  const zoomTo = (frame) => go(linkWith({ zoom: (frame && frame.number) || null }));
  const bar = selectionBar();
  const matched = el('span', { class: 'muted', id: 'matched', 'aria-live': 'polite' });
  const box = flameBox(frames, isInverted, zoomTo, {
    id: 'frames',
    tabindex: 0,
    role: 'application',
    'aria-label': 'Flame graph',
    onkeydown: flameKeys(view, moveTo, zoomTo),
    onblur: hideTooltip,
  });

  function select() {
    const { parent, id, total } = view.current;
    if (parent)
      showSelection(
        bar,
        id,
        `${whole(total)} ${weightUnit()} here, ${percent((100 * total) / tree.total)} of all`,
      );
    else bar.replaceChildren();
  }

  function moveTo(frame) {
    const node = frame && box.querySelector(`[data-frame="${frame.number}"]`);
    if (!node) return;
    box.querySelectorAll('.current').forEach((last) => last.classList.remove('current'));
    node.classList.add('current');
    node.scrollIntoView({ block: 'nearest' });
    view.current = frame;
    describeFrame(cornerOf(node), frame, frames, isInverted);
    select();
  }

  function draw() {
    const test = searchTest();
    const isMatch = allIds().map((id) => test(nameOf(id)));
    view.matches = !test('') && ((frame) => isMatch[frame.id]);
    const share = view.matches && percent((100 * matchedWeight(frames, view.matches)) / tree.total);
    matched.textContent = share ? `${tree.widestLeftOut ? 'At least ' : ''}${share} matches` : '';
    drawFlame(box, box.clientWidth, view);
  }

  whenSized(box, () => {
    draw();
    box.querySelectorAll('.current').forEach((node) => node.scrollIntoView({ block: 'nearest' }));
  });
  select();
  return panel(
    {
      title: 'Flame graph',
      about: isInverted
        ? `The functions that spent the ${weightUnit()}, and under each its callers.`
        : `Each function stands over those that it calls, as wide as its ${weightUnit()}.`,
      controls: [
        matched,
        zoom.parent &&
          el('button', { type: 'button', id: 'unzoom', onclick: () => zoomTo(null) }, 'Show all'),
        choice(
          'from',
          [
            ['roots', 'Top down'],
            ['leaves', 'Inverted'],
          ],
          { zoom: null },
        ),
        searchBox('Search', draw),
      ],
    },
    legend(
      binaryColours(),
      'Click to zoom, or use ',
      key('←↑↓→'),
      ' ',
      key('Enter'),
      ' ',
      key('Esc'),
    ),
    box,
    bar,
    tree.widestLeftOut > 0 &&
      leftOut(
        `Frames of ${whole(tree.widestLeftOut)} ${weightUnit()} or less may be left out. `,
        'The frames over them still count them.',
      ),
    command('stacks', weightOption()),
  );
}

// The top of the graph, for the overview.
export function flamePreview() {
  const frames = framesFromRoots();
  const box = flameBox(frames, false, (frame) =>
    go(linkTo('flame', { zoom: frame.number || null })),
  );
  whenSized(box, (width) => drawFlame(box, width, { zoom: frames[0], deepest: PREVIEW_ROWS }));
  return panel(
    { title: 'Stacks', controls: el('a', { href: linkTo('flame') }, 'Flame graph →') },
    box,
  );
}
