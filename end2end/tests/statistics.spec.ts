import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test.beforeEach(({ dashboard }) => dashboard.setUp());

test("counts and the latest visits rise without a reload", async ({
  page,
  context,
  dashboard,
  elsewhere,
}) => {
  const shortUrl = dashboard.addLink(elsewhere, "a");
  await dashboard.open("/-/links/1");
  await expect(dashboard.clicks).toHaveText("0");
  for (const clicks of [1, 2]) {
    await context.request.get(shortUrl, { maxRedirects: 0, headers: { referer: "https://t.co/abc" } });
    await expect(dashboard.clicks).toHaveText(String(clicks));
    await expect(page.locator("#recent li")).toHaveText(Array(clicks).fill(/X · Chrome/));
  }
  await dashboard.open("/-/links");
  await context.request.get(shortUrl, { maxRedirects: 0 });
  await expect(dashboard.rows).toHaveText([/3 clicks/]);
});

test("choosing a value filters the rest", async ({ page, duan, dashboard }) => {
  duan.run("demo", "--owner", owner.email, "--links", "5", "--clicks", "900", "--days", "20");
  await dashboard.open("/-/stats");
  const [all, germany] = [
    await dashboard.clicks.innerText(),
    page.locator("#countries li", { hasText: "Germany" }),
  ];
  const inGermany = await germany.locator("> span").first().innerText();
  await dashboard.press("Germany", germany);
  await expect(dashboard.clicks).toHaveText(inGermany);
  await expect(page.locator("#languages li")).toHaveText([/German/]);
  await expect(page.locator("#map .visited")).toHaveCount(1);

  await page.locator(".chart").scrollIntoViewIfNeeded();
  await page.locator(".chart g").last().hover();
  await expect(page.locator("#tip")).toBeVisible();
  await expect(page.locator("#tip")).toHaveText(/^\d+ \w+ \d+ · \d+$/);
  await dashboard.press("Remove the filter Country or region: Germany");
  await expect(dashboard.clicks).toHaveText(all);
});

test("a client reads and prints shared statistics", async ({ page, context, duan, dashboard }) => {
  duan.run("demo", "--owner", owner.email, "--links", "1", "--clicks", "200", "--days", "20");
  await dashboard.open("/-/links/1");
  const clicks = await dashboard.clicks.innerText();
  await dashboard.press("Sharing");
  await dashboard.press("Make a URL");
  const address = await page.locator("#sharing code").innerText();
  await context.clearCookies();
  await page.goto(address);
  await page.emulateMedia({ media: "print" });
  await expect(dashboard.clicks).toHaveText(clicks);
  await expect(page.getByRole("navigation")).toHaveCount(0);
});

test("a range is picked in the calendar, with the pointer or the keys", async ({ page, duan, dashboard }) => {
  duan.run("demo", "--owner", owner.email, "--links", "30", "--clicks", "3000", "--days", "90");
  await dashboard.open("/-/stats");
  expect(await page.evaluate(() => document.documentElement.scrollHeight)).toBeLessThanOrEqual(1600);

  const calendar = await dashboard.openMenu(/^30 days/);
  await calendar.getByRole("button", { name: "Previous month" }).click();
  await calendar.getByText("10", { exact: true }).click();
  await page.keyboard.press("ArrowDown");
  await dashboard.pressEnter();
  await expect(page).toHaveURL(/from=\d+-\d+-10&to=\d+-\d+-17/);
  await expect(page.getByRole("table", { name: "Clicks over time" }).getByRole("cell")).toHaveCount(8);
});
