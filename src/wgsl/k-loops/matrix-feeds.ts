// How each type of operand gets from its buffer into the subgroup-matrix loop's stage.
//
// A fetch only loads, and all conversion waits until the store, so that the loads overlap the product.

import { range } from '../../integers.js';
import type { SourceWriter } from '../../source-writer.js';
import { type BlockType, bytesFor, isBlock } from '../../tensor/element-type.js';
import { LOADED_TYPES, STRETCH } from '../blocks.js';
import { plus, vectorOf } from '../generate/elements.js';
import { declareSide, masked, narrowIndices, type Side, wideIndex } from '../generate/sides.js';
import type { PanelAxis, SideLayout } from '../generate/spec.js';
import type { FusedWgslKernel } from '../kernel.js';

/** One element of the stage: its WGSL type, and the operand's elements that it holds. */
export interface StageVector {
  type: 'vec2<u32>' | 'vec4<u32>';
  length: number;
}

export interface Feed {
  /** Along which a vector's elements lie. */
  axis: PanelAxis;
  /** The type of `SIDE_fetch(lane, p)`, which `declare` writes. */
  fetched: string;
  declare(out: SourceWriter): void;
  /** The consecutive vectors of the stage that one fetch gives. */
  vectorsOf(fetched: string): string[];
}

const define = (out: SourceWriter, name: string, type: string, body: () => void) =>
  out.block(`fn ${name}(lane: u32, p: u32) -> ${type}`, body).line();

/** f16 and i8 keep their bits and their layout, with zeros past k. */
function bitsFeed(kernel: FusedWgslKernel, side: Side, layout: SideLayout, { type, length }: StageVector): Feed {
  const [data, view] = [`${side}_data`, `let view = params.${side};`];
  const fours = range(length / 4).map((i) =>
    layout.axis === 'steps' ? `lane, ${plus('p', 4 * i)}` : `${plus('lane', 4 * i)}, p`,
  );
  function declare(out: SourceWriter): void {
    out.line(declareSide(side, layout.wide ? type : 'u32'));
    if (layout.wide) {
      // A select here would make the fetch wait for its data before the product starts.
      define(out, `${side}_fetch`, type, () => {
        out.line(view).block('if (p < params.k)', () => out.line(`return ${data}[${wideIndex(layout.axis, length)}];`));
        out.line(`return ${type}();`);
      });
      return;
    }
    const [bits, perWord, words] = kernel.types[side] === 'i8' ? ['i8', 4, 'u32'] : ['i16', 2, 'vec2<u32>'];
    const four = vectorOf((i) => `from_${bits}(${data}[at.${i} / ${perWord}u], at.${i})`);
    define(out, `${side}_four`, words, () =>
      out.line(`${view}\nlet at = ${narrowIndices(layout.axis)};\nreturn to_${bits}x4(${masked(layout, four)});`),
    );
    define(out, `${side}_fetch`, type, () =>
      out.line(`return ${type}(${fours.map((at) => `${side}_four(${at})`).join(', ')});`),
    );
  }
  return { axis: layout.axis, fetched: type, declare, vectorsOf: (fetched) => [fetched] };
}

const COLUMN = 'params.b.offset + min(lane, params.b.last_row) * params.b.row_stride';

/** q4_0 is decoded in f16 itself, two values to an instruction. */
function declareQ4_0(out: SourceWriter): void {
  out.line('struct Fetched { block: u32, head: u32, words: vec4<u32> }').line();
  define(out, 'b_fetch', 'Fetched', () => {
    out.line(`let block = ${COLUMN} + min(p, params.last_step) / ${STRETCH}u * ${bytesFor('q4_0', 1) / 2}u;`);
    out.line('return Fetched(block, b_data[block / 2u], four_words(block / 2u + 1u));');
  });
  out.block('fn b_vector(fetched: Fetched, run: u32) -> vec4<u32>', () => {
    out.line('let codes = values_after(fetched.block, fetched.head, fetched.words);');
    out.line('let scale = bitcast<vec2<f16>>((fetched.head >> (fetched.block % 2u * 16u)) & 0xffffu).x;');
    out.line('let pair = select(codes.xy, codes.zw, run % 2u == 1u);\nlet shift = run / 2u * 4u;');
    out.line('return vec4(nibbles_as_halves(pair.x, shift, scale), nibbles_as_halves(pair.y, shift, scale));');
  });
}

function declareDecoded(out: SourceWriter, type: BlockType): void {
  const { scales, codes } = LOADED_TYPES[type];
  out.line(`struct Fetched { scales: ${scales}, codes: ${codes} }`).line();
  define(out, 'b_fetch', 'Fetched', () => {
    out.line(`let column = ${COLUMN};\nlet step = min(p, params.last_step) / ${STRETCH}u * ${STRETCH}u;`);
    out.line(`return Fetched(${type}_scales(column, step), ${type}_codes(column, step));`);
  });
  const halves = (run: string) => `bitcast<vec2<u32>>(vec4<f16>(${type}_four(fetched.codes, fetched.scales, ${run})))`;
  out.block('fn b_vector(fetched: Fetched, run: u32) -> vec4<u32>', () =>
    out.line(`return vec4(${halves('2u * run')},\n  ${halves('2u * run + 1u')});`),
  );
}

/** A stretch of quantized weights, decoded to f16. */
const blockFeed = (type: BlockType): Feed => ({
  axis: 'steps',
  fetched: 'Fetched',
  declare(out) {
    out.line(declareSide('b', 'u32'));
    if (type === 'q4_0') declareQ4_0(out);
    else declareDecoded(out, type);
    out.line();
  },
  vectorsOf: (fetched) => range(4).map((run) => `b_vector(${fetched}, ${run}u)`),
});

/** Beside blocks, the lowering has rounded A to f16 already. */
export function feedOf(kernel: FusedWgslKernel, side: Side, layout: SideLayout, vector: StageVector): Feed {
  const type = kernel.types[side];
  return isBlock(type) ? blockFeed(type) : bitsFeed(kernel, side, layout, vector);
}
