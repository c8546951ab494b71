// Reads `--epilogue`: each step is OP, or OP=VALUE:VALUE, where a value is a name, a number or a rounding policy.

import { UsageError } from '../../src/errors.js';
import { OP_NAMES, OPS, type OpName, ROUNDING_POLICIES } from '../../src/kernel/ops/table.js';
import { appliesTo } from '../../src/kernel/ops/validate.js';
import type { DirectManifest } from '../../src/manifest/schema.js';
import { suggest } from '../../src/suggest.js';
import type { ElementType } from '../../src/tensor/element-type.js';

export type Step = NonNullable<DirectManifest['epilogue']>[number];

const EPILOGUE_OPS: readonly string[] = OP_NAMES.filter((op) => op !== 'matmul' && op !== 'store');
const USUAL_NAMES: Partial<Record<OpName, string>> = { 'col-add': 'bias', 'leaky-relu': 'alpha' };

/** Keys that the module's own functions take. */
const TAKEN_NAMES = ['a', 'b', 'c', 'gpu', '__proto__'];

const NUMBER = /^[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?$/i;
const NAME = /^[A-Za-z_]\w*$/;

const isPolicy = (text: string) => ROUNDING_POLICIES.some((policy) => policy === text);

function usualName(op: OpName, field: string): string {
  return field === 'x' ? (USUAL_NAMES[op] ?? op.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase())) : field;
}

function parseValue(step: string, text: string): string | number {
  if (NUMBER.test(text) && Number.isFinite(Number(text))) return Number(text);
  if (TAKEN_NAMES.includes(text)) throw new UsageError(`--epilogue ${step}: "${text}" is taken. Pick another name.`);
  if (NAME.test(text)) return text;
  throw new UsageError(`--epilogue ${step}: "${text}" is neither a finite number nor a name.`);
}

function parseStep(text: string, acc: ElementType) {
  const [, name, rest] = /^([^=]*)(?:=(.*))?$/s.exec(text) ?? [];
  if (name === 'matmul' || name === 'store')
    throw new UsageError(`--epilogue lists the ops between the matmul and the store. Leave out ${name}.`);
  if (!EPILOGUE_OPS.includes(name))
    throw new UsageError(`--epilogue: there is no op "${name}". ${suggest(name, EPILOGUE_OPS)}`);
  const op = name as Step['op'];
  const { operands, rounds, only } = OPS[op];
  if (!appliesTo(op, acc)) throw new UsageError(`--epilogue: ${op} needs ${only} sums, and this kernel's are ${acc}.`);
  const given = rest?.split(':') ?? [];
  const policy = rounds && (isPolicy(given.at(-1) ?? '') ? given.pop() : 'even');
  const fields = Object.keys(operands);
  if (given.length > fields.length)
    throw new UsageError(`--epilogue ${text}: ${op} takes ${['no value', 'one value', 'two values'][fields.length]}.`);
  // The scale of add-unicast is 1 unless it is given.
  const unnamed = fields.slice(given.length).filter((field) => field !== 'scale');
  return { op, policy: policy as Step['policy'], values: given.map((value) => parseValue(text, value)), unnamed };
}

/** An operand with no value gets its usual name, and a number after that if another has it. */
export function parseEpilogue(texts: readonly string[], acc: ElementType): Step[] {
  const steps = texts.map((text) => parseStep(text.trim(), acc));
  const taken = new Set(steps.flatMap(({ values }) => values));
  const fresh = (usual: string) => {
    let name = usual;
    for (let count = 2; taken.has(name); count++) name = `${usual}${count}`;
    taken.add(name);
    return name;
  };
  return steps.map(({ op, policy, values, unnamed }) => {
    const all = [...values, ...unnamed.map((field) => fresh(usualName(op, field)))];
    return { op, ...(all.length > 0 && { operand: all.length === 1 ? all[0] : all }), ...(policy && { policy }) };
  });
}
