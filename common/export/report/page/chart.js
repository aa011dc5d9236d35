// A chart of columns along an axis: stacked bars, or lines.
import { largest } from './data.js';
import { el, onKeys, setChildren, svg, whenSized } from './dom.js';
import { roundStep, short } from './format.js';
import { cornerOf, hideTooltip, showTooltip } from './tooltip.js';

const MARGIN = { left: 58, right: 22, top: 22, bottom: 26 };

function chartAxes(chart, frame) {
  const marks = [svg('text', { x: 14, y: 10 }, chart.unit)];
  for (let value = 0; value <= frame.top; value += frame.step) {
    marks.push(
      svg('line', {
        class: 'grid',
        x1: MARGIN.left,
        x2: frame.x(chart.columns.length),
        y1: frame.y(value),
        y2: frame.y(value),
      }),
      svg(
        'text',
        { x: MARGIN.left - 8, y: frame.y(value) + 4, 'text-anchor': 'end' },
        value ? short(value, frame.step) : '0',
      ),
    );
  }
  const labelled = chart.columns.map(({ label }, i) => ({ label, i })).filter(({ label }) => label);
  const room = (frame.x(chart.columns.length) - frame.x(0)) / labelled.length;
  const every = Math.ceil((8 * largest(labelled.map(({ label }) => label.length)) + 12) / room);
  labelled
    .filter((_, n) => n % every === 0)
    .forEach(({ label, i }) => {
      marks.push(
        svg('line', {
          class: 'grid',
          x1: frame.x(i),
          x2: frame.x(i),
          y1: frame.y(0),
          y2: frame.y(0) + 5,
        }),
        svg('text', { x: frame.x(i), y: frame.y(0) + 18, 'text-anchor': 'middle' }, label),
      );
    });
  return marks;
}

function stackedBars(chart, frame) {
  const width = Math.max(1, frame.x(1) - frame.x(0) - 1);
  return chart.columns.map(({ values }, i) => {
    let below = 0;
    return chart.series.map(({ colour }, s) => {
      below += values[s] || 0;
      return (
        values[s] > 0 &&
        svg('rect', {
          x: frame.x(i),
          width,
          y: frame.y(below),
          height: frame.y(0) - frame.y(values[s]),
          fill: colour,
        })
      );
    });
  });
}

// A column without a value breaks the line. Round caps keep a point that stands alone in sight.
function chartLines(chart, frame) {
  return chart.series.map(({ colour, dashes }, s) => {
    const has = (i) => i >= 0 && chart.columns[i].values[s] !== undefined;
    const steps = chart.columns.map(({ values }, i) =>
      has(i) ? `${has(i - 1) ? 'L' : 'M'}${frame.x(i + 0.5)} ${frame.y(values[s])}h0` : '',
    );
    return svg('path', {
      d: steps.join(''),
      fill: 'none',
      stroke: colour,
      'stroke-width': 2,
      'stroke-dasharray': dashes,
      'stroke-linecap': 'round',
      'stroke-linejoin': 'round',
    });
  });
}

// `chart` has: id, title, unit, height, isStacked; series, each { colour, dashes }; and columns, each
// { values, label, title, facts }, with a value for each series.
export function drawChart(chart) {
  const heights = chart.columns.map(({ values }) =>
    chart.isStacked ? values.reduce((a, b) => a + (b || 0), 0) : largest(values),
  );
  const step = roundStep(largest(heights) / 4);
  const top = Math.max(1, Math.ceil(largest(heights) / step)) * step;
  const describe = (at, i) => showTooltip(at, chart.columns[i].title, chart.columns[i].facts);
  let targets = [];
  let current = -1;
  const move = (by) => () => {
    current = Math.max(0, Math.min(targets.length - 1, current + by));
    targets.forEach((node, i) => node.classList.toggle('current', i === current));
    describe(cornerOf(targets[current]), current);
  };
  const box = el('div', {
    id: chart.id,
    tabindex: 0,
    role: 'application',
    'aria-label': chart.title,
    style: `height: ${chart.height}px`,
    onkeydown: onKeys({ ArrowLeft: move(-1), ArrowRight: move(1) }),
    onblur: hideTooltip,
    onmouseleave: hideTooltip,
  });
  whenSized(box, (width) => {
    const frame = {
      step,
      top,
      x: (i) => MARGIN.left + (i * (width - MARGIN.left - MARGIN.right)) / chart.columns.length,
      y: (value) =>
        chart.height - MARGIN.bottom - (value / top) * (chart.height - MARGIN.top - MARGIN.bottom),
    };
    targets = chart.columns.map((_, i) =>
      svg('rect', {
        class: 'column',
        x: frame.x(i),
        width: frame.x(1) - frame.x(0),
        y: frame.y(top),
        height: frame.y(0) - frame.y(top),
        onmousemove: (event) => describe(event, i),
      }),
    );
    setChildren(
      box,
      svg(
        'svg',
        { class: 'chart', height: chart.height },
        chartAxes(chart, frame),
        (chart.isStacked ? stackedBars : chartLines)(chart, frame),
        targets,
      ),
    );
  });
  return box;
}
