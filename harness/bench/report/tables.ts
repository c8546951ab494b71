// The report as tables of text, which the terminal and the HTML page both show.

import { counted } from '../../counted.js';
import { groupBy } from '../../group-by.js';
import { shapeLabel } from '../comparison.js';
import { geometricMean, type Interval } from '../interval.js';
import { type BenchReport, candidateLabel, type MicroResult, type Result } from '../results.js';

export interface Table {
  title: string;
  /** The first `labels` columns hold names, and the rest figures. */
  labels: number;
  head: string[];
  rows: string[][];
}

type Figure = number | null | undefined;
type Cell<Row> = (row: Row, index: number) => string;

const shown = (format: (value: number) => string) => (value: Figure) =>
  typeof value === 'number' ? format(value) : '';
export const rate = shown((value) => (value >= 100 ? value.toFixed(0) : value.toPrecision(3)));
const percent = shown((value) => `${(100 * value).toFixed(value < 0.1 ? 1 : 0)}%`);
export const times = shown((value) => `${value.toFixed(2)}×`);
export const bounds = ({ least, greatest }: Interval): string => `${least.toFixed(2)} to ${greatest.toFixed(2)}`;
const versus = ({ versusBaseline: interval, baselineVerdict }: Partial<Result> = {}) =>
  interval ? `${baselineVerdict === 'indistinguishable' ? '~' : ''}${times(interval.ratio)} (${bounds(interval)})` : '';
