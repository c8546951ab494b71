// Preloaded with --import, this makes Dawn fail to load as it does on an old Linux.

const { dlopen } = process;

process.dlopen = (module, path, ...flags) => {
  if (!path.endsWith('dawn.node')) return dlopen(module, path, ...flags);
  const message = `libc.so.6: version \`GLIBC_2.34' not found (required by ${path})`;
  throw Object.assign(new Error(message), { code: 'ERR_DLOPEN_FAILED' });
};
