// Copies part of A or B into a panel, in the panel's type and order. The side and the source's type are constants,
// so each packer holds the code for one type alone. Vectors fill a corner of the panel, and single elements the rest.
// An interleaved panel, on either side, has the type LEFT_PANEL.

import { expandBlock } from "./blocks";
import { convertElement, LANES, loadVector } from "./convert";
import { Acc, ACC_BYTES, LEFT_PANEL, PACKED, PAIRED, QUANTIZING, RECORD_BYTES, Side, sizeOf, Type } from "./layout";
import { blockLengthOf, isBlock, isInterleaved, KR, panelTypeOf, widthOf } from "./layout";
import { packCodes } from "./pack-codes";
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

@inline function interleave(
  right: bool, type: usize, to: usize, from: usize, side: Side, lanes: usize, depth: usize,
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
@inline function interleaveBlocks(
  right: bool, type: usize, to: usize, from: usize, stride: usize, lanes: usize, depth: usize, scratch: usize,
): void {
  const pitch = pitchOf(right, 0), length = blockLengthOf(type), expanded = length * 4;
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
  if (isBlock(panelType)) {
    memory.copy(to, from, bytesFor(type, depth));
  } else if (isBlock(type)) {
    const length = blockLengthOf(type);
    for (; depth; depth -= length, to += length * 4, from += size) expandBlock(to, type, from);
  } else {
    const vectorSteps = depth & side.vectorSteps, stride = side.stepStride;
    for (let step: usize = 0; step != vectorSteps; step += 16 / panelSize) {
      v128.store(to + step * panelSize, loadVector(panelType, type, from + step * size));
    }
    for (let step = vectorSteps; step != depth; step++) {
      convertElement(panelType, type, to + step * panelSize, from + step * stride);
    }
  }
}

/** A run that is not consecutive f32 values becomes so in `scratch` first. */
@inline function quantizeLanes(
  type: usize, to: usize, side: Side, from: usize, lanes: usize, depth: usize, scratch: usize,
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

/** Packs `depth` steps from `step` on, of the `lanes` lanes that start at `lane`. */
@inline export function packPanel(
  right: bool, type: usize, to: usize, side: Side, lane: usize, lanes: usize, step: usize, depth: usize, scratch: usize,
): void {
  const padded = padDepth(depth);
  // A hand-written loop is promised zeros in all of the padding. A generated one needs them only in the steps past k,
  // and with integers, which have no NaN, only on one side.
  const short = depth != padded;
  const needsZeros = PACKED ? short || lanes != widthOf(right) : short && (isFloat<Acc>() || !right);
  // A fill is a call out of the module, which takes as long as a short panel's product.
  const padsOneStep = KR == 2 && PAIRED && !isInterleaved(right);
  if (needsZeros && !padsOneStep) memory.fill(to, 0, panelBytes(right, padded));
  const laneStride = side.laneStride;
  let from = side.address + lane * laneStride + (isBlock(type) ? bytesFor(type, step) : step * side.stepStride);
  if (QUANTIZING) {
    if (right) packCodes(type, to, side, from, lanes, depth);
    else quantizeLanes(type, to, side, from, lanes, depth, scratch);
  } else if (!isInterleaved(right)) {
    do {
      if (padsOneStep && short) store<i16>(to + 2 * depth, 0);
      copyLane(panelTypeOf(right), type, to, from, side, depth);
      to += pitchOf(right, padded);
      from += laneStride;
    } while (widthOf(right) > 1 && --lanes);
  } else if (isBlock(type)) {
    interleaveBlocks(right, type, to, from, laneStride, lanes, depth, scratch);
  } else {
    interleave(right, type, to, from, side, lanes, depth);
  }
}