const extra = shown((value) => `${value < 1 ? '' : '+'}${(100 * (value - 1)).toFixed(1)}%`);
const size = (bytes: number) => (bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${bytes / 2 ** 20} MiB`);

export const placeOf = ({ backend, software }: Pick<Result, 'backend' | 'software'>): string =>
  software ? `${backend} (software adapter)` : backend;

interface Columns<Row> {
  labels: Record<string, Cell<Row>>;
  figures: Record<string, Cell<Row>>;
}

/** Columns are keyed by their heads. One with nothing in it is left out. */
function table<Row>(title: string, rows: readonly Row[], { labels, figures }: Columns<Row>): Table {
  const filled = (cells: Record<string, Cell<Row>>) => Object.entries(cells).filter(([, cell]) => rows.some(cell));
  const columns = [...filled(labels), ...filled(figures)];
  const body = rows.map((row, index) => columns.map(([, cell]) => cell(row, index)));
  return { title, labels: filled(labels).length, head: columns.map(([head]) => head), rows: body };
}

function microTable(results: readonly MicroResult[]): Table {
  const kernels = groupBy(results, candidateLabel).map((parts) => ({
    first: parts[0],
    ...(Object.fromEntries(parts.map((one) => [one.part, one])) as Partial<Record<MicroResult['part'], MicroResult>>),
  }));
  return table(`Micro-kernels on ${placeOf(results[0])}`, kernels, {
    labels: { kernel: ({ first }) => candidateLabel(first), shape: ({ first }) => shapeLabel(first) },
    figures: {
      'GFLOP/s': ({ tile }) => (tile?.problem ? 'FAILED' : rate(tile?.gflops)),
      '±': ({ tile }) => percent(tile?.spread),
      peak: ({ tile }) => percent(tile?.peakFraction),
      paired: ({ tile }) => percent(tile?.pairedPeakFraction),
      'k loop': ({ store }) => percent(store?.relativeTime && Math.max(0, 1 - store.relativeTime)),
      store: ({ store }) => percent(store?.relativeTime),
      'bias+clamp': (parts) => extra(parts['bias-clamp']?.relativeTime),
      'edge tile': (parts) => extra(parts['edge-tile']?.relativeTime),
      'pack A': (parts) => percent(parts['pack-a']?.relativeTime),
      'pack B': (parts) => percent(parts['pack-b']?.relativeTime),
      'vs baseline': ({ tile }) => versus(tile),
    },
  });
}

function productTable(results: readonly Result[]): Table {
  const fastestFirst = (a: Result, b: Result) => (b.gflops ?? 0) - (a.gflops ?? 0);
  const rows = groupBy(results, shapeLabel).flatMap((group) => group.toSorted(fastestFirst));
  const isFirst = (index: number) => index === 0 || shapeLabel(rows[index - 1]) !== shapeLabel(rows[index]);
  return table(`${results[0].type} products on ${placeOf(results[0])}`, rows, {
    labels: {
      shape: (row, index) => (isFirst(index) ? shapeLabel(row) : ''),
      kernel: (row) => `${candidateLabel(row)}${row.chosen ? ` = ${row.chosen}` : ''}${row.peer ? ' (peer)' : ''}`,
    },
    figures: {
      'GFLOP/s': ({ gflops, problem }) => (problem ? 'FAILED' : rate(gflops)),
      '±': ({ spread }) => percent(spread),
      peak: ({ peakFraction }) => percent(peakFraction),
      'device ms': ({ deviceMs }) => rate(deviceMs),
      'call ms': ({ callMs }) => rate(callMs),
      roofline: ({ rooflineFraction }) => percent(rooflineFraction),
      'of copy': ({ m, bandwidthFraction }) => (m === 1 ? percent(bandwidthFraction) : ''),
      'vs peers': ({ versusPeers }) => times(versusPeers),
      'vs 1 thread': ({ versusOneThread }) => times(versusOneThread),
      'vs baseline': (row) => versus(row),
    },
  });
}

export function summaryTable({ summary }: BenchReport): Table {
  return table('Speed as a multiple of the fastest peer on each shape, or of one thread', summary, {
    labels: {
      kernel: (row) => `${candidateLabel(row)} (${row.backend}, ${row.type})`,
      against: ({ against }) => against,
      shapes: ({ shapes, count }) => `${shapes} (${count})`,
    },
    figures: { 'geometric mean': (row) => times(row.geometricMean), minimum: (row) => times(row.minimum) },
  });
}

export function detailTables({ micro, results }: BenchReport): Table[] {
  return [
    ...groupBy(micro, ({ backend }) => backend).map(microTable),
    ...groupBy(results, ({ backend, type }) => `${backend} ${type}`).map(productTable),
  ];
}

export function machineLines({ environment: { engine, processor, peers }, machines, seed }: BenchReport): string[] {
  const ceilings = machines.flatMap(({ backend, adapter, peakGflops, bandwidth }) => {
    const peaks = Object.entries(peakGflops).map(([arithmetic, gflops]) => `${arithmetic} ${rate(gflops)}`);
    return [
      `${backend}${adapter ? ` on ${adapter}` : ', one thread'}: peak GFLOP/s ${peaks.join(', ')}`,
      ...Object.entries(bandwidth).map(([threads, levels]) => {
        const rates = levels.map(({ bytes, read, copy }) => `${size(bytes)} ${rate(read)}/${rate(copy)}`);
        return `${backend} read/copy GB/s${threads === '1' ? '' : `, ${threads} threads`}: ${rates.join(', ')}`;
      }),
    ];
  });
  const versions = Object.entries(peers ?? {}).map((peer) => peer.join(' '));
  return [`${processor}; ${engine}; seed ${seed}`, ...ceilings, ...(peers ? [`peers: ${versions.join(', ')}`] : [])];
}

const VERDICTS = { faster: 'is faster', slower: 'is slower', indistinguishable: 'cannot be told apart' };

/** A sentence for each kernel that was held against the baseline: of its products, or else of its full tile. */
export function baselineLines({ results, micro, baseline }: BenchReport): string[] {
  const compared = (results.length > 0 ? results : micro).filter(({ versusBaseline }) => versusBaseline);
  return groupBy(compared, (row) => [row.backend, row.type, candidateLabel(row)]).map((rows) => {
    const [{ versusBaseline: interval, baselineVerdict }] = rows;
    const name = candidateLabel(rows[0]);
    if (rows.length === 1 && interval) {
      const speed = `${times(interval.ratio)} (${bounds(interval)})`;
      return baselineVerdict === 'indistinguishable'
        ? `${name} cannot be told apart from ${baseline}: ${speed}.`
        : `${name} is ${baselineVerdict} than ${baseline}: ${speed} its speed.`;
    }
    const counts = Object.entries(VERDICTS).flatMap(([verdict, words]) => {
      const { length } = rows.filter((row) => row.baselineVerdict === verdict);
      return length > 0 ? `${words} on ${counted(length, 'shape')}` : [];
    });
    const mean = geometricMean(rows.flatMap((row) => row.versusBaseline?.ratio ?? []));
    return `Against ${baseline}, ${name} ${counts.join(', ')}; the geometric mean is ${times(mean)}.`;
  });
}

/** Problems, each once for a candidate, then what could not run, then notes. */
export function remarkLines({ micro, results, unavailable, notes }: BenchReport): string[] {
  const failed = [...micro, ...results].filter(({ problem }) => problem);
  const problems = groupBy(failed, (row) => `${row.backend} ${candidateLabel(row)}`).map(([row, ...more]) => {
    const where = `${row.backend} ${shapeLabel(row)}${more.length > 0 ? ` and ${more.length} more` : ''}`;
    return `${row.peer ? 'peer failed:' : 'FAIL'} ${candidateLabel(row)}, ${where}: ${row.problem}`;
  });
  return [...problems, ...unavailable.map((why) => `unavailable: ${why}`), ...notes.map((note) => `note: ${note}`)];
}
