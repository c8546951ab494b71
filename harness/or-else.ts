// For a question to the system that may fail in many ways, all of which mean the same.

export function orElse<T>(ask: () => T, fallback: T): T {
  try {
    return ask();
  } catch {
    return fallback;
  }
}
