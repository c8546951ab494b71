// Stand-ins for WebGPU's objects. The real object is made when it is first needed, so a call that is only interpreted,
// or only looked at, builds no pipeline.

const REAL = Symbol('real');

export type StandIn<Facts> = Facts & { [REAL](): unknown };

/** `kind` is the name of WebGPU's class, so that `instanceof` holds. */
export function standIn<Facts extends object>(kind: string, facts: Facts, make: () => unknown): StandIn<Facts> {
  let made: unknown;
  const prototype: object = Reflect.get(globalThis, kind)?.prototype ?? Object.prototype;
  const own = { ...Object.getOwnPropertyDescriptors(facts), [REAL]: { value: () => (made ??= make()) } };
  return Object.create(prototype, own);
}

const isStandIn = (value: unknown): value is StandIn<object> => value instanceof Object && REAL in value;

function mapLeaves(value: unknown, change: (leaf: unknown) => unknown): unknown {
  if (isStandIn(value) || typeof value !== 'object' || value === null) return change(value);
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapLeaves(item, change)]));
}

/** A descriptor with each stand-in replaced by its real object. */
export const real = <T>(value: T): T => mapLeaves(value, (leaf) => (isStandIn(leaf) ? leaf[REAL]() : leaf)) as T;

/** A descriptor as it is now, since an engine may reuse its objects before the real call is made. */
export const frozen = <T>(value: T): T => mapLeaves(value, (leaf) => leaf) as T;

/** `target`, with some members replaced. Its other methods get real objects for their arguments. */
export function overriding<T extends object>(target: T, members: object): T {
  return new Proxy(target, {
    get(_, key) {
      if (key in members && key !== 'constructor') return Reflect.get(members, key);
      const member = Reflect.get(target, key);
      return typeof member === 'function' && key !== 'constructor'
        ? (...args: unknown[]) => member.apply(target, real(args))
        : member;
    },
    set: (_, key, value) => Reflect.set(target, key, value),
    has: (_, key) => key in members || key in target,
  });
}
