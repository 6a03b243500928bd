import { readFileSync } from "node:fs";

import { PNG } from "pngjs";
import { expect, test } from "../support/fixtures.ts";
import { scan } from "../support/qr.ts";

test("set up, shorten, share, count, edit and expire", async ({ page, duan, dashboard, elsewhere }) => {
  let shortUrl = "";
  const follow = async (landing: string) => {
    await page.goto(shortUrl);
    await expect(page.getByRole("heading")).toHaveText(landing);
  };

  await test.step("set up, and sign in again", async () => {
    await dashboard.setUp();
    await expect(page.getByText("No links yet")).toBeVisible();
    await expect(page).toHaveTitle("Links · Duan");
    await dashboard.signOut();
    await dashboard.open("/");
    await dashboard.enterCredentials();
    await expect(page).toHaveURL(`${duan.base}/-/links`);
  });

  await test.step("paste an address and press Enter", async () => {
    await expect(page.getByLabel("Long URL")).toBeFocused();
    await page.keyboard.insertText(`${elsewhere}/report`);
    await dashboard.pressEnter();
    shortUrl = (await dashboard.notice.getByRole("link").first().getAttribute("href")) ?? "";
    expect(shortUrl.replace(duan.base, "")).toMatch(/^\/[0-9a-zA-Z]{6}$/);
  });

  await test.step("copy", async () => {
    const copy = dashboard.notice.getByRole("button", { name: "Copy" });
    if (!dashboard.hasScripts) return expect(copy).toBeHidden();
    await copy.click();
    await expect(page.getByText("Copied")).toBeVisible();
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(shortUrl);
  });

  await test.step("follow and count", async () => {
    await follow("/report");
    await dashboard.expectClicks("/-/links/1", 1);
  });

  await test.step("edit, and follow in the same browser", async () => {
    await dashboard.press("Edit");
    await page.getByLabel("Destination").fill(`${elsewhere}/corrected`);
    await page.getByLabel("Title", { exact: true }).fill("Annual Café Zürich");
    await dashboard.press("Save");
    await follow("/corrected");
    await dashboard.expectClicks("/-/links/1", 2);
    await expect(page.getByRole("table", { name: "Clicks over time" }).getByRole("cell")).toHaveCount(30);
  });

  await test.step("search", async () => {
    dashboard.addLink(`${elsewhere}/other`, "other");
    await dashboard.open("/-/links");
    await expect(dashboard.rows).toHaveCount(2);
    await page.getByRole("searchbox").pressSequentially("zurich cafe");
    if (!dashboard.hasScripts) await dashboard.pressEnter();
    await expect(dashboard.rows).toHaveText([/Annual Café Zürich/]);
    await expect(page).toHaveURL(/q=zurich\+cafe/);
  });

  await test.step("download a QR code that decodes", async () => {
    await dashboard.press("QR code", dashboard.rows);
    await expect(page.getByText("A phone cannot reach")).toBeVisible();
    await page.getByText("Size and printing").click();
    await page.getByLabel("Size in pixels").fill("600");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "Download PNG" }).click(),
    ]);
    const saved = readFileSync(await download.path());
    const picture = page.getByRole("img", { name: /QR code for/ });
    // The new size has the preview drawn again.
    if (dashboard.hasScripts) await expect(picture).toHaveAttribute("src", /size=600/);
    await expect(picture).toHaveJSProperty("complete", true);
    const preview = await picture.screenshot();
    expect(PNG.sync.read(saved).width).toBe(600);
    expect([scan(saved), scan(preview)]).toEqual([`${shortUrl}?qr`, `${shortUrl}?qr`]);
  });

  await test.step("expire, keeping the statistics", async () => {
    await dashboard.open("/-/links?q=annual");
    await dashboard.chooseForLink(shortUrl.slice(-6), "Expire now");
    await expect(page.locator(".link-heading")).toHaveText([/Expired/]);
    await follow("This link has expired");
    await expect(page).toHaveTitle("This link has expired");
    await dashboard.expectClicks("/-/links/1", 2);
  });

  await test.step("sign out", async () => {
    await dashboard.signOut();
    await dashboard.open("/-/links/1");
    await expect(page.getByRole("heading")).toHaveText("Sign in");
  });
});

test("act on a selection", async ({ page, dashboard, elsewhere }) => {
  await dashboard.setUp();
  for (const slug of ["one", "two", "three"]) dashboard.addLink(elsewhere, slug);
  await dashboard.open("/-/links");
  const act = (action: string, ...slugs: string[]) => dashboard.actOn(slugs, action);
  const expired = dashboard.rows.filter({ hasText: "Expired" });

  await act("Expire", "one", "two");
  await expect(expired).toHaveCount(2);
  await dashboard.press("Undo");
  await expect(expired).toHaveCount(0);

  await act("Tag", "one", "three");
  await page.getByLabel("Tags to add").fill("print");
  await dashboard.press("Save");
  await dashboard.filter("Tags", "print");
  await expect(dashboard.rows).toHaveText([/three/, /one/]);

  await act("Delete", "three");
  await expect(dashboard.rows).toHaveText([/one/]);
  await dashboard.press("Undo");
  await expect(dashboard.rows).toHaveText([/three/, /one/]);

  await act("Archive", "one");
  await expect(dashboard.rows).toHaveText([/three/]);
  await dashboard.press("Undo");

  await act("Delete", "three");
  await dashboard.choose("More for the list", "Trash (1)");
  await expect(dashboard.rows).toHaveText([/three/]);
  await act("Delete for good", "three");
  await expect(page.getByText("This cannot be undone")).toBeVisible();
  await dashboard.press("Delete for good");
  await expect(dashboard.notice).toHaveText("1 link deleted.");
  await expect(dashboard.rows).toHaveCount(0);
});
