// The findings of a few cases, without the time that a whole run takes.

import * as assert from 'uvu/assert';
import { findingsOf } from '#harness/explain/findings.js';
import { loadKernel } from '#src/node/load-kernel.js';
import { SEED, variant, withJudge } from './direct-kernels.js';

/** Thins a quick plan to one in `every` of its cases, and a full one to about as many. The large ones are left out. */
export function thinPlans(judge, every) {
  const ask = judge.ask.bind(judge);
  judge.ask = async (question, request) => {
    if (question === 'aim') return undefined;
    const answer = await ask(question, request);
    if (question !== 'plan') return answer;
    return {
      ...answer,
      ids: answer.ids.filter(
        (id, index) => index % (request.quick ? every : 4 * every) === 0 && !/^(large|drawn)|=\d{3}|vast|high/.test(id),
      ),
    };
  };
}

/** Of a fixture, on a thinned quick run and on `cases`. The other options are those of `variant`. */
export async function findingsFor(name, { cases = [], every = 7, hints = true, ...change } = {}) {
  const kernel = await loadKernel(variant(name, change));
  return withJudge(kernel, async (judge) => {
    thinPlans(judge, every);
    const { ids } = await judge.ask('plan', { seed: SEED, quick: true });
    const verdicts = await judge.judge([...ids, ...cases], { seed: SEED });
    assert.ok(
      verdicts.some(({ fault }) => fault),
      `${name} passed`,
    );
    return findingsOf(judge, kernel, verdicts, { seed: SEED }, { shrink: true, hints });
  });
}

/** All that a user reads of them. */
export const wordsOf = (findings) => findings.map(({ message, diagnosis }) => `${message}\n${diagnosis}`).join('\n');
