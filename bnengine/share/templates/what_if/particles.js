// The unknown variables given the known ones, as inference/prediction/particles.py explains.

class Particles {
  constructor(locals, logWeight, certain, values) {
    Object.assign(this, { locals, logWeight, certain, values, shifts: new Map() });
    this.size = logWeight.length;
  }

  take(which) {
    const taken = (column) => {
      const values = new Float64Array(which.length);
      for (let at = 0; at < which.length; at++) values[at] = column[which[at]];
      return values;
    };
    const values = new Map([...this.values].map(([name, column]) => [name, taken(column)]));
    return new Particles(this.locals, taken(this.logWeight), taken(this.certain), values);
  }

  state(name) {
    return this.locals.get(name).state(this.values, this.size, this.shifts.get(name));
  }

  observe(name) {
    const [local, values] = [this.locals.get(name), this.values.get(name)];
    const logs = this.state(name).each((at, eta, others) => local.logpdf(values[at], eta, others));
    logs.forEach((log, at) => (this.logWeight[at] += Number.isNaN(log) ? -Infinity : log));
  }

  // With the evidence's log-likelihood, and how many independent draws would be as precise.
  weighed() {
    const highest = this.logWeight.reduce((a, b) => Math.max(a, b), -1e300);
    const scaled = this.logWeight.map((log) => Math.exp(Math.max(log, -1e300) - highest));
    const total = sum(scaled);
    const weights = scaled.map((weight) => weight / total);
    const noise = sum(weights.map((weight, at) => weight * weight * (1 - this.certain[at])));
    return { weights, logLikelihood: highest + Math.log(total), effective: 1 / noise };
  }
}

// These variables, each just after those of its ancestors that no `given` one cuts off.
function inOrder(locals, wanted, given = new Map()) {
  const found = new Set();
  const visit = (name) => {
    if (found.has(name)) return;
    const parents = locals.get(name).parents.filter((parent) => !given.has(parent));
    categoricalFirst(locals, parents).forEach(visit);
    found.add(name);
  };
  [...wanted].forEach(visit);
  return [...found];
}

const categoricalFirst = (locals, names) =>
  [...names].sort((a, b) => locals.get(b).categorical - locals.get(a).categorical);

function weigh(locals, order, seen, fixed, size, undrawn) {
  const known = new Map([...seen, ...fixed].map(([name, one]) => [name, Float64Array.of(one)]));
  let particles = new Particles(locals, Float64Array.of(0), Float64Array.of(1), known);
  const steps = order.filter((name) => !undrawn.includes(name) || locals.get(name).intercepts);
  const random = seeded();
  for (const [position, name] of steps.entries()) {
    const local = locals.get(name);
    if (local.intercepts || !(seen.has(name) || local.categorical)) {
      return sampled(evened(particles, size), steps.slice(position), seen, undrawn, random);
    }
    if (seen.has(name)) particles.observe(name);
    else particles = branched(particles, name, size, random);
  }
  return particles;
}

function branched(particles, name, size, random) {
  const local = particles.locals.get(name);
  const levels = local.levels.length;
  const chances = new Float64Array(particles.size * levels);
  particles.state(name).each((at, eta, others) => {
    const means = local.mean(eta, others);
    for (let n = 0; n < levels; n++) chances[at * levels + n] = means[n];
  });
  const shares = new Float64Array(chances.length).fill(1);
  if (chances.length > size) {
    const { weights } = particles.weighed();
    const joint = chances.map((chance, at) => chance * weights[Math.floor(at / levels)]);
    shares.fill(0);
    for (let round = 0; round < 3; round++) {
      let room = size, rest = 0;
      for (let at = 0; at < shares.length; at++) shares[at] === 1 ? room-- : (rest += joint[at]);
      const scale = Math.max(room, 1) / Math.max(rest, 1e-300);
      for (let at = 0; at < shares.length; at++) {
        if (shares[at] < 1) shares[at] = Math.min(joint[at] * scale, 1);
      }
    }
  }
  const kept = [];
  let [end, point] = [0, random()];
  shares.forEach((share, at) => {
    if (share === 1) kept.push(at);
    else for (end += share; point < end; point = Math.floor(point) + 1 + random()) kept.push(at);
  });
  const next = particles.take(kept.map((at) => Math.floor(at / levels)));
  next.values.set(name, filled(kept.length, (at) => kept[at] % levels));
  kept.forEach((from, at) => {
    next.logWeight[at] += safeLog(chances[from]) - Math.log(shares[from]);
    next.certain[at] *= shares[from];
  });
  return next;
}

