// Turns a kernel's failing cases into a few findings, each shrunk and diagnosed.

import type { KernelInfo } from '../../src/kernel/info.js';
import type { DirectKernel } from '../../src/manifest/direct/kernel.js';
import type { IsolatedJudge } from '../isolation/isolated-judge.js';
import type { RunOptions } from '../isolation/session.js';
import { type Case, caseId, parseCaseId } from '../model/case.js';
import type { Failure } from '../model/report.js';
import type { Fault, Grid, Verdict } from '../model/verdict.js';
import { sanitized } from '../sanitize/wgsl/cases.js';
import { EXCUSE_HINTS } from '../sanitize/wgsl/findings.js';
import { cheapestFirst, isCostly, workOf } from './cost.js';
import { Inquiry, symptomOf } from './inquiry.js';
import { shrink } from './shrink.js';
import { Sizing } from './sizing.js';
import { describeDivergence, describeValues, dirtThatMatters } from './what.js';
import { describeWhen } from './when.js';

export type Finding = Omit<Failure, 'seed' | 'replay'>;

/** Seconds for shrinking one finding, and again for diagnosing it. A software GPU builds pipelines slowly. */
const SECONDS_ALLOWED = { wasm: 10, wgsl: 20 };

/** The WGSL sanitizer takes seconds over this many multiplications. */
const MOST_SANITIZED_WORK = 2 ** 20;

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
  const starts = located.length > 0 ? located : all;
  const [start] = starts.every(isCostly)
    ? cheapestFirst(starts)
    : starts.sort((left, right) => sizeOf(left) - sizeOf(right));
  if (mayShrink && symptom === 'timeout') await inquiry.first(neighboursOf(start, tile), () => true);
  if (!mayShrink || NOT_RERUN.includes(symptom)) return start;
  const sameWay = (fault: Fault) => symptomOf(fault) === symptom && (located.length === 0 || isLocated(fault));
  return shrink(start, new Sizing(inquiry.kernel), (cases) => inquiry.first(cases, sameWay));
}

function findingOf(one: Case, fault: Fault, grid?: Grid): Omit<Finding, 'count' | 'diagnosis'> {
  const { m, n, k } = one;
  return { case: caseId(one), ...fault, m, n, k, grid };
}

/** What the WGSL sanitizer finds in a case that failed on the device. A wasm case is sanitized whenever it runs. */
async function sanitizerFinding(inquiry: Inquiry, smallest: Case) {
  if (inquiry.kernel.backend !== 'wgsl' || smallest.traits.run || workOf(smallest) > MOST_SANITIZED_WORK)
    return undefined;
  const one = await inquiry.first([sanitized(smallest)], isLocated);
  return one && findingOf(one, inquiry.faultOf(one) as Fault);
}

async function investigate(inquiry: Inquiry, symptom: string, mayShrink: boolean) {
  const { kernel } = inquiry;
  inquiry.allow(SECONDS_ALLOWED[kernel.backend]);
  const smallest = await smallestOf(inquiry, symptom, mayShrink);
  inquiry.allow(SECONDS_ALLOWED[kernel.backend]);
  const reruns = !NOT_RERUN.includes(symptom);
  const seen = reruns ? await inquiry.lookAt(smallest, symptom === 'mismatch' ? {} : { only: [] }) : undefined;
  // A race may not show again, and then the first verdict stands without a grid.
  const fault = (seen?.verdict.fault ?? inquiry.faultOf(smallest)) as Fault;
  const located = reruns && mayShrink && !isLocated(fault) ? await sanitizerFinding(inquiry, smallest) : undefined;
  // After a race or a stray write, the values may fit a story that is not the cause.
  const scrambled = ['race', 'stray-write'].some((other) => inquiry.cases(other).length > 0);
  const showsValues = symptom === 'unwritten' || (symptom === 'mismatch' && !scrambled);
  const clues = showsValues && !inquiry.run.data ? seen?.clues : undefined;
  const dirt = clues && symptom === 'mismatch' ? await dirtThatMatters(inquiry, smallest) : undefined;
  const sentences = [dirt?.says];
  if (clues) {
    sentences.push(
      ...(await describeValues(inquiry, smallest, dirt ? { positions: clues.positions } : clues, symptom)),
    );
    if (symptom === 'mismatch') sentences.push(await describeDivergence(inquiry, smallest));
  }
  const when = await describeWhen(inquiry, symptom, reruns && mayShrink, dirt?.memory);
  return { finding: findingOf(smallest, fault, seen?.verdict.grid), located, sentences, when };
}

const isSamePlace = (left: Fault, right?: Fault) =>
  left.kind === right?.kind &&
  ['file' as const, 'line' as const].every((key) => left.places?.[0]?.[key] === right.places?.[0]?.[key]);

/** A sanitizer's offer rests on one case. The search for a hint tries it on all, and makes it again if it holds. */
const withoutOffers = (message: string) =>
  Object.values(EXCUSE_HINTS).reduce((text, offer) => text.replace(` ${offer}`, ''), message);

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
    const { finding, located, sentences, when } = await investigate(inquiry, symptom, options.shrink);
    const shape = `${finding.m}×${finding.n}×${finding.k}`;
    const isNew = located !== undefined && !findings.some((one) => isSamePlace(located, one));
    if (isNew) findings.push({ ...located, count: 1, diagnosis: when.sentence });
    const first = findings.findLast((one) => !one.sameCause);
    const isAlike = [when.condition, shape, symptom].some((sign) => earlier.includes(sign));
    const sameCause = (located && isSamePlace(located, first)) || isAlike || undefined;
    // The first sign of a cause tells the whole story. A later one shows only where the first did not stop the run.
    const diagnosis = sentencesOf(...sentences, sameCause || symptom === 'compile' ? '' : when.sentence);
    if (sameCause && first) first.diagnosis = sentencesOf(diagnosis, first.diagnosis);
    findings.push({ ...finding, count: symptoms.filter((one) => one === symptom).length, diagnosis, sameCause });
    // Among wrong values, one that happens to equal the poison looks unwritten.
    earlier = [when.condition, shape, ...(symptom === 'mismatch' ? ['unwritten'] : [])];
  }
  if (kernel.abi === 'direct' && options.hints) {
    const shrunk = findings.map((one) => parseCaseId(one.case));
    const hint = await (await import('./hints.js')).hintFor(judge, kernel as DirectKernel, verdicts, run, shrunk);
    for (const finding of findings) finding.message = withoutOffers(finding.message);
    findings[0].diagnosis = sentencesOf(findings[0].diagnosis, hint);
  }
  return findings;
}
