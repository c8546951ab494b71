// Copies part of A or B into a panel, in the panel's type and order. The side and the source's type are constants,
// so each packer holds the code for one type alone. Vectors fill a corner of the panel, and single elements the rest.
// An interleaved panel, on either side, has the type LEFT_PANEL.

import { expandBlock } from "./blocks";
import { convertElement, LANES, loadVector } from "./convert";
import { Acc, ACC_BYTES, LEFT_PANEL, PACKED, PAIRED, RECORD_BYTES, Side, sizeOf, Type } from "./layout";
import { blockLengthOf, isBlock, isInterleaved, KR, panelTypeOf, widthOf } from "./layout";
import { bytesFor, padDepth, panelBytes, pitchOf } from "./panels";
import { quantizeRun } from "./quantize";

const GROUP: usize = PAIRED ? 2 : 1;

/** Four lanes whose steps are consecutive in memory, into an interleaved panel. With f64, two lanes. */
@inline function transpose(type: usize, to: usize, pitch: usize, from: usize, stride: usize, steps: usize): void {
  const end = from + steps * sizeOf(type);
  for (; from != end; from += LANES * GROUP * sizeOf(type), to += LANES * pitch) {
    const w = loadVector(LEFT_PANEL, type, from), x = loadVector(LEFT_PANEL, type, from + stride);
    if (LANES == 2) {
      v128.store(to, v128.shuffle<i64>(w, x, 0, 2));
      v128.store(to + pitch, v128.shuffle<i64>(w, x, 1, 3));
    } else {
      const y = loadVector(LEFT_PANEL, type, from + 2 * stride), z = loadVector(LEFT_PANEL, type, from + 3 * stride);
      const lowWx = v128.shuffle<i32>(w, x, 0, 4, 1, 5), highWx = v128.shuffle<i32>(w, x, 2, 6, 3, 7);
      const lowYz = v128.shuffle<i32>(y, z, 0, 4, 1, 5), highYz = v128.shuffle<i32>(y, z, 2, 6, 3, 7);
      v128.store(to, v128.shuffle<i64>(lowWx, lowYz, 0, 2));
      v128.store(to + pitch, v128.shuffle<i64>(lowWx, lowYz, 1, 3));
      v128.store(to + 2 * pitch, v128.shuffle<i64>(highWx, highYz, 0, 2));
      v128.store(to + 3 * pitch, v128.shuffle<i64>(highWx, highYz, 1, 3));
    }
  }
}

