// An installed Chromium, driven by Playwright.

import { chromium } from 'playwright-core';
import { CHROME_FLAGS, findChrome } from '#harness/browser/node/chrome.js';

export const launch = () => chromium.launch({ executablePath: findChrome(), args: CHROME_FLAGS });
