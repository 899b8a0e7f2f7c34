// What-if questions, as in inference/prediction/queries.py and plausibility.py.

// Its message is for the reader.
class Refusal extends Error {}

const listing = (names) => new Intl.ListFormat("en-GB").format([...names].map((one) => `"${one}"`));
const tooUnlikely = (names) =>
  new Refusal(
    `The values given for ${listing(names)} are impossible or extremely unlikely in this network, ` +
      "so it has no answer. Check their units, or give fewer or less extreme ones.",
  );

class Predictor {
  // From what `describe_model` gave.
  constructor({ variables, nodes, people, reach, notes }) {
    const sizes = new Map(variables.map((one) => [one.name, one.levels.length]));
    this.locals = new Map(variables.map((one) => [one.name, new Local(one, sizes)]));
    Object.assign(this, { nodes, people, reach, notes });
    this.baseline = this.solve(nodes, new Map(), new Map()).found;
  }

  // `given` and `set` list [name, value] pairs. `found` maps each node to its `limits`, which are
  // [estimate, lower, upper] for each label, and its `quantiles`, as `baseline` does.
  whatIf(given = [], set = []) {
    const [seen, fixed] = [given, set].map(
      (pairs) => new Map([...pairs].map(([name, value]) => [name, this.encoded(name, value)])),
    );
    for (const name of fixed.keys()) {
      if (seen.has(name) || this.locals.get(name).final) throw new Refusal(`"${name}" cannot be set.`);
    }
    const touched = new Set([...inOrder(this.locals, seen.keys(), fixed), ...fixed.keys()]);
    for (const [name, { parents }] of this.locals) {
      if (parents.some((parent) => touched.has(parent))) touched.add(name);
    }
    const { found, cautions } = this.solve(this.nodes.filter((node) => touched.has(node)), seen, fixed);
    return { found: new Map([...this.baseline, ...found]), cautions };
  }

  encoded(name, value) {
    const local = this.locals.get(name);
    if (!local) throw new Refusal(`The network has no "${name}".`);
    if (local.levels.includes(value)) return local.levels.indexOf(value);
    if (!local.categorical && Number.isFinite(value) && local.law.allows(value)) return value;
    throw new Refusal(`Give ${local.law.needs ?? `one of ${listing(local.levels)}`} for "${name}".`);
  }

  solve(wanted, seen, fixed) {
    const [locals, known] = [this.locals, new Map([...seen, ...fixed])];
    const targets = categoricalFirst(locals, wanted.filter((name) => !known.has(name)));
    const depth = (name) => inOrder(locals, [name], fixed).length;
    const behind = inOrder(locals, [...seen.keys()].sort((a, b) => depth(a) - depth(b)), fixed);
    const order = inOrder(locals, [...behind, ...targets], fixed);
    const parents = new Set(order.flatMap((name) => locals.get(name).parents));
    const undrawn = targets.filter((name) => locals.get(name).categorical && !parents.has(name));
    let particles = weigh(locals, order, seen, fixed, 2 ** 14, undrawn);
    if (particles.weighed().effective < 1000 && order.length <= 150) {
      particles = weigh(locals, order, seen, fixed, 2 ** 17, undrawn);
    }
    const { logLikelihood, effective } = particles.weighed();
    const cautions = this.cautions(seen, fixed, logLikelihood);
    if (effective < 100) throw tooUnlikely(seen.keys());
    const found = summarise(particles, order, targets, behind, this.reach);
    for (const { limits } of found.values()) {
      if (!limits.every(([estimate]) => Number.isFinite(estimate))) throw tooUnlikely(known.keys());
    }
    for (const name of wanted.filter((one) => known.has(one))) {
      found.set(name, certainly(locals.get(name), known.get(name)));
    }
    return { found, cautions };
  }

  cautions(seen, fixed, logLikelihood) {
    const { locals, people } = this;
    const numbers = [...fixed.keys()].filter((name) => !locals.get(name).categorical);
    const order = inOrder(locals, [...seen.keys(), ...numbers]);
    const finals = order.filter((name) => locals.get(name).final);
    const usual = weigh(locals, order, new Map(), new Map(), 4096, finals);
    const { weights } = usual.weighed();
    let [typical, apart] = [0, 0];
    for (const [name, value] of [...seen].filter(([one]) => !finals.includes(one))) {
      const [local, values, { each }] = [locals.get(name), usual.values.get(name), usual.state(name)];
      typical += dot(weights, each((at, eta, others) => local.logpdf(values[at], eta, others)));
      if (local.categorical) apart += safeLog(dot(weights, outcomes(usual, name, false)[value]));
    }

    const [surprise, names] = [typical - logLikelihood, listing(seen.keys())];
    if (!(surprise < 20 + seen.size)) throw tooUnlikely(seen.keys());
    const counted = [...seen.keys()].every((name) => locals.get(name).categorical) && !finals.length;
    const nobody = counted && logLikelihood < -Math.log(people);
    if (nobody && people * Math.exp(apart) > 10) {
      throw new Refusal(
        `The values given for ${names} are impossible, or nearly so, in this network: each is ` +
          "common enough, but not even one person in the study would have them together with the " +
          "rest of what is set. Change or remove one.",
      );
    }
    const cautions = [];
    if (nobody || surprise > 6 + seen.size / 2) {
      cautions.push(
        `The values given for ${names} are very unlikely, so the answer rests on the form of the ` +
          "models more than on people who had them.",
      );
    }
    for (const name of numbers) {
      const [low, high] = weightedQuantiles(usual.values.get(name), weights, [0.001, 0.999]);
      if (fixed.get(name) < low || fixed.get(name) > high) {
        cautions.push(`"${name}" is set beyond its usual range, so the answer is an extrapolation.`);
      }
    }
    return cautions;
  }
}

function certainly(local, value) {
  if (!local.categorical) return { limits: [[value, value, value]], quantiles: SHARES.map(() => value) };
  const means = local.final ? [local.isProbability ? value : NaN] : local.labels.map((_, n) => +(n === value));
  return { limits: means.map((mean) => [mean, mean, mean]), quantiles: null };
}
