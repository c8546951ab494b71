// Seeded random WGSL expressions whose results the specification fixes to the bit.

import { createRandom } from '#src/tensor/random.js';

/** `<t>` is an operand of type t. Floats stay small multiples of 1/4 (f) or small integers (h), so they are exact. */
const FORMS = {
  u: [
    ...[...'+-*&|^'].map((op) => `(<u> ${op} <u>)`),
    ...['/', '%', '<<', '>>'].map((op) => `(<u> ${op} <U>)`),
    ...[
      '(~<u>)',
      'u32(<i>)',
      'u32(<b>)',
      'u32(<F>)',
      'u32(<W>)',
      'bitcast<u32>(<i>)',
      'bitcast<u32>(abs(<f>))',
      'min(<u>, <u>)',
    ],
    ...[
      'max(<u>, <u>)',
      'select(<u>, <u>, <b>)',
      'extractBits(<u>, <U> % 40, <U> % 40)',
      'insertBits(<u>, <u>, <U> % 40, <U> % 40)',
    ],
    ...[
      'countOneBits',
      'countLeadingZeros',
      'countTrailingZeros',
      'firstLeadingBit',
      'firstTrailingBit',
      'reverseBits',
    ].map((name) => `${name}(<u>)`),
    ...[
      'dot4U8Packed(<u>, <u>)',
      'pack4xU8(<v>)',
      'pack4xU8Clamp(<v>)',
      'pack4xI8Clamp(vec4i(<v>))',
      'pack2x16float(abs(vec2(<f>, <f>)))',
    ],
    ...[
      '<v>[<U> % 4]',
      '<v>.z',
      'dot(<v>, <v>)',
      'pack4x8unorm(unpack4x8unorm(<u>))',
      'pack4x8snorm(unpack4x8snorm(<u>))',
    ],
    ...[
      'pack2x16snorm(unpack2x16snorm(<u>))',
      'pack2x16unorm(unpack2x16unorm(<u>))',
      '(<U> + (1 << 31))',
      '(<U> ^ ((1 << 40) / 1000))',
      '(<U> * (7 / 2))',
    ],
  ],
  i: [
    ...[...'+-*&|^'].map((op) => `(<i> ${op} <i>)`),
    ...[
      '(<i> / <I>)',
      '(<i> % <I>)',
      '(<i> << <U>)',
      '(<i> >> <U>)',
      '(1 << <U>)',
      '(-<i>)',
      '(~<i>)',
      'abs(<i>)',
      'sign(<i>)',
      'i32(<u>)',
    ],
    ...[
      'i32(<f>)',
      'i32(<W>)',
      'clamp(<i>, -100, 100)',
      'min(<i>, <i>)',
      'firstLeadingBit(<i>)',
      'extractBits(<i>, <U> % 40, <U> % 40)',
    ],
    ...[
      'dot4I8Packed(<u>, <u>)',
      'unpack4xI8(<u>).w',
      'select(-1, 2, <B>)',
      '(<I> + -7 / 2 + -7 % 3)',
      '(<I> & (-9 >> 1))',
      'array(3, -4, 5)[<U> % 3]',
    ],
    'frexp(abs(<f>) + 1).exp',
  ],
  f: [
    ...[
      '(<f> + <f>)',
      '(<f> - <f>)',
      '(<F> * trunc(<F>))',
      '(-<f>)',
      'fma(<F>, ceil(<F>), <f>)',
      'min(<f>, <f>)',
      'clamp(<f>, -3, 2.5)',
      '(<F> + 7 / 2 + 7.0 / 2)',
    ],
    ...['round', 'floor', 'fract', 'sign', 'saturate', 'abs'].map((name) => `${name}(<f>)`),
    ...[
      'f32(<i> >> 26)',
      'f32(<u> & 31)',
      'f32(<b>)',
      'step(<f>, <f>)',
      'ldexp(<F>, <I> & 3)',
      'modf(<f>).whole',
      'unpack2x16float(pack2x16float(vec2(<F>, <F>))).y',
    ],
    ...[
      '(mat2x3(<F>, 1, 2, 3, <F>, 0x1.8p1) * vec2(2, round(<F>))).z',
      '(vec3(1, <F>, 2) * mat2x3f(1, 2, 3, 4, 5, 6)).y',
      'cross(vec3(<F>, 1, 2), vec3(3, 4, <F>)).x',
    ],
    '(transpose(mat3x2(<F>, 1, 2, 3, 4, 5)) * mat2x2f(1, -2, 3, 4))[1][<U> % 3]',
  ],
  b: [
    ...['<', '<=', '>', '>=', '==', '!='].flatMap((op) => [...'uif'].map((type) => `((<${type}>) ${op} (<${type}>))`)),
    ...[
      '(!<b>)',
      '(<b> && <b>)',
      '(<b> || <b>)',
      '(<b> & <b>)',
      'bool(<i>)',
      'any((<v>) > (<v>))',
      'all((<v>) != (<v>))',
    ],
  ],
  v: [
    'vec4(<u>, <u>, <u>, 7)',
    'vec4(<v>.wx, <v>.gg)',
    '(<v> + <u>)',
    '(<u> * <v>)',
    '(<v> >> vec4(<U>))',
    'unpack4xU8(<u>)',
    'select(<v>, <v>, (<v>) <= (<v>))',
    'bitcast<vec4u>(-vec4i(<v>))',
  ],
};

