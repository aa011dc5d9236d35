// Unpacks a function's listing from the JSON into instructions, and sums those by source line.
import { groupBy, records, sum } from './data.js';

function expandRuns(runs) {
  return records(runs, ['value', 'length']).flatMap(({ value, length }) =>
    new Array(length).fill(value),
  );
}

// Each has its address, text, file and line, and a field for each of the listing's sums.
export function instructionsOf(code, listing) {
  const [files, lines] = [expandRuns(listing.file), expandRuns(listing.line)];
  const sums = Object.entries(listing.sums).map(([name, runs]) => [name, expandRuns(runs)]);
  let address = BigInt(listing.address);
  return expandRuns(listing.steps).map((step, i) => {
    address += BigInt(step);
    const insn = {
      address: address.toString(16),
      followsGap: step > 4,
      text: listing.text && code.texts[listing.text[i]],
      file: files[i],
      line: lines[i],
    };
    insn.place = insn.line ? `${insn.file}:${insn.line}` : '';
    for (const [name, values] of sums) insn[name] = values[i];
    return insn;
  });
}

// The lines that have code or text, with the sums of their instructions. The function's own file comes first.
export function linesOf(listing, insns) {
  const lines = new Map();
  for (const { file, line, text } of records(listing.source || [], ['file', 'line', 'text'])) {
    lines.set(`${file}:${line}`, { file, line, text, place: `${file}:${line}` });
  }
  const placed = insns.filter((insn) => insn.place);
  for (const [place, group] of groupBy(placed, (insn) => insn.place)) {
    const sums = Object.keys(listing.sums).map((name) => [name, sum(group, name)]);
    lines.set(place, {
      file: group[0].file,
      line: group[0].line,
      place,
      ...lines.get(place),
      ...Object.fromEntries(sums),
    });
  }
  const isForeign = (line) => line.file !== placed[0].file;
  return [...lines.values()].sort(
    (a, b) => isForeign(a) - isForeign(b) || a.file - b.file || a.line - b.line,
  );
}
