// Turns a user's text file into a string, however their editor or spreadsheet encoded it.
// UTF-16 without a byte order mark must keep opening. chardet and jschardet both misjudge short files of that kind,
// so the encoding is chosen here.

function utf16Order(bytes: Uint8Array): 'utf-16le' | 'utf-16be' | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return 'utf-16le';
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return 'utf-16be';
  // Without a byte order mark, mostly ASCII text shows itself by a zero in every other byte.
  const head = bytes.subarray(0, 512);
  const zeros = [0, 0];
  for (const [index, byte] of head.entries()) if (byte === 0) zeros[index % 2]++;
  if (zeros[1] > head.length / 4 && zeros[0] < zeros[1] / 4) return 'utf-16le';
  if (zeros[0] > head.length / 4 && zeros[1] < zeros[0] / 4) return 'utf-16be';
  return undefined;
}

/** Reads UTF-8 or UTF-16, with or without a byte order mark, and otherwise Windows-1252. */
export function decodeText(bytes: Uint8Array): string {
  const order = utf16Order(bytes);
  if (order) return new TextDecoder(order).decode(bytes);
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
    return new TextDecoder(hasMark ? 'utf-8' : 'windows-1252').decode(bytes);
  }
}
