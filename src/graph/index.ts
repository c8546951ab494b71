// The public API of graphs.

export type { CompiledGraph, CompileOptions, GraphInputs, GraphOutputs, GraphResults } from './compile.js';
export { compile } from './compile.js';
export type { AxpbyScales, GraphNode, GraphType } from './node.js';
export * as graph from './sources.js';
