// The ways in which a manifest promises less than it did. Each takes cases away, and so may hide a fault.

import type { SizeRule } from '../../src/kernel/sizes.js';
import { AXES } from '../../src/kernel/sizes.js';
import type { Contract, DirectOperand, DirectSpec } from '../../src/manifest/direct/kernel.js';
import type { ElementType } from '../../src/tensor/element-type.js';
import { FORMATS } from '../reference/formats.js';

type Change = [key: string, before: unknown, after: unknown, looser: boolean];

const narrower = (before: ElementType, after: ElementType) =>
  FORMATS[after].precision < FORMATS[before].precision || FORMATS[after].greatest < FORMATS[before].greatest;

function sizeChanges(axis: string, before: SizeRule, after: SizeRule): Change[] {
  return [
    // A greater `multipleOf` raises the least size too, which is no second change.
    [`shape.${axis}.min`, before.min, after.min, after.min > Math.max(before.min, before.min && after.multipleOf)],
    [`shape.${axis}.max`, before.max, after.max, (after.max ?? Infinity) < (before.max ?? Infinity)],
    [`shape.${axis}.multipleOf`, before.multipleOf, after.multipleOf, before.multipleOf % after.multipleOf !== 0],
  ];
}

function operandChanges(name: string, before: DirectOperand, after: DirectOperand): Change[] {
  const rangeOf = ({ range, type }: DirectOperand) => range ?? [FORMATS[type].least, FORMATS[type].greatest];
  const [[wasLeast, wasGreatest], [least, greatest]] = [rangeOf(before), rangeOf(after)];
  const rounded = after.precision !== undefined && narrower(before.precision ?? before.type, after.precision);
  const shrunk = !!after.range && (least > wasLeast || greatest < wasGreatest);
  return [
    [`types.${name}`, before.type, after.type, narrower(before.type, after.type)],
    [`contract.align of ${name}`, before.align, after.align, after.align > before.align],
    [`contract.range.${name}`, before.range, after.range, shrunk],
    [`contract.precision.${name}`, before.precision, after.precision, rounded],
    [`shared of ${name}`, before.shared, after.shared, after.shared && !before.shared],
  ];
}

function libertyChanges(before: Contract, after: Contract): Change[] {
  const bytesOf = ({ overread }: Contract) => (overread === 'any' ? Infinity : overread);
  return [
    ['contract.overread', before.overread, after.overread, bytesOf(after) > bytesOf(before)],
    ['contract.nan', before.nan, after.nan, before.nan === 'propagate' && after.nan !== 'propagate'],
    ['contract.repeatable', before.repeatable, after.repeatable, before.repeatable && !after.repeatable],
    ['contract.races', before.races, after.races, before.races === 'none' && after.races !== 'none'],
    ...Object.entries(after.limits).map(([name, limit]): Change => {
      const was = before.limits[name];
      return [`contract.limits.${name}`, was, limit, limit > (was ?? 0)];
    }),
  ];
}

/** A sentence for each. */
export function loosenings(before: DirectSpec, after: DirectSpec): string[] {
  const kept = Object.keys(after.operands).filter((name) => Object.hasOwn(before.operands, name));
  const changes: Change[] = [
    ...AXES.flatMap((axis) => sizeChanges(axis, before.shape[axis], after.shape[axis])),
    ['types.acc', before.types.acc, after.types.acc, narrower(before.types.acc, after.types.acc)],
    ...kept.flatMap((name) => operandChanges(name, before.operands[name], after.operands[name])),
    ...libertyChanges(before.contract, after.contract),
  ];
  const varied = ['batch', ...kept.flatMap((name) => [`ld${name}`, `stride${name}`, `offset${name}`])];
  const opsOf = ({ epilogue }: DirectSpec) => epilogue.map(({ op }) => op);
  const spelt = (value: unknown) => JSON.stringify(value) ?? 'unset';
  return [
    ...changes
      .filter((change) => change[3])
      .map(([key, was, is]) => `${key} was ${spelt(was)}, and is now ${spelt(is)}`),
    ...varied
      .filter((name) => before.mentions.includes(name) && !after.mentions.includes(name))
      .map((name) => `the call no longer passes ${name}, so no case varies it`),
    ...opsOf(before)
      .filter((op) => !opsOf(after).includes(op))
      .map((op) => `the epilogue no longer has ${op}`),
  ];
}
