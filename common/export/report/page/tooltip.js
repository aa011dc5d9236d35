// One tooltip, which follows the pointer or stands by what the keyboard has chosen.
import { el, setChildren } from './dom.js';
import { facts } from './widgets.js';

const TOOLTIP_GAP = 14;

export function hideTooltip() {
  document.getElementById('tooltip').hidden = true;
}

// `at` has clientX and clientY. `pairs` are as for facts().
export function showTooltip(at, title, pairs) {
  const tip = setChildren(
    document.getElementById('tooltip'),
    el('strong', {}, title),
    facts(pairs),
  );
  tip.hidden = false;
  tip.style.left = '0';
  const below = at.clientY + TOOLTIP_GAP;
  const right = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(0, Math.min(at.clientX + TOOLTIP_GAP, right))}px`;
  tip.style.top = `${below + tip.offsetHeight > innerHeight ? at.clientY - TOOLTIP_GAP - tip.offsetHeight : below}px`;
}

export function cornerOf(node) {
  const box = node.getBoundingClientRect();
  return {
    clientX: box.left + Math.min(box.width, 20),
    clientY: box.top + Math.min(box.height, 12),
  };
}
