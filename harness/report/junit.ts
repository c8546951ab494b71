// A report as JUnit XML: a test suite for each kernel, and in it a test case for each of its suites.

import { counted } from '../counted.js';
import { labelOf } from '../model/labels.js';
import { blockingWarnings, describeGap, describeWarning, gapsOf } from '../model/outcome.js';
import type { Failure, KernelReport, Report } from '../model/report.js';
import { printable, spellOut } from './printable.js';
import { formatFailure } from './terminal.js';

interface TestCase {
  name: string;
  result?: { tag: 'failure' | 'error' | 'skipped'; type: string; message: string; text?: string };
}

type Attributes = Record<string, string | number | undefined>;

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;' };

/** XML has no way at all to write most control characters, lone surrogates, U+FFFE and U+FFFF. */
const escaped = (line: string) =>
  printable(line)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, spellOut)
    .replace(/[&<>"]/g, (character) => ENTITIES[character]);

const text = (lines: string) => lines.split('\n').map(escaped).join('\n');

function element(tag: string, attributes: Attributes, content = ''): string {
  const pairs = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? '' : ` ${key}="${escaped(String(value))}"`,
  );
  return `<${tag}${pairs.join('')}${content ? `>${content}</${tag}>` : '/>'}`;
}

const parent = (tag: string, attributes: Attributes, children: string[]) =>
  element(tag, attributes, `\n${children.join('\n')}\n`);

function failureResult(kernel: KernelReport, failures: Failure[], summary?: string): TestCase['result'] {
  const [first] = failures;
  return {
    tag: 'failure',
    type: first?.kind ?? 'mismatch',
    message: [summary, first?.message.split('\n')[0]].filter(Boolean).join(': '),
    text: failures.map((failure) => formatFailure(kernel, failure)).join('\n\n'),
  };
}

function testCasesOf(report: Report, kernel: KernelReport): TestCase[] {
  const ofCases = kernel.failures.filter((failure) => failure.case && failure.kind !== 'slower');
  // One example stands for its cause in every suite.
  const suites = kernel.suites.map(({ name, cases, failed }) => ({
    name,
    result: failed > 0 ? failureResult(kernel, ofCases, `${failed} of ${counted(cases, 'case')} failed`) : undefined,
  }));
  const whole = kernel.failures
    .filter((failure) => !ofCases.includes(failure) || suites.every(({ result }) => !result))
    .map((failure) => ({ name: failure.kind, result: failureResult(kernel, [failure]) }));
  const gaps = gapsOf(report, kernel).map(
    (gap): TestCase => ({
      name: gap.kind === 'unavailable' ? 'available' : gap.name,
      result: { tag: gap.blocks ? 'error' : 'skipped', type: gap.kind, message: describeGap(gap) },
    }),
  );
  const warnings = blockingWarnings(report, kernel).map(
    ({ name, message }): TestCase => ({ name, result: { tag: 'failure', type: 'warning', message } }),
  );
  return [...suites, ...whole, ...gaps, ...warnings];
}

function countsOf(cases: readonly TestCase[], seconds: number): Attributes {
  const count = (tag: string) => cases.filter(({ result }) => result?.tag === tag).length;
  const time = seconds.toFixed(3);
  return { tests: cases.length, failures: count('failure'), errors: count('error'), skipped: count('skipped'), time };
}

export function renderJunit(report: Report): string {
  const { adapter, ...environment } = report.environment;
  const properties = Object.entries({ seed: report.seed, ...environment, adapter: adapter?.description })
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => element('property', { name, value }));
  const suites = report.kernels
    .map((kernel) => ({ ...kernel, name: labelOf(kernel), tests: testCasesOf(report, kernel) }))
    .filter(({ tests }) => tests.length > 0);
  // Some CI services refuse a file with no test in it, so a run that had nothing to do says why.
  const message = report.notes?.join(' ') ?? '';
  const idle: TestCase = { name: 'nothing to check', result: { tag: 'skipped', type: 'empty', message } };
  const idleSuite = { name: 'tilecheck', manifest: undefined, seconds: 0, notes: [], warnings: [], tests: [idle] };
  const shown = suites.length > 0 ? suites : [idleSuite];
  const children = shown.map(({ name, manifest, seconds, notes, warnings, tests }) =>
    parent('testsuite', { name, ...countsOf(tests, seconds) }, [
      parent('properties', {}, properties),
      ...tests.map(({ name: test, result }) => {
        const type = result?.tag === 'skipped' ? undefined : result?.type;
        const inner = result && element(result.tag, { type, message: result.message }, text(result.text ?? ''));
        return element('testcase', { classname: name, name: test, file: manifest }, inner);
      }),
      element('system-out', {}, text([...warnings.map(describeWarning), ...notes].join('\n'))),
    ]),
  );
  const seconds = shown.reduce((sum, suite) => sum + suite.seconds, 0);
  const allTests = shown.flatMap(({ tests }) => tests);
  const counts = countsOf(allTests, seconds);
  return `<?xml version="1.0" encoding="UTF-8"?>\n${parent('testsuites', { name: 'tilecheck', ...counts }, children)}\n`;
}
