// A backend with some of its methods replaced.

import type { Backend } from '../../src/backend.js';

export function overriding<B extends Backend>(backend: B, methods: Partial<B>): B {
  return new Proxy(backend, {
    get(target, key) {
      const member: unknown = Reflect.get(Object.hasOwn(methods, key) ? methods : target, key);
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
}
