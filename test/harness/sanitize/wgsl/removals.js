// Takes each barrier and guard in turn out of a kernel's shaders, and runs its sanitized cases.

import { wgslMutants } from '#harness/audit/wgsl-mutants.js';
import { examine } from '#harness/judge/judge.js';
import { nodeHost } from '#harness/node/host.js';
import { Sanitizer } from '#harness/sanitize/wgsl/backend.js';
import { openSubject } from '#harness/subjects/open-subject.js';

const seed = 1;

/** Runs one case with every launch's source put through `edit`. */
async function verdictWith(subject, testCase, edit) {
  const { run } = Sanitizer.prototype;
  Sanitizer.prototype.run = function (launches) {
    return run.call(
      this,
      launches.map((launch) => ({ ...launch, source: edit(launch.source) })),
    );
  };
  try {
    return (await examine(subject, testCase, { seed })).verdict;
  } finally {
    Sanitizer.prototype.run = run;
  }
}

/** By a name that is the same in each variant of the shader. */
function removalsIn(source) {
  const removals = new Map();
  const lines = source.split('\n');
  for (const { kind, where, line, column, change, source: changed } of wgslMutants(source)) {
    if (kind !== 'guard' && !(kind === 'barrier' && change.startsWith('dropped'))) continue;
    const before = kind === 'barrier' ? `before ${lines[line].trim()}` : `at ${column} of ${lines[line - 1].trim()}`;
    const name = `${where.split(',')[0]}: ${change} ${before}`;
    removals.set(
      removals.has(name) ? `${name} #${[...removals.keys()].filter((key) => key.startsWith(name)).length}` : name,
      changed,
    );
  }
  return removals;
}

/** The names of all the removals, and of those that no case reports. Throws if the kernel itself fails. */
export async function tryRemovals(kernel) {
  const subject = await openSubject(kernel, nodeHost);
  const cases = subject
    .plan({ seed, quick: false, suites: [kernel.abi === 'fused' ? 'memory' : 'sanitized'] })
    .cases.filter(({ traits }) => traits.run);
  const bySource = new Map();
  const casesOf = new Map();
  for (const testCase of cases.toSorted((a, b) => a.m * a.n * a.k - b.m * b.n * b.k)) {
    const { id, fault, notChecked } = await verdictWith(subject, testCase, (source) => {
      if (!bySource.has(source)) bySource.set(source, removalsIn(source));
      for (const name of bySource.get(source).keys()) casesOf.set(name, (casesOf.get(name) ?? new Set()).add(testCase));
      return source;
    });
    if (fault || notChecked?.length) throw new Error(`${kernel.name} ${id}: ${JSON.stringify(fault ?? notChecked)}`);
  }
  async function isReported(name) {
    for (const testCase of casesOf.get(name)) {
      if ((await verdictWith(subject, testCase, (source) => bySource.get(source).get(name) ?? source)).fault)
        return true;
    }
    return false;
  }
  const survivors = [];
  for (const name of casesOf.keys()) if (!(await isReported(name))) survivors.push(name);
  subject.dispose();
  return { tried: [...casesOf.keys()], survivors };
}
