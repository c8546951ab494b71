// Puts a stray access into words: which operand, and where in it.

import { counted } from '../counted.js';
import { Footprint, type Region } from '../model/regions.js';

export interface StrayAccess {
  address: number;
  bytes: number;
  writes: boolean;
}

const count = (bytes: number) => counted(bytes, 'byte');

/** A region that holds the first byte wins over one whose gaps do. */
function nearest(regions: readonly Region[], address: number): Region | undefined {
  const distances = regions.map((region) => {
    const footprint = new Footprint(region);
    if (footprint.covers(address, address + 1)) return -1;
    return Math.max(footprint.start - address, address - footprint.end, 0);
  });
  return regions[distances.indexOf(Math.min(...distances))];
}

/** The last run that starts at or before `offset`, and how far past its start that is. */
function runAt({ axes = [] }: Region, offset: number): { indices: string[]; within: number } {
  let within = offset;
  const indices = axes
    .filter(({ name, count, stride }) => stride > 0 && count > (name === 'matrix' ? 1 : 0))
    .sort((a, b) => b.stride - a.stride)
    .map(({ name, count, stride }) => {
      const index = Math.min(Math.floor(within / stride), count - 1);
      within -= index * stride;
      return `${name} ${index}`;
    });
  return { indices, within };
}

function position(region: Region, offset: number): string {
  const { name, axes = [], elementBytes } = region;
  if (offset < 0) return `${name}-${-offset}`;
  const { indices, within } = runAt(region, offset);
  const free = ['row', 'column'].filter((axis) => !axes.some((given) => given.name === axis));
  if (elementBytes && free.length > 0) {
    indices.push(`${free.length === 1 ? free[0] : 'element'} ${Math.floor(within / elementBytes)}`);
  }
  return `${name}+${offset}${indices.length > 0 ? ` (${indices.join(', ')})` : ''}`;
}

function offence(region: Region, { address, bytes, writes }: StrayAccess): string {
  const { name } = region;
  const footprint = new Footprint(region);
  const end = address + bytes;
  if (footprint.start === footprint.end) return `but ${name} is empty`;
  if (address < footprint.start) return `${count(footprint.start - address)} before the start of ${name}`;
  if (writes && footprint.covers(address, end)) return `but ${name} is an input`;
  const outside = footprint.reach(address, end);
  if (outside >= footprint.end) return `reaching ${count(end - footprint.end)} past the end of ${name}`;
  const { indices, within } = runAt(region, outside - region.address);
  const past = within - region.bytes + (end - outside);
  return `reaching ${count(past)} past the end of ${indices.join(', ')} of ${name}, into the gap after it`;
}

/** A sentence that lacks only its subject. */
export function describeAccess(access: StrayAccess, regions: readonly Region[]): string {
  const action = `${access.writes ? 'writes' : 'reads'} ${count(access.bytes)} at`;
  const region = nearest(regions, access.address);
  if (!region || access.address >= 2 ** 32) return `${action} address ${access.address}, outside every operand`;
  const where = region.address === 0 ? `address ${access.address}` : position(region, access.address - region.address);
  return `${action} ${where}, ${offence(region, access)}`;
}
