// Prints the first chart of a benchmark's JSON as SVG: node scripts/chart.js results/NAME.json > docs/NAME.svg

import { readFileSync } from 'node:fs';
import { dotChart } from '#harness/bench/report/chart.js';
import { plotsOf } from '#harness/bench/report/series.js';

process.stdout.write(dotChart(plotsOf(JSON.parse(readFileSync(process.argv[2], 'utf8')))[0]));
