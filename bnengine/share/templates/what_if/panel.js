// A card for each node, with its controls and its distribution beside the baseline. Names and
// levels only ever become text nodes.

const MODES = { given: "seen", set: "set" };
const START =
  "This is the baseline. Click a variable and give it a value, either seen in people or set for " +
  "everyone, and the others follow.";
const GUIDE =
  "A value that is seen picks out the people who " +
  "have it, and so also tells of its causes. A value that is set is imposed on everyone, and " +
  "changes only its effects, if the arcs are causal. Blue is now, with a 95% interval in " +
  "brackets, and grey is the baseline. For a number, the bands hold 50% and 95% of people. " +
  "The baseline is the model's, and differs from the data's where a model fits poorly.";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A band of a track, between two shares of its width.
function band(className, from, to) {
  const made = element("i", { className });
  const [left, right] = [from, to].map((share) => 100 * clip(share, 0, 1));
  Object.assign(made.style, { left: `${left}%`, width: `${right - left}%` });
  return made;
}

function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share < 1 && share > 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

// Writes numbers with the digits that this much `spread` calls for.
function inDigitsOf(spread) {
  const digits = clip(2 - Math.floor(Math.log10(spread || 1)), 0, 12);
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (value) => value.toLocaleString("en-GB", { ...format, signDisplay: "negative", useGrouping: "min2" });
}

class Card {
  constructor(local, baseline, changed) {
    Object.assign(this, { local, baseline });
    const option = (text, value) => element("option", { value }, text);
    this.input = local.categorical
      ? element("select", {}, option("any", ""), ...local.levels.map(option))
      : element("input", { type: "number", step: "any", placeholder: "any" });
    const modes = Object.entries(MODES).slice(0, local.final ? 1 : 2);
    this.mode = element("select", {}, ...modes.map(([value, text]) => option(text, value)));
    this.input.ariaLabel = `Value of ${local.name}`;
    this.mode.ariaLabel = `Whether ${local.name} is seen or set`;
    this.body = element("div", { className: "rows" });
    const parents = local.parents.length ? `from ${local.parents.join(", ")}` : "no parents";
    this.root = element(
      "section",
      { onchange: changed },
      element("h3", {}, local.name),
      element("p", { className: "parents" }, parents),
      element("div", { className: "controls" }, this.input, this.mode),
      this.body,
      element("p", { className: "parents" }, local.meaning && `This is ${local.meaning}.`),
    );
  }

  // Null if it is left free.
  get value() {
    const { value, validity } = this.input;
    if (value === "") return validity.badInput ? NaN : null;
    return this.local.categorical ? this.local.levels[value] : Number(value);
  }

  // A `value` of null, or a level that it does not have, leaves it free.
  choose(value, mode = "given") {
    const { categorical, levels, final } = this.local;
    const shown = categorical ? levels.indexOf(value) : value;
    this.input.value = value === null || (categorical && shown < 0) ? "" : shown;
    this.mode.value = final ? "given" : mode;
  }

  show({ limits, quantiles }) {
    const { local, baseline } = this;
    const known = this.value !== null;
    this.root.className = known ? this.mode.value : "";
    const spread = baseline.quantiles ? baseline.quantiles[4] - baseline.quantiles[0] : 1;
    const write = local.isProbability ? percent : inDigitsOf(spread);
    const rows = limits.map(([estimate, lower, upper], n) => {
      const usual = baseline.limits[n][0];
      const track = element("div", { className: "track" });
      if (local.isProbability) {
        track.append(band("now", 0, estimate), band("usual", 0, usual));
        if (!known) track.append(band("interval", lower, upper));
      } else if (quantiles) {
        const low = Math.min(quantiles[0], baseline.quantiles[0]);
        const width = Math.max(quantiles[4], baseline.quantiles[4]) - low || 1;
        for (const [kind, own] of [["now", quantiles], ["usual", baseline.quantiles]]) {
          const at = own.map((value) => (value - low) / width);
          track.append(band(`${kind} faint`, at[0], at[4]), band(kind, at[1], at[3]));
        }
        track.dataset.low = write(low);
        track.dataset.high = write(low + width);
      }
      const interval = known ? "" : ` (${write(lower)} to ${write(upper)})`;
      const label = local.kind === "risk" ? "risk" : local.labels[n];
      return element(
        "div",
        { className: "row" },
        element("span", { className: "label" }, label),
        element("span", {}, element("b", {}, Number.isNaN(estimate) ? "" : write(estimate)), interval),
        track,
        element("span", { className: "was" }, estimate === usual ? "" : `was ${write(usual)}`),
      );
    });
    this.body.replaceChildren(...rows);
    this.tag = known ? `${MODES[this.mode.value]}: ${this.value}` : this.change(limits, write);
  }

