// One variable's distribution given its parents, as in inference/prediction/local.py and terms.py.
// Values come by variable name, one array to a column. A categorical one holds codes.

const line = (term, values) => [values.get(term.name)];

const TERMS = {
  line,
  count: line,
  trend: line,
  logarithm: (term, values) => [values.get(term.name).map(Math.log)],
  "zero and logarithm": (term, values) => [
    values.get(term.name).map((value) => value > 0),
    values.get(term.name).map((value) => (value > 0 ? Math.log(value) : 0)),
  ],
  indicators: (term, values, sizes) =>
    range(sizes.get(term.name) - 1).map((n) => indicator(values.get(term.name), n + 1)),
  spline(term, values, sizes) {
    const straight = columnsOf(term.line, values, sizes);
    const u = straight.at(-1).map((value) => (value - term.centre) / term.scale);
    const cubes = term.knots.map((knot) => u.map((value) => (value > knot ? (value - knot) ** 3 : 0)));
    return [...straight, ...term.weights.map((weights) => combined([u, ...cubes], weights))];
  },
  product(term, values, sizes) {
    const second = columnsOf(term.second, values, sizes);
    return columnsOf(term.first, values, sizes).flatMap((one) =>
      second.map((other) => one.map((value, at) => value * other[at])),
    );
  },
};

const columnsOf = (term, values, sizes) => TERMS[term.kind](term, values, sizes);

function indicator(codes, code) {
  const column = new Float64Array(codes.length);
  for (let at = 0; at < codes.length; at++) column[at] = +(codes[at] === code);
  return column;
}

// The first weight is a constant.
function combined(columns, weights) {
  const total = new Float64Array(columns[0].length).fill(weights[0]);
  columns.forEach((column, j) => {
    for (let at = 0; at < total.length; at++) total[at] += weights[j + 1] * column[at];
  });
  return total;
}

// A law sees one row: its predictors `eta`, and the ancillary parameters `others`. `mean` fills in
// `out`. A linear one also has `atScore` and `residual`, and any other number has `quantile`.

const normalLogpdf = (residual, sd) => -(residual * residual) / 2 - Math.log(sd * 2.5066282746);
const countMean = (eta) => Math.exp(Math.min(eta[0], 34));
const hazard = (eta) => Math.exp(Math.min(eta[0], 50));

const softmax = {
  mean(eta, others, out) {
    let highest = 0, total = 0;
    for (let n = 0; n < eta.length; n++) highest = Math.max(highest, eta[n]);
    for (let n = 0; n < out.length; n++) total += out[n] = Math.exp((n ? eta[n - 1] : 0) - highest);
    for (let n = 0; n < out.length; n++) out[n] /= total;
  },
};

const ordinal = {
  mean(eta, others, out) {
    for (let n = 0, reached = 1; n < out.length; n++) {
      const above = n < out.length - 1 ? expit(eta[0] - (n ? others[n - 1] : 0)) : 0;
      out[n] = Math.max(reached - above, 0);
      reached = above;
    }
  },
};

const gaussian = {
  mean: (eta, others, out) => (out[0] = eta[0]),
  atScore: (score, eta, others) => eta[0] + others[0] * score,
  residual: (y, eta, others) => (y - eta[0]) / others[0],
  logpdf: (y, eta, others) => normalLogpdf((y - eta[0]) / others[0], others[0]),
  allows: Number.isFinite,
  needs: "a number",
  signed: true,
};

const lognormal = {
  mean: (eta, others, out) => (out[0] = Math.exp(eta[0] + others[0] ** 2 / 2)),
  atScore: (score, eta, others) => Math.exp(eta[0] + others[0] * score),
  residual: (y, eta, others) => (Math.log(y) - eta[0]) / others[0],
  logpdf: (y, eta, others) => gaussian.logpdf(Math.log(y), eta, others) - Math.log(y),
  allows: (y) => y > 0,
  needs: "a number above zero",
};

const twoPart = {
  mean: (eta, others, out) => (out[0] = expit(eta[0]) * Math.exp(eta[1] + others[0] ** 2 / 2)),
  quantile(share, eta, others) {
    const above = (1 - share) / expit(eta[0]);
    return above < 1 ? Math.exp(eta[1] - others[0] * normalScore(above)) : 0;
  },
  logpdf: (y, eta, others) =>
    y > 0 ? safeLog(expit(eta[0])) + lognormal.logpdf(y, [eta[1]], others) : safeLog(expit(-eta[0])),
  allows: (y) => y >= 0,
  needs: "a number from 0",
};

