// Puts a pass's shader together: parameters, bindings, the k loop, the ops and the entry point.

import { range } from '../../integers.js';
import { SourceWriter } from '../../source-writer.js';
import type { FusedWgslKernel } from '../kernel.js';
import { bindingElement, writeEpilogue } from './epilogue.js';
import { withLibrary } from './library.js';
import type { KLoop, ShaderSpec } from './spec.js';

export const ENTRY = 'main';

const VIEW_FIELDS = ['offset', 'row_stride', 'col_stride', 'last_row'] as const;

function writeParameters(out: SourceWriter, { views, scalars }: ShaderSpec): void {
  out.line(`struct View { ${VIEW_FIELDS.map((field) => `${field}: u32`).join(', ')} }`).line();
  out.block('struct Parameters', () => {
    for (const view of views) out.line(`${view}: View,`);
    for (const { name, type } of scalars) out.line(`${name}: ${type},`);
  });
  out.line().line('@group(0) @binding(0) var<uniform> params: Parameters;');
}

function writeBindings(out: SourceWriter, { bindings, sides, wideCells }: ShaderSpec): void {
  bindings.forEach((binding, index) => {
    // The k loop declares A and B, in the types that it loads.
    if (sides && /^[ab]_data$/.test(binding.name)) return;
    const access = binding.stores ? 'read_write' : 'read';
    const type = `array<${bindingElement(binding, wideCells)}>`;
    out.line(`@group(0) @binding(${index + 1}) var<storage, ${access}> ${binding.name}: ${type};`);
  });
  out.line();
}

/** Compilers inline the ops into every run that is written out, and take seconds over more than this many in all. */
const MOST_UNROLLED_OPS = 160;

/** Writes `finish_run`, which applies the ops to the cells of run `i` that lie inside both the tile and the output. */
function writeFinishRun(out: SourceWriter, loop: KLoop, { wideCells }: ShaderSpec): void {
  out.block('fn finish_run(run: Run, i: u32, origin: vec2<u32>, local: u32, slice: u32)', () => {
    const corner = 'vec2(params.m, params.n)';
    out.line(`let corner = ${loop.overhangs ? `min(${corner}, origin + vec2(MR, NR))` : corner};`);
    out.line(`let row = origin.x + ${loop.place[0]};\nlet col = origin.y + ${loop.place[1]};`);
    // Each slice of a split k has its own rows of the output.
    const finish = (sum: string, col: string) => out.line(`finish(${sum}, slice * params.m + row, ${col});`);
    out.block('if (row < corner.x && col < corner.y)', () => {
      const finishFirst = () => finish('rest.x', 'j').line('rest = rest.yzwx;');
      if (wideCells || loop.runLength === 1) finish('run', 'col');
      else out.line('var rest = run;').block('for (var j = col; j < min(col + 4u, corner.y); j++)', finishFirst);
    });
  });
}

function writeFinishes(out: SourceWriter, { runs }: KLoop, { unrolled, ops }: ShaderSpec): void {
  const finish = (i: string) => out.line(`finish_run(sums[${i}], ${i}, origin, local, slice);`);
  if (unrolled && runs * ops.length <= MOST_UNROLLED_OPS) for (const i of range(runs)) finish(`${i}u`);
  else out.block(`for (var i = 0u; i < ${runs}u; i++)`, () => finish('i'));
}

/** Tiles run down bands of this many rows, so that those which run together share their operands in the cache. */
const BAND = 8;

function writeEntry(out: SourceWriter, loop: KLoop, spec: ShaderSpec): void {
  const builtins = spec.sides ? (loop.builtins ?? []) : [];
  const inputs = [
    '@builtin(workgroup_id) group: vec3<u32>',
    '@builtin(local_invocation_index) local: u32',
    ...builtins.map((name) => `@builtin(${name}) ${name}: u32`),
  ];
  out.line('@compute @workgroup_size(INVOCATIONS)');
  out.block(`fn ${ENTRY}(${inputs.join(', ')})`, () => {
    out.line('let job = params.first_job + group.y * params.grid_width + group.x;');
    out.block('if (job >= params.end_job)', () => out.line('return;'));
    out.line('let tile = job % params.tiles;');
    out.line('let slice = job / params.tiles;');
    out.line(`let band = tile / (${BAND}u * params.tile_cols) * ${BAND}u;`);
    out.line(`let height = min(${BAND}u, params.tiles / params.tile_cols - band);`);
    out.line('let within = tile - band * params.tile_cols;');
    out.line('let origin = vec2((band + within % height) * MR, within / height * NR);');
    if (spec.sides) {
      out.line('let first = slice * params.slice_steps;');
      out.line('let end = min(first + params.slice_steps, params.k);');
      out.line(`var sums = multiply(${['origin', 'local', 'first', 'end', ...builtins].join(', ')});`);
    } else {
      out.line('var sums = Sums();');
    }
    writeFinishes(out, loop, spec);
  });
}

/** A hand-written k loop comes first and unchanged, so that its lines keep their numbers. */
export function generateShader(kernel: FusedWgslKernel, loop: KLoop, spec: ShaderSpec): string {
  const { tile, types, written } = kernel;
  const out = new SourceWriter();
  out.line(`// ${spec.ops.map(({ op }) => op).join(', ')}`);
  if (spec.sides) for (const directive of loop.directives ?? []) out.line(directive);
  out.line().line(`const MR = ${tile.mr}u;\nconst NR = ${tile.nr}u;\nconst KR = ${tile.kr}u;`);
  out.line(`const INVOCATIONS = ${loop.invocations}u;`);
  out.line(`alias Acc = ${types.acc};`);
  out.line(`alias Run = ${loop.runLength === 4 ? 'vec4<Acc>' : 'Acc'};\nalias Sums = array<Run, ${loop.runs}>;`).line();
  writeParameters(out, spec);
  writeBindings(out, spec);
  if (spec.sides) {
    loop.write(out, spec.sides, spec.unrolled);
    out.line();
  }
  writeEpilogue(out, spec);
  out.line();
  writeFinishRun(out, loop, spec);
  out.line();
  writeEntry(out, loop, spec);
  return (spec.sides && written ? `${written.text}\n` : '') + withLibrary(out.toString());
}
