// The arithmetic that numpy and scipy do in Python.

const range = (size) => Array.from({ length: size }, (_, at) => at);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const expit = (eta) => 1 / (1 + Math.exp(-eta));
const safeLog = (value) => Math.log(Math.max(value, 1e-300));

function sum(values) {
  let total = 0;
  for (let at = 0; at < values.length; at++) total += values[at];
  return total;
}

function dot(first, second) {
  let total = 0;
  for (let at = 0; at < first.length; at++) total += first[at] * second[at];
  return total;
}

function filled(size, value) {
  const values = new Float64Array(size);
  for (let at = 0; at < size; at++) values[at] = value(at);
  return values;
}

// Within 0.0005, by formula 26.2.23 of Abramowitz and Stegun.
function normalScore(share) {
  const t = Math.sqrt(-2 * safeLog(Math.min(share, 1 - share)));
  const above = 2.515517 + t * (0.802853 + t * 0.010328);
  const below = 1 + t * (1.432788 + t * (0.189269 + t * 0.001308));
  return Math.sign(share - 0.5) * (t - above / below);
}

// By Stirling's series, after moving a small argument up.
function logGamma(x) {
  let product = 1;
  for (; x < 8; x++) product *= x;
  const series = 1 / (12 * x) - 1 / (360 * x ** 3) + 1 / (1260 * x ** 5);
  return (x - 0.5) * Math.log(x) - x + Math.log((2 * Math.PI) / product ** 2) / 2 + series;
}

// The same numbers every time, so that a question has one answer.
function seeded() {
  let state = 20240229;
  return () => (state = (state * 48271) % 2147483647) / 2147483647;
}

// One share from each of `size` equal strata, shuffled, and each followed by its mirror image.
function evenShares(size, random) {
  const shares = new Float64Array(size);
  for (let pair = 0; pair < size / 2; pair++) {
    const other = 2 * Math.floor(random() * (pair + 1));
    const share = (pair + 0.5) / size;
    shares[2 * pair] = shares[other];
    shares[2 * pair + 1] = shares[other + 1];
    shares[other] = random() < 0.5 ? share : 1 - share;
    shares[other + 1] = 1 - shares[other];
  }
  return shares;
}

// The lower triangular factor of a positive definite matrix.
function cholesky(matrix) {
  const lower = matrix.map((row) => row.map(() => 0));
  for (const i of range(matrix.length)) {
    for (const j of range(i + 1)) {
      const rest = matrix[i][j] - dot(lower[i], lower[j]);
      lower[i][j] = i === j ? Math.sqrt(Math.max(rest, 1e-12)) : rest / lower[j][j];
    }
  }
  return lower;
}

function solveLower(lower, values) {
  const solved = values.map(() => 0);
  lower.forEach((row, i) => (solved[i] = (values[i] - dot(row, solved)) / row[i]));
  return solved;
}

function solveUpper(lower, values) {
  const solved = [...values];
  for (let i = lower.length - 1; i >= 0; i--) {
    solved[i] /= lower[i][i];
    for (let j = 0; j < i; j++) solved[j] -= lower[i][j] * solved[i];
  }
  return solved;
}

// The values are sorted alone, which is far quicker than by a comparison of ours.
function weightedQuantiles(values, weights, shares) {
  const [sorted, held] = [values.slice().sort(), new Float64Array(values.length)];
  for (let at = 0; at < values.length; at++) {
    let place = 0;
    for (let step = 1 << Math.log2(values.length); step; step >>= 1) {
      if (place + step < sorted.length && sorted[place + step] <= values[at]) place += step;
    }
    held[place] += weights[at];
  }
  let [at, below] = [0, held[0]];
  return shares.map((share) => {
    while (below < share && at < sorted.length - 1) below += held[++at];
    return sorted[at];
  });
}
