import { readFileSync } from "node:fs";
import { PNG } from "pngjs";
import { expect, test } from "../support/fixtures.ts";
import { redPicture, scan } from "../support/qr.ts";

test.beforeEach(({ dashboard }) => dashboard.setUp());

test("the editor shows a card, a campaign and a sample visitor as they are typed", async ({
  page,
  context,
  dashboard,
  elsewhere,
}) => {
  dashboard.addLink(`${elsewhere}/main`, "a");
  await dashboard.open("/-/links/1");
  await dashboard.press("Edit");

  await dashboard.toggleOption("card");
  await page.getByLabel("Card title").fill("Spring sale");
  await expect(page.locator(".social-card")).toContainText("Spring sale");
  await page.getByLabel("Or upload a picture").setInputFiles(redPicture());
  await expect(page.getByAltText("The card's picture")).toHaveJSProperty("naturalWidth", 120);
  await dashboard.ready();

  await dashboard.toggleOption("utm");
  await page.getByLabel("Medium").fill("poster");
  await expect(page.locator("#utm-result")).toHaveText(`${elsewhere}/main?utm_medium=poster`);

  await dashboard.toggleOption("routing");
  await dashboard.press("Add a rule");
  const [rule, trial] = [
    page.getByRole("group", { name: "Rule 1" }),
    page.getByRole("group", { name: "Try a visitor" }),
  ];
  await rule.getByLabel("Windows").check();
  await rule.getByLabel("Then lead to").fill(`${elsewhere}/windows`);
  await expect(trial).toContainText("No rule holds");
  await trial.getByLabel("System").selectOption("Windows");
  await expect(trial).toContainText(`Rule 1 sends them to ${elsewhere}/windows`);
  await rule.getByLabel("Then lead to").focus();
  await dashboard.pressEnter();

  const shortUrl = (await page.locator("h1 a").getAttribute("href")) ?? "";
  const card = await context.request.get(shortUrl, {
    maxRedirects: 0,
    headers: { "user-agent": "Twitterbot/1.0" },
  });
  const image = (await card.text()).match(/og:image" content="([^"]+)/)?.[1] ?? "";
  const served = PNG.sync.read(await (await context.request.get(image)).body());
  expect(served.data).toEqual(PNG.sync.read(redPicture().buffer).data);
  await page.goto(shortUrl);
  await expect(page.getByRole("heading")).toHaveText("/windows");

  await dashboard.open("/-/links/1/history");
  await dashboard.press("Go back to before this");
  await dashboard.press("Restore");
  await page.goto(shortUrl);
  await expect(page.getByRole("heading")).toHaveText("/main");
});

test("a QR code is styled live, checked, saved and downloaded", async ({ page, dashboard, elsewhere }) => {
  const shortUrl = dashboard.addLink(elsewhere, "menu");
  const preview = page.getByRole("img", { name: /QR code for/ });
  await dashboard.open("/-/links/1/qr");
  await page.getByLabel("Colour", { exact: true }).fill("#888888");
  await expect(page.getByText("The contrast is low")).toBeVisible();
  await page.getByLabel("Colour", { exact: true }).fill("#ffffff");
  await expect(page.locator("#preview")).toContainText("must be darker");
  await page.getByLabel("Colour", { exact: true }).fill("#1a237e");
  await page.getByRole("group", { name: "Modules" }).getByText("Rounded").click();
  await page.getByRole("group", { name: "Corners" }).getByText("Leaf").click();
  await page.getByLabel("Caption").fill("Today's menu");
  await page.getByLabel(/^Logo/).setInputFiles(redPicture());
  await expect(preview).toHaveAttribute("src", /logo=http/);
  await dashboard.ready();
  await page.getByText("Size and printing").click();
  await page.getByLabel("Smallest code").check();
  await expect(page.locator("#preview")).toContainText(shortUrl.toUpperCase());

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download PNG" }).click(),
  ]);
  expect([download.suggestedFilename(), scan(readFileSync(await download.path()))]).toEqual([
    "qr-menu.png",
    shortUrl.toUpperCase(),
  ]);
  await dashboard.open("/-/links/1/qr");
  await expect(page.getByLabel("Caption")).toHaveValue("Today's menu");
  expect(scan(await preview.screenshot())).toBe(shortUrl.toUpperCase());

  await dashboard.open("/-/links");
  await page.getByLabel("Select menu").check();
  await dashboard.press("QR codes", page.getByRole("group", { name: "Selected" }));
  await page.getByText("One style for all").click();
  await dashboard.press("Scan me");
  await expect(preview).toHaveAttribute("src", /frame=true/);
  const [sheet] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: /Sheet/ }).click(),
  ]);
  expect(sheet.suggestedFilename()).toBe("qr-codes.pdf");
});

test("a password opens a destination on another origin, and is not sent on", async ({
  page,
  duan,
  dashboard,
  elsewhere,
}) => {
  await dashboard.press("New link");
  await dashboard.toggleOption("redirect");
  await page.getByLabel("Kind of redirect").selectOption("307");
  await dashboard.toggleOption("access");
  await dashboard.fillIn({ url: `${elsewhere}/secret`, slug: "a", password: "open sesame" });

  await page.goto(`${duan.base}/a`);
  await page.keyboard.type("wrong guess\n");
  await expect(page.getByRole("alert")).toHaveText("This is not the password.");
  expect(await page.content()).not.toContain("secret");
  const arrival = page.waitForRequest(`${elsewhere}/secret`);
  await page.getByLabel("Password").fill("open sesame");
  await page.getByRole("button").click();
  expect([(await arrival).method(), (await arrival).postData()]).toEqual(["GET", null]);
  await expect(page.getByRole("heading")).toHaveText("/secret");
  await dashboard.expectClicks("/-/links/1", 1);
});

test("the bookmarklet brings a page, and the share panel hands its link on", async ({
  page,
  context,
  dashboard,
  elsewhere,
}) => {
  await dashboard.open("/-/settings/keys");
  const script = (await page.getByRole("link", { name: "Shorten with Duan" }).getAttribute("href")) ?? "";
  await page.goto(`${elsewhere}/?html=<title>A+page</title>`);
  const [form] = await Promise.all([context.waitForEvent("page"), page.evaluate(script)]);
  await expect(form.getByLabel("Destination", { exact: true })).toHaveValue(page.url());
  await expect(form.getByLabel("Title", { exact: true })).toHaveValue("A page");

  const shortUrl = dashboard.addLink(elsewhere, "a");
  // Chromium on Linux has no share sheet of its own.
  await page.addInitScript("navigator.share = async ({ url }) => { document.title = url; }");
  await dashboard.open("/-/links/1/share");
  await page.getByRole("button", { name: "Share with…" }).click();
  await expect(page).toHaveTitle(shortUrl);
  await expect(page.locator(`a[target=_blank][href$="=${encodeURIComponent(shortUrl)}"]`)).toHaveCount(7);
  expect(scan(await page.getByRole("img", { name: /QR code for/ }).screenshot())).toBe(`${shortUrl}?qr`);
});
