// What the charts of a benchmark draw: groups of timed results, in which each candidate has a mark of its own.

import { groupBy } from '../../group-by.js';
import { shapeLabel } from '../comparison.js';
import { type BenchReport, candidateLabel, type Result } from '../results.js';
import { placeOf } from './tables.js';

const COLOURS = 8;

/** Paths around the point 0,0. Their count shares no factor with that of the colours, so 40 series differ. */
const OUTLINES = [
  'm-5 0a5 5 0 1 0 10 0a5 5 0 1 0 -10 0',
  'm-4.5 -4.5h9v9h-9z',
  'm-6 5l6 -11l6 11z',
  'm-6 -2h4v-4h4v4h4v4h-4v4h-4v-4h-4z',
  'm-6 -5l6 11l6 -11z',
];
const PEER_OUTLINE = 'm-6 0l6 -6l6 6l-6 6z';

export interface Series {
  name: string;
  /** A class of chart.css. */
  colour: string;
  outline: string;
}

export interface Plot {
  title: string;
  machine: string;
  /** Each has results that may be compared, the fastest first. */
  rows: { label: string; results: Result[] }[];
  series: Series[];
  seriesOf(result: Result): Series;
}

function plotOf(title: string, machine: string, rows: Plot['rows']): Plot {
  const candidates = groupBy(
    rows.flatMap(({ results }) => results),
    candidateLabel,
  );
  const series = candidates.map(([first], index) => ({
    name: candidateLabel(first),
    colour: `s${index % COLOURS}`,
    outline: first.peer ? PEER_OUTLINE : OUTLINES[index % OUTLINES.length],
  }));
  const names = series.map(({ name }) => name);
  const fastestFirst = (results: Result[]) => results.toSorted((a, b) => Number(b.gflops) - Number(a.gflops));
  return {
    title,
    machine,
    rows: rows.map(({ label, results }) => ({ label, results: fastestFirst(results) })),
    series,
    seriesOf: (result) => series[names.indexOf(candidateLabel(result))],
  };
}

/** One plot of products for each backend and type, then one of micro-kernels for each backend. */
export function plotsOf({ results, micro, environment }: BenchReport): Plot[] {
  const machine = ({ backend }: Result) =>
    backend === 'wgsl' ? String(environment.adapter?.description) : `${environment.processor}, ${environment.engine}`;
  const timed = <R extends Result>(rows: R[]) => rows.filter(({ gflops }) => gflops);
  const products = groupBy(timed(results), ({ backend, type }) => `${backend} ${type}`).map((group) => {
    const labelOf = ([first]: Result[]) => `${first.shapeName ?? ''} ${shapeLabel(first)}`.trim();
    const rows = groupBy(group, shapeLabel).map((row) => ({ label: labelOf(row), results: row }));
    return plotOf(`${group[0].type} products on ${placeOf(group[0])}`, machine(group[0]), rows);
  });
  const tiles = groupBy(timed(micro.filter(({ part }) => part === 'tile')), ({ backend }) => backend).map((group) =>
    plotOf(`Micro-kernels on ${placeOf(group[0])}`, machine(group[0]), [{ label: 'a full tile', results: group }]),
  );
  return [...products, ...tiles];
}
