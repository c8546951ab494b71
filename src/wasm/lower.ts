// Lowers each program to one launch: records that describe it, and scratch for each thread.

import type { DeviceBuffer, Plan, WasmBackend, WasmBuffer, WasmLaunch } from '../backend.js';
import { planOf } from '../backend.js';
import { UsageError } from '../errors.js';
import { ceilDiv, range, roundUp } from '../integers.js';
import type { Program } from '../kernel/ops/program.js';
import { operandsOf } from '../kernel/ops/table.js';
import { type Blocking, blockDepthOf, blockingOf } from './blocking.js';
import { type FusedWasmKernel, HANDS, type Hand, operandAt, panelOf, tileLayoutOf } from './kernel.js';
import { type Pass, passesOf, stepRecord } from './passes.js';
import { plainTailOf } from './plain-tail.js';
import { expandedBytes, type Fields, RECORDS, RecordWriter } from './records.js';
import { emptySide, sideOf } from './sides.js';

const LONGEST_AXIS = 2 ** 31 - 1;
/** Threads' scratch lies this far apart, so that no two write to one pair of cache lines. */
const THREAD_GAP = 128;

type PlannedPass = ReturnType<typeof planPass>;

function planPass(kernel: FusedWasmKernel, pass: Pass, lanes: Record<Hand, number>) {
  const { matmul, steps } = pass;
  const k = matmul?.k ?? 0;
  const [left, right] = HANDS.map((hand) =>
    matmul ? sideOf(kernel, hand, matmul[operandAt(kernel, hand)], { k, lanes }) : emptySide(lanes[hand]),
  );
  return { k, blockDepth: blockDepthOf(kernel, k, lanes.left, right), left, right, steps };
}

/** The bytes of each kind of scratch that one thread needs. */
function scratchSizes(
  kernel: FusedWasmKernel,
  passes: PlannedPass[],
  { blockRows, blockCols, lanes, carries }: Blocking & { lanes: Record<Hand, number>; carries: boolean },
) {
  const { rows, cols, width, accBytes } = tileLayoutOf(kernel);
  const tileBytes = rows * width * accBytes;
  const panelsOf = (hand: Hand, blockLanes: number) => {
    const { tileLanes, bytes } = panelOf(kernel, hand);
    return passes.reduce((most, { [hand]: side, k, blockDepth }) => {
      const panels = ceilDiv(Math.min(blockLanes, lanes[hand] - side.directLanes), tileLanes);
      return Math.max(most, panels * bytes(Math.min(k, blockDepth)));
    }, 0);
  };
  return {
    leftPanel: panelsOf('left', rows),
    rightPanels: panelsOf('right', blockCols),
    partials: carries ? (blockRows / rows) * (blockCols / cols) * tileBytes : 0,
    spilled: tileBytes,
    staged: tileBytes,
    dense: width * accBytes,
    held: width * accBytes,
    expanded: expandedBytes(kernel.types.b),
  };
}

/** Where each run of like k blocks starts: the first block, those between, and the last, which may be shallower. */
function runStartsOf({ k, blockDepth }: PlannedPass): number[] {
  const last = Math.max(0, ceilDiv(k, blockDepth) - 1) * blockDepth;
  return [...new Set([0, Math.min(blockDepth, last), last])];
}

/** Every k block but the first of all starts from the partial sums, and every one but the last of all saves them. */
function writeRuns(records: RecordWriter, passes: PlannedPass[], tail?: Fields<'Plain'>): number | undefined {
  const plain = tail && records.add('Plain', tail);
  let next: number | undefined;
  for (const pass of passes.toReversed()) {
    const sides = { left: records.add('Side', pass.left), right: records.add('Side', pass.right) };
    let end = pass.k;
    for (const start of runStartsOf(pass).toReversed()) {
      const steps = [
        ...(pass === passes[0] && start === 0 ? [] : [stepRecord('add-partial')]),
        ...(end === pass.k ? pass.steps : []),
        ...(next === undefined ? [] : [stepRecord('save-partial')]),
      ];
      let ops: number | undefined;
      for (const step of steps.toReversed()) ops = records.add('Op', step, { next: ops });
      next = records.add(
        'Run',
        { start, end, depth: Math.min(pass.blockDepth, end - start) },
        { next, ops, plain, ...sides },
      );
      end = start;
    }
  }
  return next;
}

