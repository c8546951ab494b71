// About how long a further case takes, so that an inquiry spends its time on the cheap ones.

import { harnessSeconds } from '../cases/cost.js';
import { batchOf, type Case } from '../model/case.js';

/** Between a plain run and one with every access checked. */
const SECONDS_PER_PRODUCT = 5e-9;

export const workOf = (one: Case): number => batchOf(one) * one.m * one.n * (one.k + 1);

/** Only a few workgroups of such a case run, however large it is. */
const MOST_SAMPLED_SECONDS = 0.05;

export function secondsOf(one: Case): number {
  const seconds = harnessSeconds(one) + SECONDS_PER_PRODUCT * workOf(one);
  return one.traits.run === 'sampled' ? Math.min(seconds, MOST_SAMPLED_SECONDS) : seconds;
}

/** It is too slow to be run by the hundred. */
export const isCostly = (one: Case): boolean => secondsOf(one) > 0.01;

export const cheapestFirst = (cases: readonly Case[]): Case[] => cases.toSorted((a, b) => secondsOf(a) - secondsOf(b));

/** The first case, and as many after it as fit. */
export function withinSeconds(cases: readonly Case[], seconds: number): Case[] {
  let left = seconds;
  return cases.filter((one, index) => {
    left -= secondsOf(one);
    return index === 0 || left >= 0;
  });
}

export function spreadOver<T>(items: readonly T[], count: number): T[] {
  const takenBefore = (index: number) => Math.floor((index * count) / items.length);
  return items.filter((_, index) => takenBefore(index + 1) > takenBefore(index));
}
