// The JSON that trace-report wrote, and the ways into it. The C file of each part gives its layout.

export const data = JSON.parse(document.getElementById('data').textContent);

// Functions and other labels are numbers in the JSON.
export function nameOf(id) {
  return data.names[2 * id];
}

export function fileOf(id) {
  return data.files[data.names[2 * id + 1]];
}

export function allIds() {
  return Array.from({ length: data.names.length / 2 }, (_, id) => id);
}

// Cuts a flat array into objects with these keys.
export function records(flat, keys, first = 0) {
  const list = [];
  for (let at = first; at < flat.length; at += keys.length) {
    const record = {};
    keys.forEach((key, i) => {
      record[key] = flat[at + i];
    });
    list.push(record);
  }
  return list;
}

// Makes a function work out its result only once.
export function once(make) {
  let result;
  return () => result || (result = make());
}

// The rows of a recipe's table, as objects.
export function rowsOf(table) {
  const plain = (value) => (value && value.$int ? Number(value.$int) : value);
  return table ? table.rows.flatMap((row) => records(row.map(plain), table.columns)) : [];
}

export function sum(rows, key) {
  return rows.reduce((total, row) => total + (row[key] || 0), 0);
}

export function largest(numbers) {
  return numbers.reduce((most, n) => Math.max(most, n || 0), 0);
}

// A map from each key to the rows that have it.
export function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (groups.has(key)) groups.get(key).push(row);
    else groups.set(key, [row]);
  }
  return groups;
}

// The cost of each function, by its number.
export const functionCosts = once(
  () =>
    new Map(
      (data.functions ? data.functions.rows : []).map(
        ([id, self, total, withTailCalls, calls, callers, callees]) => [
          id,
          {
            id,
            sym: nameOf(id),
            dso: fileOf(id),
            self,
            total,
            withTailCalls,
            calls,
            callers,
            callees,
          },
        ],
      ),
    ),
);

// `side` is 'callers' or 'callees'.
export function neighboursOf(cost, side) {
  const [count, total] = cost[side];
  const rows = records(cost[side], ['id', 'calls', 'total'], 2);
  return {
    count,
    rows: rows.map((row) => ({
      ...row,
      sym: nameOf(row.id),
      dso: fileOf(row.id),
      percent: (100 * row.total) / total,
    })),
  };
}

// Each function's slowest calls, by its number.
export const slowestCalls = once(
  () =>
    new Map(
      (data.calls ? data.calls.slowest : []).map((row) => [
        row[0],
        {
          id: row[0],
          count: row[1],
          mean: row[2],
          calls: records(row, ['track', 'depth', 'begin', 'duration', 'insns'], 3),
        },
      ]),
    ),
);
