// Scales, multipliers and shifts that keep an integer result in view, or put it on ties.

import { clamp } from '../../../src/integers.js';
import type { Random } from '../../../src/tensor/random.js';
import type { Step } from '../../model/problem.js';
import type { Domain } from './domain.js';

/** The largest multiplier that leaves every result 2²⁰ short of overflow. */
const ROOMY_MULTIPLIER = 2 ** 31 - 2 ** 20;

export interface ScalingRequest {
  /** The factor that brings the largest accumulator to the edge of the output's range. */
  factor: number;
  /** Accumulators are multiples of 2^zeros, and the odd multiples are to land on ties. */
  tieZeros?: number;
  /** Any allowed value will do, the extremes too. */
  anything: boolean;
  /** Something is added to the result. Kernels saturate there as often as they wrap, so it must not overflow. */
  leavesRoom: boolean;
  /** Results are to lie far past the output's range, up to this factor of the accumulators. */
  farFactor?: number;
  random: Random;
}

/** Draws for each operand of a requantize, q-scale or shift step, by field. A shift is drawn before its multiplier. */
export function planScaling(step: Step, request: ScalingRequest): (field: string, domain: Domain) => number {
  const { factor, tieZeros, anything, leavesRoom, farFactor, random } = request;
  const far = (most: number) => most * Math.min(1, factor / most) ** (random.uniform() ** 3);
  const odd = () => random.pick(tieZeros === 0 ? [1, 1, 3] : [1]);
  return (field, domain) => {
    if (field === 'x') {
      if (farFactor) return domain.sized(far(farFactor));
      if (tieZeros !== undefined) return domain.near(2 ** -(tieZeros + 1) * odd());
      return domain.near(factor * (0.5 + random.uniform() / 2));
    }
    if (anything) {
      const value = random.uniform() < 0.3 ? domain.extreme() : domain.anywhere();
      return leavesRoom ? domain.fit(clamp(value, -ROOMY_MULTIPLIER, ROOMY_MULTIPLIER)) : value;
    }
    if (field === 'mult') {
      const sign = domain.least < 0 ? random.pick([-1, 1]) : 1;
      return domain.fit(sign * (tieZeros === undefined ? random.integer(2 ** 30, 2 ** 31 - 1) : 2 ** 30));
    }
    if (step.op === 'shift-left') return domain.fit(random.integer(1, 4));
    const halvings = Math.floor(-Math.log2(farFactor ? far(farFactor) : factor));
    const shift = tieZeros ?? clamp(halvings - random.integer(0, 1), 0, 30);
    return domain.fit(step.op === 'q-scale' ? shift : shift + 1);
  };
}