function evened(particles, size) {
  const { weights, logLikelihood } = particles.weighed();
  let [from, below] = [0, weights[0]];
  const next = particles.take(
    range(size).map((at) => {
      while (below < (at + 0.5) / size && from < weights.length - 1) below += weights[++from];
      return from;
    }),
  );
  next.logWeight.fill(logLikelihood - Math.log(size));
  next.certain.fill(0);
  return next;
}

function sampled(particles, steps, seen, undrawn, random) {
  const { locals, size, values } = particles;
  const drawn = steps.filter((name) => !seen.has(name) && !undrawn.includes(name));
  const shares = new Map(drawn.map((name) => [name, evenShares(size, random)]));
  for (const name of steps.filter((one) => locals.get(one).intercepts)) {
    const intercepts = (sd) => evenShares(size, random).map((share) => sd * normalScore(share));
    particles.shifts.set(name, locals.get(name).group_sd.map(intercepts));
  }
  const draw = (name, scores) => {
    const [local, own] = [locals.get(name), shares.get(name)];
    const value = scores
      ? (at, eta, others) => local.law.atScore(scores[at], eta, others)
      : (at, eta, others) => local.quantile(own[at], eta, others);
    values.set(name, particles.state(name).each(value));
  };

  const isLinear = (name) => locals.get(name).law.atScore;
  const measured = steps.filter((name) => seen.has(name) && isLinear(name));
  const causes = inOrder(locals, measured, values).filter((name) => !seen.has(name));
  const free = causes.filter(isLinear);
  let steered = [];
  if (free.length) {
    causes.forEach((name) => draw(name));
    const residuals = measured.map((name) => {
      const [{ law }, y] = [locals.get(name), values.get(name)[0]];
      const own = particles.state(name).each((at, eta, others) => law.residual(y, eta, others));
      return own.map((residual) => clip(residual || 0, -1e6, 1e6));
    });
    const normal = free.map((name) => shares.get(name).map(normalScore));
    steered = steer(normal, residuals, particles.logWeight);
  }
  for (const name of steps) {
    if (seen.has(name)) particles.observe(name);
    else if (shares.has(name)) draw(name, steered[free.indexOf(name)]);
  }
  return particles;
}

// Normal scores as the evidence would have them, if its residuals were linear in them. The logs of
// their importance ratios are added to `logWeight`.
function steer(normal, residuals, logWeight) {
  const size = logWeight.length;
  const products = (rows, scale, ridge) =>
    cholesky(rows.map((one, i) => rows.map((other, j) => dot(one, other) / scale + ridge * (i === j))));
  const gram = products(normal, 1, 0);
  const centres = residuals.map((own) => sum(own) / size);
  const slopes = residuals.map((own) => solveUpper(gram, solveLower(gram, normal.map((one) => dot(one, own)))));
  const unexplained = residuals.map((own, e) => {
    const fit = combined(normal, [centres[e], ...slopes[e]]);
    return own.map((residual, at) => residual - fit[at]);
  });
  const noise = products(unexplained, size, 1);
  const pulls = normal.map((_, v) => solveLower(noise, slopes.map((own) => own[v])));
  const precision = products(pulls, 1, 1);
  const offCentre = solveLower(noise, centres);
  const shift = solveLower(precision, pulls.map((pull) => dot(pull, offCentre)));
  const stretch = sum(precision.map((row, v) => Math.log(row[v])));
  const scores = normal.map(() => new Float64Array(size));
  for (let at = 0; at < size; at++) {
    solveUpper(precision, normal.map((own, v) => own[at] - shift[v])).forEach((score, v) => {
      scores[v][at] = score;
      logWeight[at] += (normal[v][at] ** 2 - score ** 2) / 2;
    });
    logWeight[at] -= stretch;
  }
  return scores;
}
