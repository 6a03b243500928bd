import { AxeBuilder } from "@axe-core/playwright";
import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

const routes = ["", "/1", "/10", "/10/edit", "/10/qr", "/tags?id=10", "/delete?id=10"]
  .map((route) => `/-/links${route}`)
  .concat("/-/stats", "/-/stats?metric=bots", "/-/stats?tag=demo&country=US", "/-/qr", "/-/settings", "/-/api-docs");

for (const [name, look] of Object.entries({
  "light, in English, on a desk": {
    colorScheme: "light",
    locale: "en",
    viewport: { width: 1280, height: 800 },
  },
  "dark, in Chinese, on a phone": {
    colorScheme: "dark",
    locale: "zh-CN",
    viewport: { width: 375, height: 700 },
  },
} as const)) {
  test.describe(name, () => {
    test.use(look);

    test("every page fits the screen and passes WCAG 2.2 AA", async ({ page, duan, dashboard }) => {
      await dashboard.setUp();
duan.run("demo", "--owner", owner.email, "--links", "9", "--clicks", "900");
      await page.locator("summary").first().click();
      await page.locator("#slug").fill("a-very-long-slug-".repeat(5));
      await page.locator("#title").fill("Title ".repeat(80));
      await page.locator("#tags").fill("print, 春节");
      await page.locator("#expiry").selectOption("24");
      await page.locator("#url").fill(`https://example.com/${"long".repeat(500)}`);
      await dashboard.pressEnter();

      for (const route of routes) {
        await dashboard.open(route);
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        expect.soft(width, route).toBeLessThanOrEqual(look.viewport.width);
        const { violations } = await new AxeBuilder({ page })
          .withTags(["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"])
          .analyze();
        expect
          .soft(
            violations.map(({ id, nodes }) => `${id}: ${nodes[0]?.html}`),
            route,
          )
          .toEqual([]);
      }
    });
  });
}