function launchOf(
  backend: WasmBackend,
  kernel: FusedWasmKernel,
  program: Program,
  repeats: number,
  allocate: (byteLength: number) => WasmBuffer,
): WasmLaunch | undefined {
  const [rows, cols] = tileLayoutOf(kernel).transposed ? [program.n, program.m] : [program.m, program.n];
  const lanes = { left: rows, right: cols };
  const passes = passesOf(kernel, program.ops).map((pass) => planPass(kernel, pass, lanes));
  if (passes.length === 0 || rows === 0 || cols === 0) return undefined;
  const longest = passes.reduce((most, { k }) => Math.max(most, k), Math.max(rows, cols));
  if (longest > LONGEST_AXIS) throw new UsageError(`on wasm m, n and k are at most ${LONGEST_AXIS}, not ${longest}`);

  const carries = passes.length > 1 || passes[0].k > passes[0].blockDepth;
  const depth = passes.reduce((most, { blockDepth }) => Math.max(most, blockDepth), 1);
  const k = passes.reduce((sum, pass) => sum + pass.k, 0);
  const inPlace = passes.every(({ right }) => right.directLanes === cols);
  const blocking = blockingOf(kernel, { rows, cols, k, depth, carries, inPlace }, backend.threads);
  const { threads, blocks } = blocking;

  // Each kind of scratch is a buffer of exactly its size, so that a sanitizer sees a k loop run past its panels.
  const perThread = (bytes: number) => {
    const stride = threads > 1 ? roundUp(bytes, THREAD_GAP) + THREAD_GAP : bytes;
    const buffer = allocate(stride * threads);
    return { buffer, stride, at: (thread: number) => buffer.address + thread * stride };
  };
  const scratch = Object.entries(scratchSizes(kernel, passes, { lanes, carries, ...blocking })).map(
    ([field, bytes]) => [field, perThread(bytes)] as const,
  );
  const tiles = perThread(4 * RECORDS.Tile.length);
  for (const thread of range(threads)) {
    const areas = Object.fromEntries(scratch.map(([field, area]) => [field, area.at(thread)]));
    const tile = new RecordWriter();
    tile.add('Tile', { repeats, ...areas });
    backend.write(tiles.buffer, thread * tiles.stride, tile.bytesAt(0));
  }

  const records = new RecordWriter();
  const fields = { rows, cols, ...blocking, tiles: tiles.at(0), tileStride: tiles.stride };
  const tail = carries || repeats !== 1 ? undefined : plainTailOf(kernel, passes[0].steps);
  const offset = records.add('Product', fields, { firstRun: writeRuns(records, passes, tail) });
  const buffer = allocate(records.byteLength);
  backend.write(buffer, 0, records.bytesAt(buffer.address));
  const { module } = kernel;
  const product = buffer.address + offset;
  if (threads === 1) return { module, entry: 'runAll', args: [product, blocks] };
  return { module, entry: 'runBlock', args: [product], tasks: blocks };
}

function buffersOf({ ops }: Program): DeviceBuffer[] {
  const operands = ops.flatMap((op) => operandsOf(op).map(({ value }) => value));
  return operands.flatMap((value) => (typeof value === 'object' && 'buffer' in value ? [value.buffer] : []));
}

/** A launch holds bare addresses, which may since have been given to another tensor. */
function whileLive(plan: Plan, buffers: DeviceBuffer[]): Plan {
  const checked = <T>(work: () => Promise<T>) =>
    buffers.some(({ disposed }) => disposed)
      ? Promise.reject(new UsageError('this product, or one of its tensors, has been disposed'))
      : work();
  return { ...plan, run: () => checked(plan.run), time: (repeats) => checked(() => plan.time(repeats)) };
}

/**
 * `repeats` is how often the k loop and its ops run on each tile while its panels are at hand. For a benchmark, 0
 * leaves packing alone, and a large count on a product of one tile leaves the micro-kernel alone.
 */
export function lowerWasm(
  backend: WasmBackend,
  kernel: FusedWasmKernel,
  programs: readonly Program[],
  repeats = 1,
): Plan {
  const temporaries: WasmBuffer[] = [];
  const allocate = (byteLength: number) => temporaries[temporaries.push(backend.allocate(byteLength)) - 1];
  try {
    const launches = programs.flatMap((program) => launchOf(backend, kernel, program, repeats, allocate) ?? []);
    return whileLive(planOf(backend, launches, temporaries), [...temporaries, ...programs.flatMap(buffersOf)]);
  } catch (error) {
    for (const buffer of temporaries) buffer.dispose();
    throw error;
  }
}