  // In a few words, for the picture: the second of two levels, or else the one that moves most.
  change(limits, write) {
    const { local, baseline } = this;
    const moves = limits.map(([estimate], n) => Math.abs(estimate - baseline.limits[n][0]));
    const n = limits.length === 2 ? 1 : Math.max(moves.indexOf(Math.max(...moves)), 0);
    const [before, now] = [baseline.limits[n][0], limits[n][0]].map(write);
    const obvious = limits.length === 1 || (limits.length === 2 && /^(1|yes|true)$/i.test(local.labels[n]));
    return before === now ? "" : `${obvious ? "" : `${local.labels[n]}: `}${before} → ${now}`;
  }
}

// `scene` is that of a picture to stand beside the cards, and `scenario` one to begin with.
class Panel {
  constructor(root, description, scene, scenario = []) {
    const predictor = (this.predictor = new Predictor(description));
    const shown = [...predictor.locals].filter(([name]) => predictor.nodes.includes(name));
    const card = (name, local) => new Card(local, predictor.baseline.get(name), () => this.redraw());
    this.cards = new Map(shown.map(([name, local]) => [name, card(name, local)]));
    this.status = element("p", { role: "status" });
    this.reset = element("button", { type: "button", onclick: () => this.clear() }, "Clear all");
    this.grid = element("div", { className: "cards" }, ...[...this.cards.values()].map((one) => one.root));
    const figure = element("div", { className: "picture" });
    root.append(
      element("div", { className: "bar-of-state" }, this.status, this.reset),
      scene ? element("div", { className: "beside" }, figure, this.grid) : this.grid,
      ...[GUIDE, ...predictor.notes].map((note) => element("p", { className: "guide" }, note)),
    );
    this.picture = scene && new Picture(figure, scene, (name) => this.focus(name));
    root.whatIf = this;
    for (const [name, value, mode] of scenario) this.cards.get(name)?.choose(value, mode);
    this.redraw();
  }

  // [name, value, mode] for each variable that has a value.
  get scenario() {
    const all = [...this.cards].map(([name, card]) => [name, card.value, card.mode.value]);
    return all.filter(([, value]) => value !== null);
  }

  focus(name) {
    const card = this.cards.get(name);
    if (!card) return;
    this.grid.scrollTop = card.root.offsetTop;
    card.input.focus();
  }

  clear() {
    for (const card of this.cards.values()) card.choose(null);
    this.redraw();
  }

  redraw() {
    const chosen = this.scenario;
    const pairs = (wanted) => chosen.filter(([, , mode]) => mode === wanted).map((one) => one.slice(0, 2));
    const words = chosen.map(([name, value, mode]) => `${name} = ${value} (${MODES[mode]})`).join(", ");
    this.reset.disabled = !chosen.length;
    try {
      const { found, cautions } = this.predictor.whatIf(pairs("given"), pairs("set"));
      for (const [name, card] of this.cards) card.show(found.get(name));
      this.say([words ? `${words}.` : START, ...cautions], cautions.length);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      for (const card of this.cards.values()) [card.root.className, card.tag] = ["unanswered", ""];
      this.say([error.message], true);
    }
    this.picture?.tag((name) => this.cards.get(name)?.tag ?? "");
  }

  say(sentences, warning) {
    this.status.textContent = sentences.join(" ");
    this.status.className = warning ? "caution" : "";
  }
}
