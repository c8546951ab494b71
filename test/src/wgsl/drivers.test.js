// Finding and fetching drivers. The package clients here are scripts that fetch nothing.

import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { withEnvironment } from '#src/node/dawn.js';
import { installDriver } from '#src/node/driver-install.js';
import { allowedDrivers, installFolder, SWIFTSHADER_FILES } from '#src/node/drivers.js';
import { tilecheck } from '../../support/cli.js';
import { scratchFolder } from '../../support/folders.js';

/** An environment with a cache of its own, and only these shell scripts and the shell's basics on PATH. */
function machineWith(scripts) {
  const folder = scratchFolder();
  mkdirSync(join(folder, 'bin'));
  for (const [name, text] of Object.entries(scripts)) {
    writeFileSync(join(folder, 'bin', name), `#!/bin/sh\nPATH=/usr/bin:/bin\n${text}\n`, { mode: 0o755 });
  }
  return { PATH: join(folder, 'bin'), TILECHECK_CACHE: join(folder, 'cache'), TILECHECK_DRIVER: '' };
}

test('doctor --json reports a driver that computes', async () => {
  const { code, stdout } = await tilecheck(['doctor', '--json']);
  const { ok, wgsl } = JSON.parse(stdout);
  assert.equal([code, ok, wgsl.problem], [0, true, undefined]);
  assert.ok(wgsl.drivers.some(({ adapter }) => adapter?.description));
});

test('with no adapter doctor says how to get one and exits 3, and a bad choice of driver exits 2', async () => {
  const none = await tilecheck(['doctor'], { env: { TILECHECK_DRIVER: 'none' } });
  assert.is(none.code, 3);
  assert.match(none.stdout, 'doctor --install-driver');
  const bad = await tilecheck(['doctor'], { env: { TILECHECK_DRIVER: 'swiftshadre' } });
  assert.is(bad.code, 2);
  assert.match(bad.stderr, /TILECHECK_DRIVER is "swiftshadre".*swiftshader/);
});

test('doctor --install-driver fetches no SwiftShader when there is an adapter', async () => {
  const env = machineWith({ 'apt-get': 'touch "$0.called"' });
  assert.is((await tilecheck(['doctor', '--install-driver'], { env })).code, 0);
  assert.not(existsSync(join(env.PATH, 'apt-get.called')));
});

if (process.platform === 'linux') {
  const unpack = `mkdir -p package/usr/lib/chromium; cd package/usr/lib/chromium; for f in ${SWIFTSHADER_FILES.join(' ')}; do echo new > $f; done`;

  test('a fetched SwiftShader is found, and a failed fetch says why and keeps it', async () => {
    const env = machineWith({ 'apt-get': 'touch chromium-common.deb', 'dpkg-deb': unpack });
    await withEnvironment(env, async () => {
      await installDriver('swiftshader');
      const manifest = join(installFolder('swiftshader'), SWIFTSHADER_FILES[0]);
      assert.ok(allowedDrivers().some((driver) => driver.manifest === manifest));

      writeFileSync(join(env.PATH, 'apt-get'), '#!/bin/sh\necho "E: no such package" >&2; exit 100');
      const error = await installDriver('swiftshader').catch((thrown) => thrown);
      assert.equal([error.name, error.message], ['UnavailableError', 'apt-get failed: E: no such package']);
      assert.is(readFileSync(manifest, 'utf8'), 'new\n');
      assert.equal(readdirSync(join(env.TILECHECK_CACHE, 'drivers')), ['swiftshader']);
    });
  });

  test('lavapipe needs micromamba, and half a fetch leaves no driver', async () => {
    const missing = await withEnvironment(machineWith({}), () => installDriver('lavapipe').catch((error) => error));
    assert.is(missing.message, 'micromamba is not on PATH.');
    await withEnvironment(machineWith({ micromamba: 'mkdir -p "$5/lib"; exit 1' }), async () => {
      assert.is((await installDriver('lavapipe').catch((error) => error)).name, 'UnavailableError');
      assert.not(existsSync(installFolder('lavapipe')));
    });
  });
}

test.run();