// `spreadOf` gives 1/θ, which is 0 for Poisson's.
const counts = (spreadOf) => ({
  mean: (eta, others, out) => (out[0] = countMean(eta)),
  quantile(share, eta, others) {
    const whole = countMean(eta);
    const mean = Math.min(whole, 200);
    const spread = spreadOf(others) + (mean < whole ? 1 / whole - 1 / mean : 0);
    if (spread < 0) {
      return Math.round(whole + Math.sqrt(whole + spreadOf(others) * whole ** 2) * normalScore(share));
    }
    let chance = Math.exp(spread > 0 ? -Math.log1p(mean * spread) / spread : -mean);
    let count = 0;
    for (let below = chance; below < share && chance > 0; below += chance, count++) {
      chance *= (mean * (1 + count * spread)) / ((count + 1) * (1 + mean * spread));
    }
    return Math.round(count * Math.max(whole / 200, 1));
  },
  logpdf(y, eta, others) {
    const [mean, spread] = [countMean(eta), spreadOf(others)];
    const shared = y * safeLog(mean) - logGamma(y + 1);
    if (spread * mean < 1e-7) return shared - mean;
    const ways = logGamma(y + 1 / spread) - logGamma(1 / spread) + y * Math.log(spread);
    return shared - (y + 1 / spread) * Math.log1p(mean * spread) + ways;
  },
  allows: (y) => Number.isSafeInteger(y) && y >= 0,
  needs: "a whole number from 0",
});

const LAWS = {
  binomial: softmax,
  multinomial: softmax,
  ordinal,
  gaussian,
  lognormal,
  two_part: twoPart,
  poisson: counts(() => 0),
  negative_binomial: counts((others) => 1 / others[0]),
  risk: {
    mean: (eta, others, out) => (out[0] = -Math.expm1(-hazard(eta))),
    logpdf: (y, eta) => (y ? safeLog(-Math.expm1(-hazard(eta))) : -hazard(eta)),
    label: "mean",
  },
  odds: {
    mean: (eta, others, out) => (out[0] = hazard(eta)),
    logpdf: (y, eta) => y * eta[0],
    label: "relative odds",
  },
};

class Local {
  // `sizes` has each variable's number of levels.
  constructor(variable, sizes) {
    Object.assign(this, variable, { sizes });
    this.final = this.kind !== "regression";
    this.law = LAWS[this.final ? this.kind : this.family];
    this.categorical = this.levels.length > 0;
    this.labels = this.categorical && !this.final ? this.levels : [this.law.label ?? "mean"];
    this.isProbability = this.categorical && this.kind !== "odds";
    this.intercepts = this.group_sd.some(Boolean) ? this.group_sd.length : 0;
    this.means = new Float64Array(this.labels.length);
  }

  // The answer is overwritten by the next call.
  mean(eta, others) {
    this.law.mean(eta, others, this.means);
    return this.means;
  }

  logpdf(y, eta, others) {
    return this.law.logpdf?.(y, eta, others) ?? safeLog(this.mean(eta, others)[y]);
  }

  quantile(share, eta, others) {
    if (this.law.atScore) return this.law.atScore(normalScore(share), eta, others);
    if (this.law.quantile) return this.law.quantile(share, eta, others);
    const chances = this.mean(eta, others);
    let code = 0;
    while (code < chances.length - 1 && (share -= chances[code]) > 0) code++;
    return code;
  }

  // The regression's columns and each row's configuration, and `each`, which visits the rows.
  state(values, size, shifts) {
    const held = new Map(this.parents.map((name) => [name, values.get(name)]));
    for (const [name, low, high] of this.ranges) {
      held.set(name, held.get(name).map((value) => clip(value, low, high)));
    }
    const columns = this.terms.flatMap((term) => columnsOf(term, held, this.sizes));
    const design = [new Float64Array(size).fill(1), ...columns];
    const groups = new Int32Array(size);
    for (const name of this.factors) {
      const levels = this.sizes.get(name);
      held.get(name).forEach((code, at) => (groups[at] = groups[at] * levels + code));
    }
    const ceiling = this.ceiling ?? Infinity;
    const predictors = this.coefficients[0].map((_, k) => {
      const eta = new Float64Array(size);
      design.forEach((column, j) => {
        const slopes = Float64Array.from(this.coefficients, (own) => own[k][j]);
        for (let at = 0; at < size; at++) eta[at] += slopes[groups[at]] * column[at];
      });
      for (let at = 0; at < size; at++) {
        eta[at] = Math.min(eta[at], ceiling) + this.offset + (shifts ? shifts[k][at] : 0);
      }
      return eta;
    });
    const each = (visit) => {
      const eta = new Float64Array(predictors.length);
      const found = new Float64Array(size);
      for (let at = 0; at < size; at++) {
        for (let k = 0; k < eta.length; k++) eta[k] = predictors[k][at];
        found[at] = visit(at, eta, this.ancillary[groups[at]]) ?? 0;
      }
      return found;
    };
    return { design, groups, each };
  }
}
