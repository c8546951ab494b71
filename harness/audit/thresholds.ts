// Conditions under which a kernel might turn to a path for large shapes. A fault behind one runs in no other case.

import { batchOf, type Case } from '../model/case.js';

export interface Threshold {
  condition: string;
  isPassedBy(testCase: Case): boolean;
}

export const THRESHOLDS: readonly Threshold[] = [
  { condition: 'm > 2048', isPassedBy: ({ m }) => m > 2048 },
  { condition: 'n > 8192', isPassedBy: ({ n }) => n > 8192 },
  { condition: 'k > 4096', isPassedBy: ({ k }) => k > 4096 },
  { condition: 'batch·m·n > 2¹⁶', isPassedBy: (one) => batchOf(one) * one.m * one.n > 2 ** 16 },
  { condition: 'n·k > 2²⁰', isPassedBy: ({ n, k }) => n * k > 2 ** 20 },
  { condition: 'm·n·k > 2²²', isPassedBy: ({ m, n, k }) => m * n * k > 2 ** 22 },
];
