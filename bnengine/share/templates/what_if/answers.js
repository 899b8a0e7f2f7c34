// Means and probabilities with their intervals, as inference/prediction/summaries.py explains.

const SHARES = [0.025, 0.25, 0.5, 0.75, 0.975];

// A column for each label: the values as drawn, or else their means given the parents.
function outcomes(particles, name, drawn) {
  const [local, values] = [particles.locals.get(name), particles.values.get(name)];
  if (drawn) {
    return local.categorical ? local.labels.map((_, n) => indicator(values, n)) : [values];
  }
  const columns = local.labels.map(() => new Float64Array(particles.size));
  particles.state(name).each((at, eta, others) => {
    const means = local.mean(eta, others);
    for (let n = 0; n < means.length; n++) columns[n][at] = means[n];
  });
  return columns;
}

function summarise(particles, order, targets, behindEvidence, reach) {
  const { locals, certain, size } = particles;
  const { weights, effective } = particles.weighed();
  const uneven = Math.max(1 - effective / size, 0);
  const rows = targets.flatMap((name) => {
    // The parameters of any other variable leave it alone.
    const causes = new Set([...behindEvidence, ...inOrder(locals, [name]).slice(0, -1)]);
    return outcomes(particles, name, behindEvidence.includes(name)).map((column, label) => {
      const mean = dot(column, weights);
      const deviations = new Float64Array(size);
      let largest = 0, total = 0;
      for (let at = 0; at < size; at++) {
        deviations[at] = (column[at] - mean) * weights[at];
        const square = deviations[at] * deviations[at] * (1 - certain[at]);
        largest = Math.max(largest, square);
        total += square;
      }
      const variance = largest + uneven * total;
      return { name, label, causes, mean, deviations, variance };
    });
  });
  for (const name of order) addUncertainty(particles, name, rows, weights);

  const summary = (name) => {
    const local = locals.get(name);
    const own = rows.filter((row) => row.name === name);
    return {
      limits: own.map((row) => limits(row.mean, reach ** 2 * Math.max(row.variance, 0), local)),
      quantiles: local.categorical ? null : weightedQuantiles(particles.values.get(name), weights, SHARES),
    };
  };
  return new Map(targets.map((name) => [name, summary(name)]));
}

// Adds what this variable's parameters give to the variance of each row of the answer.
function addUncertainty(particles, name, rows, weights) {
  const local = particles.locals.get(name);
  const [values, { design, groups, each }] = [particles.values.get(name), particles.state(name)];
  const affected = rows.filter((row) => row.causes.has(name) && values);
  const own = rows.filter((row) => row.name === name && !row.causes.has(name));
  const [k, width] = [local.coefficients[0].length, local.covariance[0].length];
  const step = 1e-6 * (local.law.atScore ? Math.min(...local.ancillary.flat()) : 1);
  const gradients = new Map([...affected, ...own].map((row) => [row, local.covariance.map(() => new Float64Array(width))]));

  // What `measure` gives for each particle, with one predictor or ancillary moved by a step.
  const moved = (slot, measure) => {
    const changed = local.ancillary.map((others) => others.map((one, j) => one + step * (j === slot - k)));
    return each((at, eta) => {
      if (slot >= 0 && slot < k) eta[slot] += step;
      return measure(at, eta, changed[groups[at]]);
    });
  };
  const logpdf = (at, eta, others) => local.logpdf(values[at], eta, others);
  const means = (slot) => {
    const columns = own.map(() => new Float64Array(weights.length));
    moved(slot, (at, eta, others) => {
      const found = local.mean(eta, others);
      for (let n = 0; n < columns.length; n++) columns[n][at] = found[n];
    });
    return columns;
  };
  const slope = (after, before) => {
    for (let at = 0; at < after.length; at++) after[at] = (after[at] - before[at]) / step || 0;
    return after;
  };
  const members = local.covariance.map(() => []);
  for (let at = 0; at < groups.length; at++) members[groups[at]].push(at);
  // `others` has a column for each of the `targets`, and `factor` is common to them all.
  const add = (targets, slot, factor, others) => {
    const start = Math.min(slot, k) * design.length + Math.max(slot - k, 0);
    (slot < k ? design : design.slice(0, 1)).forEach((column, j) => {
      for (const [group, { at, values }] of nonZero(column, factor, members).entries()) {
        targets.forEach((row, n) => (gradients.get(row)[group][start + j] += dotAt(values, at, others[n])));
      }
    });
  };

  const logs = affected.length && moved(-1, logpdf);
  const unmoved = own.length && means(-1);
  for (const slot of range(k + width - k * design.length)) {
    const score = affected.length && slope(moved(slot, logpdf), logs);
    if (affected.length) add(affected, slot, score, affected.map((row) => row.deviations));
    if (own.length) add(own, slot, weights, means(slot).map((one, n) => slope(one, unmoved[n])));
  }
  for (const [row, gradient] of gradients) {
    gradient.forEach((one, group) => {
      row.variance += dot(one, local.covariance[group].map((covariances) => dot(covariances, one)));
    });
  }
}

// For each group of particles, the places where a column is not 0, and its products with a factor
// there. Most of an indicator is 0.
function nonZero(column, factor, groups) {
  return groups.map((members) => {
    const [at, values] = [new Int32Array(members.length), new Float64Array(members.length)];
    let count = 0;
    for (let n = 0; n < members.length; n++) {
      at[count] = members[n];
      values[count] = column[members[n]] * factor[members[n]];
      count += +(values[count] !== 0);
    }
    return { at: at.subarray(0, count), values };
  });
}

// In four sums, which the processor works on side by side.
function dotAt(values, at, other) {
  let a = 0, b = 0, c = 0, d = 0, n = 0;
  for (; n + 3 < at.length; n += 4) {
    a += values[n] * other[at[n]];
    b += values[n + 1] * other[at[n + 1]];
    c += values[n + 2] * other[at[n + 2]];
    d += values[n + 3] * other[at[n + 3]];
  }
  for (; n < at.length; n++) a += values[n] * other[at[n]];
  return a + b + c + d;
}

// Wilson's interval for a probability, and one on the log scale for a positive mean.
function limits(estimate, square, local) {
  if (local.isProbability) {
    estimate = clip(estimate, 0, 1);
    const inverse = square / Math.max(estimate * (1 - estimate), 1e-15);
    const centre = (estimate + inverse / 2) / (1 + inverse);
    const half = Math.sqrt(square + inverse ** 2 / 4) / (1 + inverse);
    return [estimate, clip(centre - half, 0, estimate), clip(centre + half, estimate, 1)];
  }
  const half = Math.sqrt(square);
  if (local.law.signed) return [estimate, estimate - half, estimate + half];
  const factor = Math.exp(half / Math.max(estimate, 1e-300));
  return [estimate, estimate / factor, estimate * factor];
}
