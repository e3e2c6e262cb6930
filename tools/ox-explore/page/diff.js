// What a pass changed. Values and blocks are renumbered by every change, so lines are compared
// without their numbers, but with their places, which also makes most lines unique.

// The longest run of pairs [i, j], sorted by i, whose j rises too.
function risingPairs(pairs) {
  const tails = [], previous = [];
  pairs.forEach(([, j], index) => {
    let low = 0, high = tails.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (pairs[tails[middle]][1] < j) low = middle + 1;
      else high = middle;
    }
    previous[index] = tails[low - 1];
    tails[low] = index;
  });
  const run = [];
  for (let at = tails.at(-1); at !== undefined; at = previous[at]) run.push(pairs[at]);
  return run.reverse();
}

// Pairs the nth copy of each line on one side with its nth copy on the other.
function commonLines(before, after) {
  const key = (row) => `${row.text.replace(/[%^][\w.$]+|\s*\/\/ (\d+ )?pred.*/g, (m) => m[0])} ${row.places[0]}`;
  const waiting = new Map(), pairs = [];
  for (let j = after.length; j-- > 0; ) {
    const text = key(after[j]);
    if (!waiting.get(text)?.push(j)) waiting.set(text, [j]);
  }
  before.forEach((row, i) => {
    const j = waiting.get(key(row))?.pop();
    if (j !== undefined) pairs.push([i, j]);
  });
  return risingPairs(pairs);
}

const CONTEXT_LINES = 3;

function diffListing(before, after) {
  const rows = [], bare = (row) => row.text.replace(/[%^][\w.$]+/g, "");
  const push = (row, sign, style) =>
    rows.push({ ...row, text: `${sign} ${row.text}`, style, number: sign === "-" ? "" : row.number });
  let i = 0, j = 0;
  const ends = [before.rows.length, after.rows.length];
  for (const [nextI, nextJ] of [...commonLines(before.rows, after.rows), ends]) {
    for (; i < nextI && j < nextJ && bare(before.rows[i]) === bare(after.rows[j]); i++)
      push(after.rows[j++], " ");
    let tail = 0;
    const inBoth = () => bare(before.rows[nextI - tail - 1]) === bare(after.rows[nextJ - tail - 1]);
    while (tail < Math.min(nextI - i, nextJ - j) && inBoth()) tail++;
    while (i < nextI - tail) push(before.rows[i++], "-", "removed");
    while (j < nextJ - tail) push(after.rows[j++], "+", "added");
    for (; j < nextJ; i++) push(after.rows[j++], " ");
    if (j < after.rows.length) push(after.rows[j], " ");
    i++, j++;
  }
  const near = new Uint8Array(rows.length), shown = [];
  rows.forEach((row, at) => {
    if (row.style) near.fill(1, Math.max(0, at - CONTEXT_LINES), at + CONTEXT_LINES + 1);
  });
  for (let at = 0; at < rows.length; ) {
    const start = at;
    while (at < rows.length && !near[at]) at++;
    if (at === start) shown.push(rows[at++]);
    else shown.push({ text: `  ⋯ ${at - start} unchanged`, places: [], style: "gap" });
  }
  return { ...after, rows: shown, width: Math.max(before.width, after.width) + 2 };
}
