import type { Locator, Page } from "@playwright/test";
import { PNG } from "pngjs";
import { expectAccessible } from "../support/accessibility.ts";
import { type Dashboard, owner } from "../support/dashboard.ts";
import { expect, test } from "../support/shop.ts";

async function createCampaign(dashboard: Dashboard, url: string, channels: string[]): Promise<void> {
  await dashboard.open("/-/campaigns");
  await dashboard.press("New campaign");
  for (const label of [...channels, "Track conversions"])
    await dashboard.front.getByLabel(label, { exact: true }).check();
  await dashboard.fillIn({ url, name: "Spring launch" });
}

function linkRow(page: Page, channel: string): Locator {
  return page.locator(".campaign-rows > li").filter({ has: page.getByText(channel, { exact: true }) });
}

async function shortUrlOf(page: Page, channel: string): Promise<string> {
  return (await linkRow(page, channel).locator("[data-copy]").getAttribute("data-copy")) ?? "";
}

function figuresOf(page: Page, channel: string): Locator {
  return page.locator("#channels tr").filter({ hasText: channel }).locator("td");
}

/** Expects a channel's figures on the campaign's page, once its clicks are counted. */
async function expectFigures(dashboard: Dashboard, channel: string, figures: string[]): Promise<void> {
  await expect(async () => {
    await dashboard.open("/-/campaigns/1");
    expect(await figuresOf(dashboard.page, channel).allTextContents()).toEqual(figures);
  }).toPass({ timeout: 20_000 });
}

test("a visitor goes from a short link through a shop to a sale on the right channel", async ({
  page,
  browser,
  dashboard,
  shop,
}) => {
  await dashboard.setUp();
  await createCampaign(dashboard, `${shop}/?colour=dark%20red#offer`, ["Newsletter", "WeChat", "Poster"]);
  await expect(dashboard.notice).toHaveText("3 links are ready to share.");
  await expect(page.locator(".campaign-rows img")).toHaveCount(3);
  const newsletter = await shortUrlOf(page, "Newsletter");
  const poster = await shortUrlOf(page, "Poster");
  await dashboard.open("/-/conversions");
  await expect(page.locator("#arrivals")).toContainText("Waiting for the first event");

  await test.step("a sign-up is reported by the script, once", async () => {
    const reader = await browser.newPage({ javaScriptEnabled: true });
    await reader.goto(newsletter);
    await expect(reader).toHaveURL(
      `${shop}/?colour=dark%20red&utm_source=newsletter&utm_medium=email&utm_campaign=spring-launch#offer`,
    );
    for (const [action, status] of [
      [() => reader.getByText("Subscribe").click(), 201],
      [() => reader.reload(), 200],
    ] as const) {
      const response = reader.waitForResponse(/\/-\/event$/);
      await action();
      expect((await response).status()).toBe(status);
    }
    expect(await reader.context().cookies()).toEqual([]);
    await reader.close();
    if (!dashboard.hasScripts) await page.reload();
    await expect(page.locator("#arrivals")).toContainText("sign-up");
  });

  await test.step("a sale is reported by the shop's server, once", async () => {
    const buyer = await browser.newPage({ javaScriptEnabled: true });
    await buyer.goto(`${poster}?qr`);
    for (const status of [201, 200]) {
      await buyer.goto(`${shop}/cart`);
      await buyer.getByText("Buy").click();
      await expect(buyer.getByRole("heading")).toHaveText(`Ordered: ${status}`);
    }
    await buyer.close();
  });

  await expectFigures(dashboard, "Poster", ["1", "1", "1", "1", "100.0%", "49.00 EUR"]);
  await expect(figuresOf(page, "Newsletter")).toHaveText(["1", "1", "0", "1", "100.0%", "–"]);
  await expect(figuresOf(page, "WeChat")).toHaveText(["0", "0", "0", "0", "–", "–"]);
  await expect(page.locator(".chart polyline")).toHaveCount(3);

  // Revenue has no list of browsers, so that card goes back to its first tab.
  await page.locator("label", { hasText: "Browser" }).click();
  await dashboard.press(/^Revenue/, page.locator(".figures"));
  await expect(page.locator("#devices")).toBeVisible();
  await page.locator("label", { hasText: "UTM source" }).click();
  await expect(page.locator("#utm_sources li")).toHaveText([/poster\s*49.00 EUR/]);
  await dashboard.press(/^Conversions/, page.locator(".figures"));
  await dashboard.press("sign-up", page.locator("#events"));
  await expect(figuresOf(page, "Poster")).toHaveText(["1", "1", "1", "0", "0.0%"]);
  await dashboard.press("Rate");
  await expect(page.locator("#channels tbody th")).toHaveText(["Newsletter", "Poster", "WeChat"]);
});

