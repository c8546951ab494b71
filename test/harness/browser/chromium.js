// An installed Chromium, driven by Playwright. The tests of one file share it.

import { chromium } from 'playwright-core';
import { CHROME_FLAGS, findChrome } from '#harness/browser/node/chrome.js';

export const launch = (args = CHROME_FLAGS) => chromium.launch({ executablePath: findChrome(), args });

export const PHONE = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };

/** The height in pixels of the smallest text on the screen, and whether the page is wider than the screen. */
export const legibilityOf = (page) =>
  page.evaluate(() => {
    const texts = [...document.querySelectorAll('body *')].filter(
      (element) => element.checkVisibility() && [...element.childNodes].some((node) => node.nodeValue?.trim()),
    );
    const sizeOf = (element) =>
      Number.parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
    const { scrollWidth, clientWidth } = document.documentElement;
    return { smallest: Math.min(...texts.map(sizeOf)), overflows: scrollWidth > clientWidth };
  });
