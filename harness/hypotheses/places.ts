// Values that are right, but come from or go to the wrong place.

import { range } from '../../src/integers.js';
import { rolesOf } from '../model/problem.js';
import { FORMATS } from '../reference/formats.js';
import { type Hypothesis, labelOf, outputOf, rearranged, remapped, type Scene, withValues } from './hypothesis.js';

const LARGEST_GAP = 128;

function* movedCells(scene: Scene): Iterable<Hypothesis> {
  const { m, n } = scene.problem;
  const [row, col] = [Math.floor(scene.wrong[0] / n) % m, scene.wrong[0] % n];
  for (const by of [1, 2, 3, 4, 8].flatMap((distance) => [-distance, distance])) {
    const within = (index: number, length: number) => index + by >= 0 && index + by < length;
    yield {
      key: `column ${by}`,
      says: `Column ${col} holds the value of column ${col + by}.`,
      predict: () => rearranged(scene, (cell) => (within(cell % n, n) ? cell + by : undefined)),
    };
    yield {
      key: `row ${by}`,
      says: `Row ${row} holds the value of row ${row + by}.`,
      predict: () => rearranged(scene, (cell) => (within(Math.floor(cell / n) % m, m) ? cell + by * n : undefined)),
    };
  }
  const { mr, nr } = scene.tile;
  const at = (cell: number) => [Math.floor(cell / n) % m, cell % n, cell - (cell % (m * n))];
  yield {
    says: 'C is written transposed.',
    predict: () =>
      rearranged(scene, (cell) => at(cell)[2] + ((cell % (m * n)) % m) * n + Math.floor((cell % (m * n)) / m)),
  };
  yield {
    says: 'Each tile is written transposed.',
    predict: () =>
      rearranged(scene, (cell) => {
        const [r, c, first] = at(cell);
        const [fromRow, fromCol] = [r - (r % mr) + (c % nr), c - (c % nr) + (r % mr)];
        return fromRow < m && fromCol < n ? first + fromRow * n + fromCol : undefined;
      }),
  };
}

/** The operand as a kernel sees it that takes it to be dense, when guard values follow each row or column. */
function* withGapsRead(scene: Scene, name: string) {
  const format = FORMATS[scene.problem.formula.operands[name].type];
  const guard = format.integer ? (format.least < 0 ? -1 : format.greatest) : Number.NaN;
  for (const gap of [...range(LARGEST_GAP).map((less) => less + 1), Number.MAX_SAFE_INTEGER / 2 + 0.5]) {
    yield* outputOf(
      scene,
      remapped(scene.problem, name, (matrix, r, c, _, cols) => {
        const [row, col] = [Math.floor((r * cols + c) / (cols + gap)), (r * cols + c) % (cols + gap)];
        return col < cols ? matrix[row * cols + col] : guard;
      }),
    );
  }
}

function* misreadOperands(scene: Scene): Iterable<Hypothesis> {
  const { problem, tile, testCase } = scene;
  for (const [name, role] of rolesOf(problem.formula)) {
    if (role === 'scalar' || role === 'output') continue;
    const label = labelOf(name);
    const read = (says: string, value: Parameters<typeof remapped>[2]): Hypothesis => ({
      says,
      predict: () => outputOf(scene, remapped(problem, name, value)),
    });
    const values = problem.values[name];
    if (role === 'row' || role === 'col') {
      const width = role === 'row' ? tile.mr : tile.nr;
      yield read(`Every ${role === 'row' ? 'row' : 'column'} takes the first value of ${label}.`, () => values[0]);
      yield read(`Every tile takes the first tile's values of ${label}.`, (_, r, c) => values[(r + c) % width]);
      continue;
    }
    yield read(`${label} is read transposed.`, (matrix, r, c, rows) => matrix[c * rows + r]);
    yield read(
      `${label} is read transposed.`,
      (matrix, r, c, rows, cols) => matrix[((r * cols + c) % rows) * cols + Math.floor((r * cols + c) / rows)],
    );
    yield read(`Every row of ${label} is read as its first.`, (matrix, _, c) => matrix[c]);
    yield read(`Every column of ${label} is read as its first.`, (matrix, r, _, __, cols) => matrix[r * cols]);
    if (problem.batch > 1) {
      const size = values.length / problem.batch;
      const first = () =>
        withValues(
          problem,
          name,
          values.map((_, index) => values[index % size]),
        );
      yield { says: `Every matrix of the batch takes the first ${label}.`, predict: () => outputOf(scene, first()) };
    }
    if (`ld${name}` in testCase.traits) {
      yield {
        says: `ld${name} is ignored: ${label} is read as if it were dense.`,
        predict: () => withGapsRead(scene, name),
        everywhere: true,
      };
    }
  }
}

export function* places(scene: Scene): Iterable<Hypothesis> {
  yield* misreadOperands(scene);
  yield* movedCells(scene);
}
