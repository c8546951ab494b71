// Holds the tables of the docs to the lists in the code. docs.slow.js runs the samples, and follows the links.

import { readFileSync } from 'node:fs';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { SUITE_NAMES } from '#harness/check/accounting.js';
import { FAILURE_KINDS, WARNING_NAMES } from '#harness/model/verdict.js';

const TABLES = [
  ['failures.md', 'Kinds of failure', FAILURE_KINDS],
  ['failures.md', 'Warnings', WARNING_NAMES],
  ['suites.md', 'Suites', SUITE_NAMES],
];

for (const [page, heading, names] of TABLES) {
  test(`"${heading}" in ${page} has one row for each name`, () => {
    const sections = readFileSync(`docs/${page}`, 'utf8').split(/^## /m);
    const section = sections.find((text) => text.startsWith(`${heading}\n`));
    const rows = [...section.matchAll(/^\| `([\w-]+)` \|/gm)].map(([, name]) => name);
    assert.equal(rows.sort(), [...names].sort());
  });
}

test.run();
