// Turns a kernel's failing cases into a few findings, each shrunk and diagnosed.

import type { KernelInfo } from '../../src/kernel/info.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { RunOptions } from '../isolation/session.js';
import { type Case, caseId } from '../model/case.js';
import type { Failure } from '../model/report.js';
import type { Fault, Verdict } from '../model/verdict.js';
import { Inquiry, symptomOf } from './inquiry.js';
import { shrink } from './shrink.js';
import { describeDivergence, describeValues, workOf } from './what.js';
import { describeWhen } from './when.js';

export type Finding = Omit<Failure, 'seed' | 'replay'>;

/** Seconds for shrinking one finding, and again for diagnosing it. A software GPU builds pipelines slowly. */
const SECONDS_ALLOWED = { wasm: 10, wgsl: 20 };

/** Running these again costs a timeout, or tells nothing new. */
const NOT_RERUN = ['timeout', 'compile'];

/** Faults that point at a line sort before symptoms that show only an effect. */
const rank = (symptom: string) => ['mismatch', 'unwritten', 'input-changed', 'timeout'].indexOf(symptom);

const sentencesOf = (...sentences: (string | undefined)[]) => sentences.filter(Boolean).join(' ');

const isLocated = (fault?: Fault) => (fault?.places?.length ?? 0) > 0;

/** A hang is not shrunk, but cases beside it that pass are quick, and show the conditions of the hang. */
function neighboursOf(one: Case, { mr, nr, kr }: KernelInfo['tile']): Case[] {
  return [1, 2, kr, 2 * kr + 1].flatMap((more) =>
    [0, 1].map((tiles) => ({ ...one, m: one.m + tiles * mr, n: one.n + tiles * nr, k: one.k + more })),
  );
}

async function smallestOf(inquiry: Inquiry, symptom: string, mayShrink: boolean): Promise<Case> {
  const { tile } = inquiry.kernel;
  const all = inquiry.cases(symptom);
  const located = all.filter((one) => isLocated(inquiry.faultOf(one)));
  const sizeOf = (one: Case) => (workOf(one) + (one.k === 0 ? 1000 : 0)) * caseId(one).length;
  const [start] = (located.length > 0 ? located : all).sort((left, right) => sizeOf(left) - sizeOf(right));
  if (mayShrink && symptom === 'timeout') await inquiry.first(neighboursOf(start, tile), () => true);
  if (!mayShrink || NOT_RERUN.includes(symptom)) return start;
  const sameWay = (fault: Fault) => symptomOf(fault) === symptom && (located.length === 0 || isLocated(fault));
  return shrink(start, tile, (cases) => inquiry.first(cases, sameWay));
}

async function investigate(inquiry: Inquiry, symptom: string, mayShrink: boolean) {
  const { kernel } = inquiry;
  inquiry.allow(SECONDS_ALLOWED[kernel.backend]);
  const smallest = await smallestOf(inquiry, symptom, mayShrink);
  inquiry.allow(SECONDS_ALLOWED[kernel.backend]);
  const seen = NOT_RERUN.includes(symptom) ? undefined : await inquiry.lookAt(smallest);
  // A race may not show again, and then the first verdict stands without a grid.
  const fault = (seen?.verdict.fault ?? inquiry.faultOf(smallest)) as Fault;
  // After a race or a stray write, the values may fit a story that is not the cause.
  const scrambled = ['race', 'stray-write'].some((other) => inquiry.cases(other).length > 0);
  const sentences: string[] = [];
  if (seen?.clues && !inquiry.run.data && (symptom === 'unwritten' || (symptom === 'mismatch' && !scrambled))) {
    const clues = symptom === 'mismatch' ? seen.clues : { positions: seen.clues.positions };
    sentences.push(...(await describeValues(inquiry, smallest, clues, inquiry.cases(symptom))));
    if (symptom === 'mismatch') sentences.push(await describeDivergence(inquiry, smallest));
  }
  const when = describeWhen(inquiry.cases(symptom), inquiry.cases(), kernel.tile);
  const { m, n, k } = smallest;
  return { finding: { case: caseId(smallest), ...fault, m, n, k, grid: seen?.verdict.grid }, sentences, when };
}

export async function findingsOf(
  judge: IsolatedJudge,
  kernel: KernelInfo,
  verdicts: readonly Verdict[],
  run: RunOptions,
  options: { shrink: boolean; hints: boolean },
): Promise<Finding[]> {
  const inquiry = new Inquiry(judge, kernel, verdicts, run);
  const symptoms = verdicts.flatMap(({ fault }) => (fault ? [symptomOf(fault)] : []));
  const findings: Finding[] = [];
  let earlier: string[] = [];
  for (const symptom of [...new Set(symptoms)].sort((left, right) => rank(left) - rank(right))) {
    const { finding, sentences, when } = await investigate(inquiry, symptom, options.shrink);
    const shape = `${finding.m}×${finding.n}×${finding.k}`;
    const sameCause =
      earlier.includes(when.condition) || earlier.includes(shape) || earlier.includes(symptom) || undefined;
    // The first sign of a cause tells the whole story. A later one shows only where the first did not stop the run.
    const diagnosis = sentencesOf(...sentences, sameCause || symptom === 'compile' ? '' : when.sentence);
    const first = findings.findLast((one) => !one.sameCause);
    if (sameCause && first) first.diagnosis = sentencesOf(diagnosis, first.diagnosis);
    findings.push({ ...finding, count: symptoms.filter((one) => one === symptom).length, diagnosis, sameCause });
    // Among wrong values, one that happens to equal the poison looks unwritten.
    earlier = [when.condition, shape, ...(symptom === 'mismatch' ? ['unwritten'] : [])];
  }
  if (kernel.abi === 'direct' && options.hints) {
    const hint = await (await import('./hints.js')).hintFor(judge, kernel as DirectKernel, verdicts, run);
    findings[0].diagnosis = sentencesOf(findings[0].diagnosis, hint);
  }
  return findings;
}
