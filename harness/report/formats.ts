// The files that a report can be written as. Each becomes an option of `test`, `gate` and `merge`.

import type { Report } from '../model/report.js';

interface ReportFormat {
  flag: string;
  title: string;
  /** Matches the start of every such file, finished or not. Only these may be replaced. */
  signature: RegExp;
  /** What the file holds while the run is under way, and after it was cut short. */
  unfinished: string;
  render(report: Report): Promise<string>;
}

const UNFINISHED = 'tilecheck did not finish this run';

/** The pages of `bench` too. Release 0.1 marked an unfinished benchmark with a plain sentence. */
export const PAGE_SIGNATURE =
  /^<!doctype html>[\s\S]*<title>tilecheck (passed|did not [a-z ]+|bench)<\/title>|^The benchmark has not finished\.\n$/;

export const REPORT_FORMATS = [
  {
    flag: 'junit',
    title: 'JUnit XML',
    signature: /^<\?xml[^>]*>\s*<testsuites name="tilecheck"/,
    unfinished: `<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="tilecheck" tests="1" failures="0" errors="1">
  <testsuite name="tilecheck" tests="1" failures="0" errors="1">
    <testcase classname="tilecheck" name="run"><error type="unfinished" message="${UNFINISHED}"/></testcase>
  </testsuite>
</testsuites>
`,
    render: async (report) => (await import('./junit.js')).renderJunit(report),
  },
  {
    flag: 'html',
    title: 'one self-contained page',
    signature: PAGE_SIGNATURE,
    unfinished: `<!doctype html>\n<title>${UNFINISHED}</title>\n<h1>${UNFINISHED}</h1>\n`,
    render: async (report) => (await import('./html/report.js')).renderHtml(report),
  },
] as const satisfies readonly ReportFormat[];

export type FormatFlag = (typeof REPORT_FORMATS)[number]['flag'];