test("channels are added, links join and leave, and any links are compared", async ({
  page,
  dashboard,
  shop,
}) => {
  await dashboard.setUp();
  await createCampaign(dashboard, shop, ["Poster"]);
  await dashboard.press("Add channels");
  await expect(dashboard.front.getByLabel("Poster")).toBeDisabled();
  await dashboard.front.getByLabel("Source").fill("Partner blog");
  await dashboard.press("Add another");
  await dashboard.front.getByLabel("Source").last().fill("partner blog");
  await dashboard.press("Make links");
  await expect(dashboard.front.getByLabel("Source").nth(1)).toHaveAttribute("aria-invalid", "true");
  await dashboard.front.getByLabel("Source").nth(1).fill("podcast");
  await dashboard.press("Make links");
  await expect(page.locator(".campaign-rows strong")).toHaveText(["Poster", "Partner blog", "Podcast"]);
  await dashboard.open("/-/campaigns/new");
  await expect(page.getByRole("group", { name: "Used before" }).getByLabel("Podcast")).toBeVisible();
  await dashboard.fillIn({ url: shop, name: "spring launch" });
  await expect(page.getByRole("alert")).toContainText("has this name already");

  await dashboard.addLinks([
    { url: `${shop}/a`, slug: "a", title: "Banner" },
    { url: `${shop}/b`, slug: "b", title: "Footer" },
  ]);
  await dashboard.open("/-/links");
  await dashboard.actOn(["a", "b"], "Compare");
  await expect(page.locator("#channels tbody th")).toHaveText(["Banner", "Footer"]);
  await dashboard.open("/-/links");
  await dashboard.actOn(["a", "b"], "Campaign");
  await dashboard.press("Save");
  await expect(dashboard.notice).toHaveText("2 links joined the campaign.");
  await dashboard.open("/-/campaigns/1/links");
  await dashboard.press("Take Footer out of the campaign");
  await expect(page.locator(".campaign-rows strong")).toHaveText([
    "Poster",
    "Partner blog",
    "Podcast",
    "Banner",
  ]);
  await dashboard.press("Undo");
  await expect(page.locator(".campaign-rows strong").last()).toHaveText("Footer");
  await dashboard.load(() => linkRow(page, "Footer").locator("[data-row-link]").click());
  await dashboard.press("History");
  await expect(page.locator("main ins").first()).toHaveText("Spring launch");

  await dashboard.open("/-/links/new");
  await dashboard.toggleOption("utm");
  await expect(page.locator("#utm_campaign-values option")).toHaveAttribute("value", "spring-launch");
  if (dashboard.hasScripts) {
    await page.locator("#utm_campaign").fill("Spring launch");
    await expect(page.locator("#utm_campaign-near-miss")).toContainText("“spring-launch”");
  }
});

test("the workspace's default reaches new links, unless it is unticked", async ({
  page,
  dashboard,
  shop,
}) => {
  await dashboard.setUp();
  await dashboard.open("/-/conversions");
  await dashboard.press("Track by default");
  for (const slug of ["tracked", "plain"]) {
    await dashboard.open("/-/links/new");
    await dashboard.toggleOption("tracking");
    await expect(page.getByLabel("Track conversions")).toBeChecked();
    await page.getByLabel("Track conversions").setChecked(slug === "tracked");
    await dashboard.fillIn({ url: shop, slug });
  }
  for (const [id, count] of [
    [1, 1],
    [2, 0],
  ]) {
    await dashboard.open(`/-/links/${id}`);
    await expect(page.locator("#facts").getByText("Track conversions")).toHaveCount(Number(count));
  }
});

test("an A/B test is too early to tell, and is ended with a side", async ({
  page,
  duan,
  dashboard,
  elsewhere,
}) => {
  await dashboard.setUp();
  // These two differ only in punctuation.
  const split = ["/a-b", "/a_b"].map((path) => ({ url: elsewhere + path, weight: 1 }));
  await dashboard.addLinks([{ url: elsewhere, slug: "test", split, track_conversions: true }]);
  await page.goto(`${duan.base}/test`);
  await dashboard.expectClicks("/-/links/1", 1);
  await dashboard.press("A/B test");
  await expect(page.locator(".test-result h2").first()).toHaveText("Too early to tell");
  await expect(page.getByText("0 of 1 visitors")).toBeVisible();
  if (dashboard.hasScripts) await expectAccessible(page);

  await dashboard.confirm("End test with Side 2");
  await expect(page.locator(".test-result")).toContainText("with Side 2");
  await expect(page.getByText("0 of 1 visitors")).toBeVisible();
  expect(await dashboard.destinationOf("test")).toBe(`${elsewhere}/a_b`);
});

test("a client opens a report with its password, and prints it", async ({
  page,
  duan,
  dashboard,
  someoneElse,
}) => {
  await dashboard.setUp();
  duan.run("demo", "--owner", owner.email, "--links", "9", "--clicks", "3000", "--conversions", "300");
  await dashboard.open("/-/campaigns/1/report");
  await dashboard.press("Make a URL");
  await dashboard.press("Report settings");
  await dashboard.front.getByLabel("Show revenue").check();
  const logo = new PNG({ width: 120, height: 40 });
  logo.data.fill(200);
  const upload = () =>
    page
      .locator("#upload")
      .setInputFiles({ name: "logo.png", mimeType: "image/png", buffer: PNG.sync.write(logo) });
  if (dashboard.hasScripts) {
    await dashboard.load(upload);
    await expectAccessible(page);
  } else {
    await upload();
  }
  await dashboard.fillIn({ name: "Spring, for Acme", password: "for the client" });
  await expect(page.locator("#sharing")).toContainText("Needs a password");

  const client = await someoneElse();
  await client.page.goto(await page.locator("#sharing code").innerText());
  await client.ready();
  await expect(client.page.getByText("Acme")).toHaveCount(0);
  await client.fillIn({ password: "for the client" });
  await expect(client.page.getByRole("heading", { level: 1 })).toHaveText("Spring, for Acme");
  await expect(client.page.locator(".report-logo")).toHaveJSProperty("naturalWidth", 120);
  await expect(client.page.locator("#channels")).toContainText("EUR");

  const pdf = (await client.page.pdf({ preferCSSPageSize: true })).toString("latin1");
  // A4 is 595 by 842 points.
  expect(pdf).toMatch(/MediaBox \[0 0 59[45][.\d]* 84[12]/);
  expect(pdf.match(/\/Type \/Page\b/g)?.length).toBeLessThanOrEqual(3);
});
