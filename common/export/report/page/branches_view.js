// The branches that SPE saw mispredicted.
import { data } from './data.js';
import { BINARY_COLUMN, LINE_COLUMN, sampledFunction } from './functions_view.js';
import { recipePanel } from './table.js';

export function branchesView() {
  return recipePanel(
    data.spe.branches,
    [
      sampledFunction(),
      LINE_COLUMN,
      BINARY_COLUMN,
      { key: 'off', title: 'Offset', kind: 'code' },
      { key: 'mispredicted', title: 'Mispredicted', kind: 'count' },
      { key: 'samples', title: 'Samples', kind: 'count' },
      { key: 'percent', title: 'Rate', kind: 'share' },
    ],
    {
      title: 'Mispredicted branches',
      about: 'A rate near 50% is a branch that the CPU cannot guess at all.',
      id: 'sort',
      order: '-mispredicted',
    },
  );
}
