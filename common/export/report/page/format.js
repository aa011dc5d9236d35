// Numbers, times and paths as text.

const GROUPED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const CLOCK_UNITS = { insns: 'instructions', cycles: 'cycles', ticks: 'ticks' };

export function whole(n) {
  return GROUPED.format(n);
}

export function percent(n) {
  return `${n.toFixed(2)}%`;
}

// Such as "3 calls".
export function counted(n, noun, plural = `${noun}s`) {
  return `${whole(n)} ${n === 1 ? noun : plural}`;
}

// With three digits, or else with as many as tell `n` from `n + step`.
function scaled(n, units, step) {
  const power = Math.max(0, Math.min(units.length - 1, Math.floor(Math.log10(n || 1) / 3)));
  const value = n / 1000 ** power;
  const decimals = step
    ? -Math.floor(Math.log10(step / 1000 ** power) + 1e-9)
    : 2 - Math.floor(Math.log10(value || 1));
  return value.toFixed(power ? Math.max(0, decimals) : 0) + units[power];
}

export function short(n, step) {
  return scaled(n, ['', 'k', 'M', 'G', 'T', 'P'], step);
}

export function bytes(n) {
  return scaled(n, [' bytes', ' kB', ' MB', ' GB', ' TB']);
}

// For an axis, whose title gives any unit other than time.
export function tick(n, clock, step) {
  return clock === 'ns' ? scaled(n, [' ns', ' µs', ' ms', ' s'], n ? step : 0) : short(n, step);
}

export function duration(n, clock) {
  return clock === 'ns' ? tick(n, clock) : `${short(n)} ${CLOCK_UNITS[clock]}`;
}

export function clockUnit(clock) {
  return CLOCK_UNITS[clock] || 'nanoseconds';
}

// A time as the tools print it. `origin` is a string, as it may be too large for a number.
export function moment(origin, offset, clock) {
  const digits = String(BigInt(origin) + BigInt(Math.round(offset)));
  return clock === 'ns' ? digits.padStart(10, '0').replace(/(?=\d{9}$)/, '.') : digits;
}

// The smallest of 1, 2 or 5 times a power of ten that is at least `least`, and at least 1.
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(Math.max(least, 1)));
  return power * [1, 2, 5, 10].find((factor) => power * factor >= least);
}

export function baseName(path) {
  return path.slice(path.lastIndexOf('/') + 1);
}

// What is left of a name without its arguments, then its package's path, and then its scope.
function shorterNames(name) {
  const bare = name.replace(/\(anonymous namespace\)::/g, '').replace(/(\w)(<.*>)?\(.*/, '$1');
  const local = bare.slice(bare.lastIndexOf('/') + 1);
  return [name, bare, local, local.split(/::|\)\./).pop()].filter(Boolean);
}

// The most of a name that fits in so many letters. The end of a name says more than its scope.
export function fitName(name, letters) {
  if (name.length <= letters) return name;
  const names = shorterNames(name);
  return names.find((each) => each.length <= letters) || `${names.pop().slice(0, letters - 1)}…`;
}

export function shellWord(word) {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replace(/'/g, "'\\''")}'`;
}
