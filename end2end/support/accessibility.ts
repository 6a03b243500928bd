// The checks that every page and dialog must pass.

import { AxeBuilder } from "@axe-core/playwright";
import { expect, type Page } from "@playwright/test";

/** Expects what is shown to fit the width of the screen, and to meet WCAG 2.2 AA. */
export async function expectAccessible(page: Page, name = page.url()): Promise<void> {
  // A colour that is still fading in has another contrast.
  await page.evaluate(() => {
    for (const animation of document.getAnimations()) {
      if (animation.effect?.getComputedTiming().endTime !== Infinity) animation.finish();
    }
  });
  const overflow = await page.evaluate(() => {
    const scrolling = document.querySelector("dialog[open]") ?? document.documentElement;
    return scrolling.scrollWidth - scrolling.clientWidth;
  });
  expect.soft(overflow, name).toBeLessThanOrEqual(0);
  const { violations } = await new AxeBuilder({ page })
    .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"])
    .analyze();
  const findings = violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`);
  expect.soft(findings, name).toEqual([]);
}
