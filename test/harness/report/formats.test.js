import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { outcomeOf } from '#harness/model/outcome.js';
import { renderAnnotations, renderStepSummary, withoutCommands } from '#harness/report/github.js';
import { renderJunit } from '#harness/report/junit.js';
import { broken, failing, kernelOf, reportOf, unavailable } from './reports.js';

const MARKUP = '<b>&"]]> | [a](b) ``` 100%,x:y\u0000\u001b\ud800\uffff\r\n::error::x ##[error]';
const marked = reportOf([failing({ message: MARKUP }, { name: MARKUP, notes: [MARKUP], manifest: 'a,b.kernel.json' })]);
const gap = kernelOf({ notChecked: [{ name: 'races', why: 'unknown construct' }] });

const countsIn = (xml) =>
  /<testsuites .*tests="(\d+)" failures="(\d+)" errors="(\d+)" skipped="(\d+)"/.exec(xml).slice(1).map(Number);

test('the gate passes nothing unchecked that --allow does not name', () => {
  const code = (kernels, allow) => outcomeOf(reportOf(kernels, { gate: allow && { allow } }));
  assert.equal([code([gap]), code([gap], []), code([gap], ['tile']), code([gap], ['races'])], [0, 3, 3, 0]);
  const lacking = [kernelOf(), unavailable({ optional: true })];
  assert.equal([code(lacking), code(lacking, []), code(lacking, ['half']), code(lacking, ['h*'])], [0, 3, 0, 0]);
  assert.is(code([failing()], ['*']), 1);
});

test('JUnit shows a failure or an error exactly when the run does not pass', () => {
  const counts = (kernels, allow) => countsIn(renderJunit(reportOf(kernels, { gate: allow && { allow } })));
  assert.equal(counts([kernelOf()]), [1, 0, 0, 0]);
  assert.equal(counts([failing(), broken()]), [2, 2, 0, 0]);
  assert.equal(counts([failing({ kind: 'slower' }, { suites: kernelOf().suites })]), [2, 1, 0, 0]);
  assert.equal(counts([unavailable()]), [1, 0, 1, 0]);
  assert.equal(counts([gap], []), [2, 0, 1, 0]);
  assert.equal(counts([gap], ['races']), [2, 0, 0, 1]);
  assert.equal(counts([], []), [1, 0, 0, 1]);
});

test("a kernel's words stay text in XML", () => {
  const xml = renderJunit(marked);
  assert.match(xml, '&lt;b&gt;&amp;&quot;]]&gt;');
  const tag = /<\?xml.*\?>|<\/?(testsuites?|testcase|propert(y|ies)|failure|system-out)( \w+="[^"<>\n]*")*\/?>/g;
  assert.not.match(xml.replace(tag, '').replace(/&(amp|lt|gt|quot);|\n/g, ''), /[<>&\p{Cc}\p{Cs}\uffff]/u);
});

test("a kernel's words stay text in Markdown", () => {
  const [outside, inside, after] = renderStepSummary(marked).split(/^````(?:text)?$/m);
  assert.not.match(outside, /<b>|\[a\]|`/);
  assert.equal(
    outside.match(/^\|.*/gm).map((row) => row.split('|').length),
    [8, 8, 8],
  );
  assert.match(inside, '```');
  assert.is(after.trim(), '');
});

test("a kernel's words stay text in workflow commands", () => {
  const [line, ...more] = renderAnnotations(marked, (file) => file);
  assert.equal(more, []);
  assert.match(line, /^::error file=a%2Cb\.kernel\.json,title=[^:,\n]*::[^\r\n]*100%25[^\r\n]*$/);
  assert.not.match(withoutCommands(` \n  ${MARKUP}`), /^\s*::|##\[/m);
  assert.is(JSON.parse(withoutCommands(JSON.stringify(MARKUP))), MARKUP);
});

test('an annotation goes on the first faulty line that the repository holds', () => {
  const places = [{ file: 'elsewhere' }, { file: 'k.wgsl', line: 12, column: 5 }];
  const [line] = renderAnnotations(reportOf([failing({ places })]), (file) =>
    file === 'k.wgsl' ? 'gpu/k.wgsl' : undefined,
  );
  assert.match(line, /^::error file=gpu\/k\.wgsl,line=12,col=5,title=tile%3A mismatch::1 of 3/);
});

test.run();
