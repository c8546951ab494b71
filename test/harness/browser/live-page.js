// Works the page of `serve` as a user does.

import { readFileSync } from 'node:fs';
import { serve } from './serving.js';

function controlsOf(page) {
  const press = (name) => page.getByRole('button', { name, exact: true }).click();
  const status = () => page.getByRole('status').first().innerText();
  /** The status, once the run has ended. */
  async function ending() {
    await page.locator('#settings:enabled').waitFor();
    return status();
  }
  async function download() {
    const [file] = await Promise.all([page.waitForEvent('download'), page.getByText('Download JSON').click()]);
    return JSON.parse(readFileSync(await file.path(), 'utf8'));
  }
  return {
    press,
    ending,
    download,
    run: (name) => press(name).then(ending),
    reload: () => page.reload().then(ending),
    verdicts: async () => (await download()).kernels.map(({ name, status }) => `${name} ${status}`),
  };
}

/** Serves `kernels` from the folder `cwd`, and opens the page with quick ticked. Other options are those of the tab. */
export async function withPage(browser, kernels, { cwd, ...options }, body) {
  let server = await serve(kernels, { cwd });
  const context = await browser.newContext(options);
  try {
    const page = await context.newPage();
    page.setDefaultTimeout(180_000);
    await page.goto(server.url);
    await page.getByLabel('quick').check();
    const restart = async (args) => {
      await server.stop();
      server = await serve(args, { cwd });
    };
    await body({ page, port: server.port, stopServer: () => server.stop(), restart, ...controlsOf(page) });
  } finally {
    await Promise.all([server.stop(), context.close()]);
  }
}
