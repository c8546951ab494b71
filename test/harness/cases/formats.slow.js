// Every format that ships can be drawn, with results that can be judged.

import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { jobFor } from '#harness/judge/judge.js';
import { parseCaseId } from '#harness/model/case.js';
import { openFunctionSubject } from '#harness/subjects/direct/function-subject.js';
import { FORMAT_NAMES, formatNamed } from '#src/manifest/formats/index.js';

for (const name of FORMAT_NAMES) {
  test(`${name} has exact data, and finite results in the other families`, () => {
    const buffers = new Set(Object.values(formatNamed(name).fields).flatMap((field) => field.in ?? []));
    const { subject } = openFunctionSubject({
      types: { b: name },
      args: ['m', 'n', 'k', 'a', ...buffers, 'c'],
      run() {},
    });
    for (const data of ['exact', 'fractional', 'large', 'small']) {
      const { expected } = jobFor(subject, parseCaseId(`matmul/m=2,n=8,k=256,data=${data}`), { seed: 1 });
      const [{ low, high }] = expected;
      assert.ok([...low, ...high].every(Number.isFinite), data);
      assert.ok(
        high.some((value) => value !== 0),
        data,
      );
      if (data === 'exact') assert.equal(low, high);
    }
  });
}

test.run();
