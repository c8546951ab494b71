// Works round a fault in Dawn: a `var` with no initializer in a loop keeps its value from the turn before.

import { parse } from './parse.js';
import { childrenOf, type SyntaxNode, type Variable, WgslError } from './syntax.js';

/** The variables with no initializer that each turn of a loop declares anew. The head of a `for` comes before its turns. */
export function loopVariablesIn(node: SyntaxNode, inLoop = false): Variable[] {
  if (node.kind === 'variable') return inLoop && !node.value ? [node] : [];
  const repeats = (child: SyntaxNode) => inLoop || (node.kind === 'loop' && child !== node.init);
  return childrenOf(node).flatMap((child) => loopVariablesIn(child, repeats(child)));
}

/** Spells out the zero that WGSL gives such a variable. A source that does not parse is left for the compiler. */
export function withExplicitZeros(source: string): string {
  try {
    const variables = [...parse(source).declarations.values()].flatMap((declaration) => loopVariablesIn(declaration));
    const types = variables.flatMap(({ type }) => type ?? []);
    return types.reduceRight((text, { start, end }) => {
      const oneLine = source.slice(start, end).replace(/\/\/.*|\s/g, ' ');
      return `${text.slice(0, end)} = ${oneLine}()${text.slice(end)}`;
    }, source);
  } catch (error) {
    if (error instanceof WgslError) return source;
    throw error;
  }
}
