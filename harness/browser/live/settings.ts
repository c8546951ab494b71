// The fields of the live page: read as the command line reads its options, and kept across a reload.

import { UsageError } from '../../../src/errors.js';
import type { Shape } from '../../../src/kernel/info.js';
import { checkHasWork, MOST_THREADS } from '../../bench/limits.js';
import { freshSeed } from '../../check/run.js';
import { parseShape } from '../../files/shapes.js';
import { parseWholeNumber } from '../../files/whole-number.js';
import { orElse } from '../../or-else.js';
import { element, field } from './dom.js';

export class FieldError extends Error {
  constructor(
    readonly input: HTMLInputElement,
    cause: UsageError,
  ) {
    super(`${input.labels?.[0].textContent?.trim()}: ${cause.message}`);
  }
}

function read<T>(name: string, parse: (text: string) => T): T {
  try {
    return parse(field(name).value.trim());
  } catch (error) {
    throw error instanceof UsageError ? new FieldError(field(name), error) : error;
  }
}

/** Semicolons divide shapes. So do spaces and commas, where every word between them is a whole shape. */
function parseShapeList(text: string): Shape[] {
  const parts = text.split(';').filter((part) => part.trim() !== '');
  const shapes = parts.flatMap(
    (part) =>
      orElse(
        () =>
          part
            .trim()
            .split(/[\s,]+/)
            .map(parseShape),
        undefined,
      ) ?? [parseShape(part)],
  );
  checkHasWork(shapes);
  return shapes;
}

export const readSeed = (): number => read('seed', (text) => (text ? parseWholeNumber(text, 0) : freshSeed()));

export const readShapes = (): Shape[] => read('shapes', parseShapeList);

export const readThreads = (): number[] =>
  read('threads', (text) => [
    ...new Set(text.split(',').map((count) => parseWholeNumber(count.trim(), 1, MOST_THREADS))),
  ]);

/** A browser may refuse storage, and the page then works without it. */
export const recall = (key: string): string | undefined => orElse(() => sessionStorage.getItem(key), null) ?? undefined;

export const remember = (key: string, value: string): void =>
  orElse(() => sessionStorage.setItem(key, value), undefined);

export function keepFields(): void {
  for (const input of element('.actions').querySelectorAll('input')) {
    const isBox = input.type === 'checkbox';
    if (isBox) input.checked = recall(input.name) === 'true';
    else input.value = recall(input.name) ?? input.defaultValue;
    input.addEventListener('input', () => {
      input.removeAttribute('aria-invalid');
      remember(input.name, isBox ? String(input.checked) : input.value);
    });
  }
}
