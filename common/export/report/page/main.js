// Shows the view that the URL names, and keeps the frame around it.
import { branchesView } from './branches_view.js';
import { isDark } from './colours.js';
import { data } from './data.js';
import { el, setChildren } from './dom.js';
import { consoleView, eventsView } from './firmware_views.js';
import { flameView } from './flame_view.js';
import { functionView } from './function_view.js';
import { functionsView, samplesView } from './functions_view.js';
import { memoryView } from './memory_view.js';
import { contentsNotice, overviewView, subject } from './overview_view.js';
import { currentRoute, linkTo } from './route.js';
import { sharingView } from './sharing_view.js';
import { timelineView } from './timeline_view.js';
import { hideTooltip } from './tooltip.js';

// Those that the capture has something for. One without a title has no tab.
const VIEWS = [
  { name: 'overview', title: 'Overview', draw: overviewView, has: true },
  { name: 'flame', title: 'Flame graph', draw: flameView, has: data.flame },
  {
    name: 'timeline',
    title: 'Timeline',
    draw: timelineView,
    has: data.calls && data.calls.tracks.length,
  },
  { name: 'functions', title: 'Functions', draw: functionsView, has: data.functions },
  {
    name: 'samples',
    title: data.spe ? 'Samples' : 'PC samples',
    draw: samplesView,
    has: data.spe || data.pcSamples,
  },
  { name: 'memory', title: 'Memory', draw: memoryView, has: data.spe && data.spe.mem },
  { name: 'branches', title: 'Branches', draw: branchesView, has: data.spe && data.spe.branches },
  { name: 'sharing', title: 'Sharing', draw: sharingView, has: data.spe && data.spe.sharing },
  {
    name: 'events',
    title: data.interrupts ? 'Interrupts' : 'Events',
    draw: eventsView,
    has: data.interrupts || data.events,
  },
  { name: 'console', title: 'Console', draw: consoleView, has: data.console },
  { name: 'function', draw: functionView, has: true },
].filter((view) => view.has);

const scrollOfPlace = new Map();
let shownPlace = null;

function banners() {
  return [
    data.failure &&
      el(
        'p',
        { class: 'panel banner', role: 'alert' },
        el('strong', {}, 'This report is incomplete. '),
        data.failure,
      ),
    data.narrowing &&
      el(
        'p',
        { class: 'panel banner' },
        'This report counts only a part of the capture: ',
        el('code', {}, data.narrowing),
      ),
  ];
}

// Drawing a place anew, as a step within it does, must not move the focus or the lists that scroll.
function show() {
  const { view: name, params } = currentRoute();
  const view = VIEWS.find((each) => each.name === name) || VIEWS[0];
  const place = `${view.name} ${params.name} ${params.file}`;
  const main = document.getElementById('view');
  const focused = place === shownPlace && document.activeElement.id;
  const listScroll =
    place === shownPlace &&
    main.querySelector('.slow-list') &&
    main.querySelector('.slow-list').scrollTop;

  scrollOfPlace.set(shownPlace, scrollY);
  shownPlace = place;
  hideTooltip();
  document.title = `${params.name || view.title} · ${subject()} · armtrace`;
  setChildren(
    document.getElementById('views'),
    VIEWS.map(
      (each) =>
        each.title &&
        el(
          'a',
          {
            href: linkTo(each.name),
            id: `tab-${each.name}`,
            'aria-current': each === view && 'page',
          },
          each.title,
        ),
    ),
  );
  setChildren(main, banners(), view.draw(params));
  (document.getElementById(focused) || main).focus({ preventScroll: true });
  if (listScroll) main.querySelector('.slow-list').scrollTop = listScroll;
  // Graphs get their height only in the next frame. Until then the page must reach the old place.
  const y = scrollOfPlace.get(place) || 0;
  main.style.paddingBottom = `${y + innerHeight}px`;
  scrollTo(0, y);
  requestAnimationFrame(() => requestAnimationFrame(() => main.removeAttribute('style')));
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? 'dark' : 'light';
  show();
}

function focusSearch(event) {
  const box = document.getElementById('find');
  if (event.key !== '/' || !box || event.target === box) return;
  event.preventDefault();
  box.focus();
}

function start() {
  const system = matchMedia('(prefers-color-scheme: dark)');
  history.scrollRestoration = 'manual';
  document.getElementById('subject').textContent = subject();
  setChildren(
    document.getElementById('contents'),
    `Made by armtrace ${data.version}. `,
    contentsNotice(),
    data.namesCutAt !== null && ` To save room, names over ${data.namesCutAt} bytes are shortened.`,
  );
  document.getElementById('theme').addEventListener('click', () => setTheme(!isDark()));
  system.addEventListener('change', () => setTheme(system.matches));
  addEventListener('hashchange', show);
  addEventListener('keydown', focusSearch);
  setTheme(system.matches);
}

start();
