// What a report does in answer to its reader. A saved page gets these functions as text, so they can use no import.

import type { describeCell } from './heat-map.js';

/** Shows the cell that is pointed at or tapped, or the one that the arrow keys have reached. */
export function inspectHeatMaps(describe: typeof describeCell): void {
  const parsed = new WeakMap<Element, (number | string)[][]>();
  type Place = (x: number, y: number, across: number, down: number, box: DOMRect) => number[];

  function inspect(event: Event, place: Place): Element | undefined {
    const map = (event.target as Element).closest?.<SVGSVGElement>('.heat-map');
    const cursor = map?.querySelector<SVGRectElement>('.cursor');
    const readout = map?.closest('figure')?.querySelector('output');
    if (!map || !cursor || !readout) return undefined;
    const cells = parsed.get(map) ?? JSON.parse(map.dataset.cells ?? '[]');
    parsed.set(map, cells);
    const [across, block] = [Number(map.dataset.across), Number(map.dataset.block)];
    const sizes = [across, cells.length / across];
    const wanted = place(block % across, Math.floor(block / across), across, sizes[1], map.getBoundingClientRect());
    const [x, y] = wanted.map((at, axis) => Math.min(Math.max(Math.floor(at), 0), sizes[axis] - 1));
    map.dataset.block = String(y * across + x);
    cursor.setAttribute('x', String(x * cursor.width.baseVal.value));
    cursor.setAttribute('y', String(y * cursor.height.baseVal.value));
    readout.textContent = describe(cells[y * across + x]);
    return cursor;
  }

  const point = (event: MouseEvent) =>
    inspect(event, (_x, _y, across, down, box) => [
      ((event.clientX - box.left) / box.width) * across,
      ((event.clientY - box.top) / box.height) * down,
    ]);
  document.addEventListener('pointermove', point);
  document.addEventListener('pointerdown', point);

  const steps: Record<string, number[]> = {
    ArrowLeft: [-1, 0],
    ArrowRight: [1, 0],
    ArrowUp: [0, -1],
    ArrowDown: [0, 1],
  };
  document.addEventListener('keydown', (event) => {
    const step = steps[event.key];
    const cursor = step && inspect(event, (x, y) => [x + step[0], y + step[1]]);
    if (!cursor) return;
    event.preventDefault();
    cursor.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  });
}

/** Where a browser has no clipboard to offer, as over plain HTTP, the command is left selected. */
export function copyCommands(): void {
  document.addEventListener('click', async ({ target }) => {
    const button = (target as Element).closest?.('.copy');
    const command = button?.previousElementSibling;
    if (!button || !command) return;
    getSelection()?.selectAllChildren(command);
    const label = await navigator.clipboard?.writeText(command.textContent ?? '').then(
      () => 'Copied',
      () => undefined,
    );
    button.textContent = label ?? 'Selected';
    setTimeout(() => button.replaceChildren('Copy'), 2000);
  });
}

/** Scrolls each wide map to its first wrong cell, and each listing to its first marked line. */
export function revealMarks(within: ParentNode): void {
  for (const box of within.querySelectorAll('figure .scroll, .listing')) {
    const mark = box.querySelector('.cursor, mark')?.getBoundingClientRect();
    if (!mark) continue;
    const { left, top, width, height } = box.getBoundingClientRect();
    if (box.matches('.listing')) box.scrollTop += mark.top - top - height / 2;
    else box.scrollLeft += mark.left + mark.width / 2 - left - width / 2;
  }
}

export function bringToLife(
  describe: typeof describeCell,
  inspect: typeof inspectHeatMaps,
  copy: typeof copyCommands,
  reveal: typeof revealMarks,
): void {
  inspect(describe);
  copy();
  reveal(document);
  document.addEventListener('toggle', ({ target }) => reveal(target as Element), true);
}
