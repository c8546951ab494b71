// The ways in which a manifest promises less than it did. Each takes cases away, and so may hide a fault.

import type { SizeRule, SizeRules } from '../../src/kernel/sizes.js';
import { AXES } from '../../src/kernel/sizes.js';
import type { Contract, DirectOperand, DirectSpec } from '../../src/manifest/direct/kernel.js';
import { dependenciesOf } from '../../src/manifest/direct/names.js';
import { settingsOf, shapeUnder } from '../../src/manifest/direct/shape.js';
import type { ElementType } from '../../src/tensor/element-type.js';
import { RELAXED_MACHINES } from '../../src/wasm/features.js';
import { groupBy } from '../group-by.js';
import { ACTIVATION_ERROR } from '../reference/activations.js';
import { FORMATS } from '../reference/formats.js';
import { ANY_SUBGROUP_SIZE } from '../sanitize/wgsl/subgroup-layout.js';
import { type Change, heapChange, storageChanges, varyChanges } from './loosened-values.js';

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

/** Where the sizes depend on numbers that vary, under each setting that both versions have. */
function shapeChanges(before: DirectSpec, after: DirectSpec): Change[] {
  const between = (was: SizeRules, is: SizeRules) => AXES.flatMap((axis) => sizeChanges(axis, was[axis], is[axis]));
  if (!before.varyingShape && !after.varyingShape) return between(before.shape, after.shape);
  const vary = { ...before.vary, ...after.vary };
  const stated = [before, after].flatMap((spec) =>
    Object.values(spec.varyingShape ?? {}).flatMap(({ min, max = 0, multiples }) =>
      dependenciesOf(spec, [min, max, ...multiples]),
    ),
  );
  const hadIt = ([name, value]: [string, number]) => before.vary[name]?.includes(value) ?? true;
  const changes = settingsOf(vary, [...new Set(stated)])
    .filter((setting) => Object.entries(setting).every(hadIt))
    .flatMap((setting) => {
      const under = (spec: DirectSpec) =>
        shapeUnder(spec, Object.fromEntries(Object.entries(setting).filter(([name]) => name in spec.vary)));
      const when = Object.entries(setting).map((pair) => pair.join(' = '));
      return between(under(before), under(after))
        .filter((change) => change[3])
        .map(([key, ...rest]): [string, Change] => [key, [`${key} at ${when.join(', ')}`, ...rest]]);
    });
  return groupBy(changes, ([key]) => key).map(([[, first]]) => first);
}

function operandChanges(name: string, before: DirectOperand, after: DirectOperand): Change[] {
  const rangeOf = ({ range, type }: DirectOperand) => range ?? [FORMATS[type].least, FORMATS[type].greatest];
  const [[wasLeast, wasGreatest], [least, greatest]] = [rangeOf(before), rangeOf(after)];
  const rounded = after.precision !== undefined && narrower(before.precision ?? before.type, after.precision);
  const shrunk = !!after.range && (least > wasLeast || greatest < wasGreatest);
  const blockOf = ({ quantized = 0 }: DirectOperand) => (quantized === 'row' ? Infinity : quantized);
  const [wasLow, wasHigh] = before.scaleRange ?? [-Infinity, Infinity];
  const fewerScales = !!after.scaleRange && (after.scaleRange[0] > wasLow || after.scaleRange[1] < wasHigh);
  return [
    [`the block of contract.precision.${name}`, before.quantized, after.quantized, blockOf(after) > blockOf(before)],
    [`contract.range.${name}.d`, before.scaleRange, after.scaleRange, fewerScales],
    [`types.${name}`, before.type, after.type, narrower(before.type, after.type)],
    [`contract.align of ${name}`, before.align, after.align, after.align > before.align],
    [`contract.range.${name}`, before.range, after.range, shrunk],
    [`contract.precision.${name}`, before.precision, after.precision, rounded],
    [`shared of ${name}`, before.shared, after.shared, after.shared && !before.shared],
  ];
}

function libertyChanges(before: Contract, after: Contract): Change[] {
  const bytesOf = ({ overread }: Contract) => (overread === 'any' ? Infinity : overread);
  const errorOf = ({ activationError = ACTIVATION_ERROR }: Contract) => activationError;
  const fewerMachines =
    !!after.relaxed && (before.relaxed ?? RELAXED_MACHINES).some((name) => !after.relaxed?.includes(name));
  const [[wasLeast, wasGreatest], [least, greatest]] = [before, after].map(
    ({ subgroups }) => subgroups ?? ANY_SUBGROUP_SIZE,
  );
  return [
    ['contract.activationError', before.activationError, after.activationError, errorOf(after) > errorOf(before)],
    ['contract.relaxed', before.relaxed, after.relaxed, fewerMachines],
    ['contract.overread', before.overread, after.overread, bytesOf(after) > bytesOf(before)],
    ['contract.nan', before.nan, after.nan, before.nan === 'propagate' && after.nan !== 'propagate'],
    ['contract.repeatable', before.repeatable, after.repeatable, before.repeatable && !after.repeatable],
    ['contract.subgroups', before.subgroups, after.subgroups, least > wasLeast || greatest < wasGreatest],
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
    ...shapeChanges(before, after),
    ['types.acc', before.types.acc, after.types.acc, narrower(before.types.acc, after.types.acc)],
    ...kept.flatMap((name) => operandChanges(name, before.operands[name], after.operands[name])),
    ...libertyChanges(before.contract, after.contract),
    heapChange(before, after),
    ...(after.zeroed ?? []).map(
      (name): Change => [`scratch.${name}.zeroed`, undefined, true, !before.zeroed?.includes(name)],
    ),
    ...varyChanges(before, after),
    ...storageChanges(before, after),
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
