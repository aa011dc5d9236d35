// Colours follow the palette of Okabe and Ito, which stays distinct under colour blindness.
// None of them is the only sign of anything: a name or a tooltip always says the same.
import { data, fileOf, functionCosts, groupBy, nameOf, once, rowsOf, sum } from './data.js';
import { baseName } from './format.js';

// A hue, a saturation, and how far the hue varies between functions.
const BINARY_TONES = [
  [34, 88, 24],
  [203, 72, 16],
  [160, 46, 16],
  [322, 48, 16],
  [258, 56, 12],
];
const OTHER_TONE = [220, 12, 0];
const SERIES = [
  '#56b4e9',
  '#009e73',
  '#f0e442',
  '#0072b2',
  '#e69f00',
  '#cc79a7',
  '#d55e00',
  '#6f4bb8',
  '#7a5230',
];

export function isDark() {
  return document.documentElement.dataset.theme === 'dark';
}

export function themeColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

// The binaries that have a colour of their own: the busiest program, and then the busiest of the rest.
const colouredBinaries = once(() => {
  const rows = data.functions ? [...functionCosts().values()] : rowsOf(data.pcSamples);
  const groups = [
    ...groupBy(
      rows.filter((row) => row.dso),
      (row) => row.dso,
    ),
  ];
  const cost = ([, list]) => sum(list, 'self') + sum(list, 'samples');
  const busiest = groups.sort((a, b) => cost(b) - cost(a)).map(([dso]) => dso);
  const program = busiest.filter((dso) => !/^\[|\.so($|\.)/.test(dso)).slice(0, 1);
  return [...new Set([...program, ...busiest])].slice(0, BINARY_TONES.length);
});

function hashOf(text) {
  let hash = 7;
  for (let i = 0; i < text.length; i++) hash = Math.imul(hash ^ text.charCodeAt(i), 0x01000193);
  return hash >>> 8;
}

// All shades are light enough for dark text. Both shifts run from -0.5 to 0.5.
function shade([hue, saturation, spread], hueShift, lightShift) {
  const light = (isDark() ? 62 : 72) + 13 * lightShift;
  return `hsl(${hue + spread * hueShift} ${saturation - (isDark() ? 8 : 0)}% ${light}%)`;
}

export function functionColour(id) {
  const hash = hashOf(nameOf(id));
  const tone = BINARY_TONES[colouredBinaries().indexOf(fileOf(id))] || OTHER_TONE;
  return shade(tone, (hash % 16) / 15 - 0.5, ((hash >> 4) % 16) / 15 - 0.5);
}

// Pairs of a name and a colour.
export function binaryColours() {
  const pairs = colouredBinaries().map((dso, i) => [baseName(dso), shade(BINARY_TONES[i], 0, 0)]);
  return [...pairs, ['other', shade(OTHER_TONE, 0, 0)]];
}

export function seriesColour(number) {
  return SERIES[number % SERIES.length];
}
