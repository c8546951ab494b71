// Holds the direction of imports, type imports too. docs/architecture.md says what each layer is for.

/** Lowest first. A layer may import itself and those before it. A subfolder is part of its layer. */
const LAYERS = [
  'src/(?!index)[^/]+$',
  ...['tensor', 'text', 'kernel', 'wasm', 'wgsl', 'fused', 'manifest', 'graph', 'index', 'node'].map(within('src')),
  'harness/(?!index)[^/]+$',
  ...['model', 'reference', 'cases', 'files', 'sanitize', 'subjects', 'coverage', 'judge', 'hypotheses'].map(
    within('harness'),
  ),
  ...['isolation', 'explain', 'report', 'check', 'index', 'node'].map(within('harness')),
  ...['profile', 'bench', 'audit', 'draft', 'export', 'gate', 'browser', 'cli'].map(within('harness')),
];

function within(top) {
  return (name) => `${top}/${name}[/.]`;
}

const anyOf = (layers) => `^(${layers.join('|')})`;
const OURS = '^(src|harness)/';
const NODE_ONLY = '/(node|cli)/';

export default {
  forbidden: [
    ...LAYERS.map((layer, index) => ({
      name: 'imports-a-higher-layer',
      from: { path: anyOf([layer]) },
      to: { path: OURS, pathNot: anyOf(LAYERS.slice(0, index + 1)) },
    })),
    { name: 'lies-in-no-layer', from: { path: OURS, pathNot: anyOf(LAYERS) }, to: {} },
    { name: 'one-backend-imports-the-other', from: { path: '^src/wgsl/' }, to: { path: '^src/wasm/' } },
    {
      name: 'must-also-run-in-a-browser',
      from: { path: OURS, pathNot: NODE_ONLY },
      to: { path: NODE_ONLY },
    },
  ].map((rule) => ({ ...rule, severity: 'error' })),
  options: { parser: 'swc', includeOnly: OURS },
};