/** One vector of lanes that are consecutive in memory, into an interleaved panel. */
@inline function copySteps(type: usize, to: usize, pitch: usize, from: usize, stride: usize, steps: usize): void {
  for (; steps; steps -= GROUP, to += pitch, from += GROUP * stride) {
    if (!PAIRED) {
      v128.store(to, loadVector(LEFT_PANEL, type, from));
    } else if (type == Type.i16) {
      const first = v128.load64_zero(from), second = v128.load64_zero(from + stride);
      v128.store(to, v128.shuffle<i16>(first, second, 0, 8, 1, 9, 2, 10, 3, 11));
    } else {
      const first = v128.load32_zero(from), second = v128.load32_zero(from + stride);
      const pairs = i8x16.shuffle(first, second, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
      v128.store(to, type == Type.i8 ? i16x8.extend_low_i8x16_s(pairs) : i16x8.extend_low_i8x16_u(pairs));
    }
  }
}

@inline export function interleave(
  right: bool, type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const pitch = pitchOf(right, 0), laneStride = side.laneStride, stepStride = side.stepStride;
  const vectorLanes: usize = widthOf(right) < LANES ? 0 : lanes & ~(LANES - 1), vectorSteps = depth & side.vectorSteps;
  for (let lane: usize = 0; widthOf(right) >= LANES && lane != vectorLanes; lane += LANES) {
    const target = to + lane * ACC_BYTES, source = from + lane * laneStride;
    if (laneStride == sizeOf(type)) copySteps(type, target, pitch, source, stepStride, vectorSteps);
    else transpose(type, target, pitch, source, laneStride, vectorSteps);
  }
  let lane: usize = 0;
  do {
    for (let step: usize = lane < vectorLanes ? vectorSteps : 0; step != depth; step++) {
      const offset = (step & ~(GROUP - 1)) * (pitch / GROUP) + lane * ACC_BYTES + (step & (GROUP - 1)) * 2;
      convertElement(LEFT_PANEL, type, to + offset, from + lane * laneStride + step * stepStride);
    }
  } while (widthOf(right) > 1 && ++lane != lanes);
}

/** Up to four lanes at a time are expanded to f32 in `scratch`. */
@inline export function interleaveBlocks(
  right: bool, type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const pitch = pitchOf(right, 0), stride = side.laneStride, length = blockLengthOf(type), expanded = length * 4;
  for (let first: usize = 0; first != lanes; ) {
    const count = min<usize>(4, lanes - first);
    let block = from + first * stride;
    for (let step: usize = 0; step != depth; step += length, block += sizeOf(type)) {
      const target = to + step * pitch + first * 4;
      let lane: usize = 0;
      do expandBlock(scratch + lane * expanded, type, block + lane * stride);
      while (++lane != count);
      // A generated loop's panel has room for all four, and the sums of its spare lanes are never stored.
      if (!PACKED || count == 4) {
        transpose(Type.f32, target, pitch, scratch, expanded, length);
        continue;
      }
      for (let at: usize = 0; at != count * length; at++) {
        store<u32>(target + (at % length) * pitch + (at / length) * 4, load<u32>(scratch + at * 4));
      }
    }
    first += count;
  }
}

@inline function copyLane(panelType: usize, type: usize, to: usize, from: usize, side: Side, depth: usize): void {
  const size = sizeOf(type), panelSize = sizeOf(panelType);
  const vectorSteps = depth & side.vectorSteps, stride = side.stepStride;
  for (let step: usize = 0; step != vectorSteps; step += 16 / panelSize) {
    v128.store(to + step * panelSize, loadVector(panelType, type, from + step * size));
  }
  for (let step = vectorSteps; step != depth; step++) {
    convertElement(panelType, type, to + step * panelSize, from + step * stride);
  }
}

/** Into a panel that holds one lane after another. */
@inline export function copyLanes(
  right: bool, type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const padded = padDepth(depth), stride = side.laneStride;
  do {
    if (padsOneStep(right) && depth != padded) store<i16>(to + 2 * depth, 0);
    copyLane(panelTypeOf(right), type, to, from, side, depth);
    to += pitchOf(right, padded);
    from += stride;
  } while (widthOf(right) > 1 && --lanes);
}

/** Likewise. The blocks are expanded, unless the panel holds blocks itself. */
@inline export function copyBlockLanes(
  right: bool, type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const length = blockLengthOf(type), stride = side.laneStride;
  do {
    if (isBlock(panelTypeOf(right))) memory.copy(to, from, bytesFor(type, depth));
    else for (let step: usize = 0, block = from; step != depth; step += length, block += sizeOf(type)) {
      expandBlock(to + 4 * step, type, block);
    }
    to += pitchOf(right, padDepth(depth));
    from += stride;
  } while (widthOf(right) > 1 && --lanes);
}

/** A run that is not consecutive f32 values becomes so in `scratch` first. */
@inline export function quantizeLanes(
  right: bool, type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const inPlace = type == Type.f32 && side.stepStride == 4;
  for (let lane: usize = 0; lane != lanes; lane++) {
    for (let step: usize = 0; step != depth; step += 32) {
      const run = from + lane * side.laneStride + step * side.stepStride;
      if (!inPlace) copyLane(Type.f32, type, scratch, run, side, 32);
      quantizeRun(to + panelBytes(false, step) + lane * RECORD_BYTES, inPlace ? run : scratch);
    }
  }
}

/** With pairs, one step at most is padding. A fill is a call out of the module, as long as a short panel's product. */
@inline function padsOneStep(right: bool): bool {
  return KR == 2 && PAIRED && !isInterleaved(right);
}

/**
 * Readies a panel for `depth` steps from `step` on, of the `lanes` lanes that start at `lane`. Returns where they start.
 * The generated packers then call one of the exports above.
 */
@inline export function startPanel(
  right: bool, type: usize, to: usize, side: Side, lane: usize, lanes: usize, step: usize, depth: usize,
): usize {
  const padded = padDepth(depth);
  // A hand-written loop is promised zeros in all of the padding. A generated one needs them only in the steps past k,
  // and with integers, which have no NaN, only on one side.
  const short = depth != padded;
  const needsZeros = PACKED ? short || lanes != widthOf(right) : short && (isFloat<Acc>() || !right);
  if (needsZeros && !padsOneStep(right)) memory.fill(to, 0, panelBytes(right, padded));
  return side.address + lane * side.laneStride + (isBlock(type) ? bytesFor(type, step) : step * side.stepStride);
}
