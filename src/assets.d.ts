// The build turns each text asset NAME into a module NAME.js whose default export is its text.

declare module '*.wgsl.js' {
  const text: string;
  export default text;
}

declare module '*.csv.js' {
  const text: string;
  export default text;
}

declare module '*.css.js' {
  const text: string;
  export default text;
}

// assembly/modules/NAME.ts, compiled to import `env.memory`, is src/wasm/compiled/NAME.wasm.js.
declare module '*.wasm.js' {
  const module: Uint8Array;
  export default module;
}

// The modules of the shipped wasm kernels, by name.
declare module '*/kernels.index.js' {
  const loaders: Partial<Record<string, () => Promise<{ module: Uint8Array; loopSource?: string }>>>;
  export default loaders;
}

declare module '*.kernel.json.js' {
  const text: string;
  export default text;
}

// The text of each NAME.format.jsonc in its folder, by name.
declare module '*/formats.index.js' {
  const texts: Record<string, string>;
  export default texts;
}