const F16_FORMS = {
  u: ['bitcast<u32>(abs(vec2(f16(<F>), 1.5h)))'],
  f: ['f32(f16(<F>) * 2 + 1h)', 'f32(bitcast<vec2h>(pack2x16float(vec2(<F>, <F>))).y)'],
};

/** Capitals are inputs: W is a float of any size. Nothing is constant, since Dawn refuses some constant overflows. */
const LEAVES = {
  U: ['u.x', 'u.y', 'u.z', '(u.w & 7)'],
  I: ['i.x', 'i.y', 'i.z', '(i.w >> 29)'],
  F: ['f.x', 'f.y', 'f.z'],
  B: ['(u.x > u.y)'],
  V: ['u', 'u.wzyx'],
  W: ['(f.x * 1073741824.0)', '(f.y * 65536.0)'],
};

const EDGES = [0, 1, 2, 31, 32, 33, 0x7fffffff, 0x80000000, 0x80000001, 0xffffffff, 0xfffffffe, 0x80ff7f00];

export const INVOCATIONS = 64;

export function randomShader(seed, count, { f16 = false } = {}) {
  const random = createRandom(seed, 'expressions');
  const formsOf = (type) => [...FORMS[type], ...((f16 && F16_FORMS[type]) || [])];
  const expand = (text, depth) =>
    text.replace(/<([a-zA-Z])>/g, (_, type) =>
      depth === 0 || type in LEAVES
        ? random.pick(LEAVES[type.toUpperCase()])
        : expand(random.pick(formsOf(type)), depth - 1),
    );
  const asBits = {
    u: (e) => e,
    i: (e) => `u32(${e})`,
    b: (e) => `u32(${e})`,
    f: (e) => `u32(i32(${e} * 4))`,
    v: (e) => `dot(${e}, vec4u(1, 3, 5, 7))`,
  };
  // Every form comes first at the top of an expression.
  const tops = Object.keys(FORMS).flatMap((type) => formsOf(type).map((form) => asBits[type](form)));
  const expressions = Array.from({ length: count }, (_, index) =>
    expand(tops[index] ?? random.pick(tops), random.integer(0, 2)),
  );
  const source = `${f16 ? 'enable f16;' : ''}
    @group(0) @binding(0) var<storage> words: array<vec4u>;
    @group(0) @binding(1) var<storage, read_write> results: array<u32>;
    @compute @workgroup_size(${INVOCATIONS}) fn main(@builtin(local_invocation_index) lane: u32) {
      let u = words[lane];
      let i = vec4i(u.wxzy);
      let f = vec4f(vec4i(u % 127) - 63) * 0.25;
      ${expressions.map((expression, index) => `results[${index * INVOCATIONS} + lane] = ${expression};`).join('\n')}
    }`;
  const words = Uint32Array.from({ length: 4 * INVOCATIONS }, () =>
    random.uniform() < 0.6 ? random.pick(EDGES) : random.integer(0, 2 ** 32 - 1),
  );
  return { source, expressions, data: { words, results: new Uint32Array(count * INVOCATIONS) } };
}
