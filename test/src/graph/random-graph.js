// Seeded random graphs, each node with the interval in which a naive evaluation puts each of its values.

import * as assert from 'uvu/assert';
import { compile, graph } from '#src/graph/index.js';
import { range } from '#src/integers.js';
import { input, roundTo } from '#src/tensor/index.js';
import { createRandom } from '#src/tensor/random.js';

/** Four f32 ULP, which covers WGSL's division and square root. */
const SLACK = 2 ** -21;

const FLOAT = {
  add: (x, y) => x + y,
  sub: (x, y) => x - y,
  mul: (x, y) => x * y,
  div: (x, y) => x / y,
  min: Math.min,
  max: Math.max,
};
const INTEGER = { ...FLOAT, mul: Math.imul, div: (x, y) => (y === 0 ? 0 : x / y) };

const indicesOf = (lengths) =>
  lengths.reduce((starts, length) => starts.flatMap((start) => range(length).map((at) => [...start, at])), [[]]);

/** A node and its intervals. `at` broadcasts. */
function tracked(node, intervalAt) {
  const { type, lengths } = node;
  const cells = indicesOf(lengths).map((index) => {
    const [low, high] = intervalAt(index);
    // Fusing leaves the rounding out, so both the rounded and the unrounded value are right.
    return [Math.min(low, roundTo(type, low)), Math.max(high, roundTo(type, high))];
  });
  const at = (index) =>
    cells[lengths.reduce((flat, length, axis) => flat * length + (index.at(axis - lengths.length) % length), 0)];
  return { node, cells, at };
}

function combine(type, op, left, right) {
  if (type === 'i32') return Array(2).fill(INTEGER[op](left[0], right[0]) | 0);
  const corners = left.flatMap((x) => right.map((y) => FLOAT[op](x, y)));
  const slack = SLACK * Math.max(...corners.map(Math.abs));
  return [Math.min(...corners) - slack, Math.max(...corners) + slack];
}

/** A sum that may be taken in any order. */
function sum(type, terms) {
  if (type === 'i32') return terms.reduce((total, term) => combine(type, 'add', total, term), [0, 0]);
  const total = (part) => terms.reduce((so, term) => so + part(term), 0);
  const slack = SLACK * terms.length * total(([low, high]) => Math.max(-low, high));
  return [total(([low]) => low) - slack, total(([, high]) => high) + slack];
}

function productTerms(type, a, b, index) {
  const [batch, [row, column]] = [index.slice(0, -2), index.slice(-2)];
  return range(a.node.lengths.at(-1)).map((step) =>
    combine(type, 'mul', a.at([...batch, row, step]), b.at([...batch, step, column])),
  );
}

function randomGraph(type, seed) {
  const random = createRandom(seed, type);
  const inputs = {};
  const made = [];
  const size = () => random.pick([1, 2, 3, 5, 9]);
  const number = () => random.pick(type === 'i32' ? [-3, -1, 0, 2, 7] : [-3, -0.25, 0, 2, 1.5]);
  const thinned = (lengths) =>
    lengths.slice(random.pick([0, 0, 1, 2])).map((length) => random.pick([1, length, length]));

  function fresh(lengths, [low, high] = type === 'i32' ? [-50, 50] : [-2, 2]) {
    const name = `x${Object.keys(inputs).length}`;
    inputs[name] = input(lengths).type(type).uniform(random.integer(0, 1e9), low, high).host();
    return tracked(graph.input(name, type, lengths), (index) => Array(2).fill(inputs[name].at(...index)));
  }
  const constant = (value) => tracked(graph.fill(type, [], value), () => [value, value]);
  const binary = (op, x, y) => tracked(x.node[op](y.node), (index) => combine(type, op, x.at(index), y.at(index)));

  function product(a, n = size()) {
    const b = fresh([...thinned(a.node.lengths.slice(0, -2)), a.node.lengths.at(-1), n]);
    const plain = a.node.matmul(b.node);
    if (random.uniform() < 0.7) return tracked(plain, (index) => sum(type, productTerms(type, a, b, index)));
    const [existing, productScale, existingScale] = [fresh(thinned(plain.lengths)), number(), number()];
    const scaled = (interval, scale) => combine(type, 'mul', interval, [scale, scale]);
    return tracked(a.node.axpby(b.node, existing.node, { productScale, existingScale }), (index) =>
      sum(type, [
        ...productTerms(type, a, b, index).map((term) => scaled(term, productScale)),
        scaled(existing.at(index), existingScale),
      ]),
    );
  }

  function partner({ node: { lengths } }) {
    return random.pick([
      () => constant(number()),
      () => fresh(thinned(lengths)),
      () => fresh(thinned(lengths)),
      () => fresh(lengths.length < 4 ? [2, ...lengths] : lengths),
      () => random.pick(made.filter(({ node }) => `${node.lengths}` === `${lengths}`)),
      () => product(fresh([...lengths.slice(0, -1), size()]), lengths.at(-1)),
    ])();
  }

  function root(x) {
    const positive = type === 'i32' ? x : binary('max', x, constant(0.25));
    const ends = ([low, high]) =>
      type === 'i32'
        ? Array(2).fill(Math.sqrt(low) | 0)
        : [Math.sqrt(low) * (1 - SLACK), Math.sqrt(high) * (1 + SLACK)];
    return tracked(positive.node.sqrt(), (index) => ends(positive.at(index)));
  }

  const arithmetic = (x) =>
    binary(random.pick(['add', 'sub', 'mul', 'min', 'max']), ...random.shuffle([x, partner(x)]));
  const steps = [
    ...Array(7).fill(arithmetic),
    (x) =>
      binary(
        'div',
        x,
        random.pick([constant(number() || 4), fresh(thinned(x.node.lengths), type === 'i32' ? [-3, 4] : [1, 3])]),
      ),
    (x) => tracked(x.node.neg(), (index) => combine(type, 'sub', [0, 0], x.at(index))),
    root,
    (x) => product(x),
  ];
  made.push(product(fresh([...range(random.integer(0, 2)).map(() => random.integer(1, 3)), size(), size()])));
  while (made.length < 7) {
    const next = random.pick(steps)(made.at(-1));
    if (type === 'i32' || next.cells.flat().every((end) => Math.abs(end) < 1e4)) made.push(next);
  }
  return { inputs, outputs: [made.at(-1), random.pick(made)] };
}

/** Checks a random graph fused and unfused, and gives the fused plan. */
export async function checkRandomGraph(backend, type, seed) {
  const { inputs, outputs } = randomGraph(type, seed);
  let plan;
  for (const fuse of [false, true]) {
    const compiled = await compile(
      backend,
      outputs.map(({ node }) => node),
      { fuse },
    );
    plan = compiled.plan;
    const used = Object.entries(inputs).filter(([name]) => new RegExp(`^${name}:`, 'm').test(plan));
    const results = await compiled.run(Object.fromEntries(used));
    compiled.dispose();
    for (const [output, { cells }] of outputs.entries()) {
      const { values } = results[output];
      assert.is(values.length, cells.length);
      const at = cells.findIndex(([low, high], cell) => !(values[cell] >= low && values[cell] <= high));
      assert.is(at, -1, `seed ${seed}, output ${output}: value ${at} is ${values[at]}, outside ${cells[at]}\n${plan}`);
    }
  }
  return plan;
}
