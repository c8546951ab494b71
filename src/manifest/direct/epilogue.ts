// Turns a manifest's epilogue into ops, and finds the operands that they name.

import type { KernelTypes } from '../../kernel/info.js';
import { broadcastAs, OPS, type OperandRole } from '../../kernel/ops/table.js';
import { appliesTo, vectorTypeOf } from '../../kernel/ops/validate.js';
import { isInteger } from '../../tensor/element-type.js';
import type { ManifestDocument, Path } from '../document.js';
import type { DirectManifest } from '../schema.js';
import type { DirectSpec } from './kernel.js';

type Given = NonNullable<DirectManifest['epilogue']>[number];

export const RESERVED_NAME = /^(?:[mnk]|acc|batch|true|false|null|this)$|^(?:ld|stride|offset)/;

export const RESERVED_RULE = 'm, n, k, acc, batch and all names that start with ld, stride or offset are reserved';

/** Each operand that the step gives, by its field in the op, with its place in the manifest. */
function fieldsOf(document: ManifestDocument, { op, operand, policy, ...named }: Given, path: Path) {
  const wanted = Object.keys(OPS[op].operands);
  const listed = operand === undefined ? [] : [operand].flat();
  if (listed.length > wanted.length) {
    throw document.error([...path, 'operand'], `${op} takes ${['no operand', 'one operand', 'two'][wanted.length]}.`);
  }
  const fields = new Map(listed.map((value, index) => [wanted[index], { value, at: [...path, 'operand'] }]));
  for (const [key, value] of Object.entries(named)) {
    if (!wanted.includes(key)) throw document.error([...path, key], `${op} takes no "${key}". Remove it.`, 'key');
    if (fields.has(key)) throw document.error([...path, key], '"operand" gives this already. Remove one.', 'key');
    fields.set(key, { value, at: [...path, key] });
  }
  const missing = wanted.find((key) => !fields.has(key) && key !== 'scale');
  if (missing) throw document.error(path, `${op} needs "${missing === wanted[0] ? 'operand' : missing}". Add it.`);
  if (OPS[op].kind !== 'requantize' && !OPS[op].rounds !== !policy) {
    throw document.error([...path, 'policy'], policy ? `${op} takes none. Remove it.` : `${op} needs one, as "away".`);
  }
  return fields;
}

export function describeEpilogue(document: ManifestDocument, steps: readonly Given[], types: KernelTypes) {
  const roles = new Map<string, OperandRole>().set('a', 'left').set('b', 'right').set('c', 'output');
  const declare = (name: string, role: OperandRole, at: Path) => {
    if (name === 'c' && role === 'matrix') return;
    if (RESERVED_NAME.test(name)) throw document.error(at, `pick another name than "${name}": ${RESERVED_RULE}.`);
    if ((roles.get(name) ?? role) !== role) {
      throw document.error(at, `"${name}" is already an operand of another extent. Pick another name.`);
    }
    roles.set(name, role);
  };
  const epilogue = steps.map((step, index) => {
    const path = ['epilogue', index];
    const row = OPS[step.op];
    if (!appliesTo(step.op, types.acc)) {
      throw document.error([...path, 'op'], `${step.op} needs ${row.only} accumulators, and "acc" is ${types.acc}.`);
    }
    const op: Record<string, string | number> = { op: step.op, ...(step.policy && { policy: step.policy }) };
    for (const [field, { value, at }] of fieldsOf(document, step, path)) {
      op[field] = value;
      if (typeof value === 'string') declare(value, row.operands[field], at);
      else if ('per' in row) op.op = broadcastAs(row, 'scalar');
      else if (row.operands[field] !== 'scalar')
        throw document.error(at, `${step.op} needs a name here, not a number.`);
      if (typeof value === 'number' && isInteger(vectorTypeOf(step.op, types.acc)) && value % 1 !== 0) {
        throw document.error(at, `the accumulator is an integer, so ${value} must be one too.`);
      }
    }
    return op as unknown as DirectSpec['epilogue'][number];
  });
  return { epilogue, roles };
}
