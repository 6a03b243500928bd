// One link, open in two tabs.

import type { BrowserContext, Page } from "@playwright/test";
import { expectAccessible } from "../support/accessibility.ts";
import { Dashboard } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";
import { redPicture } from "../support/qr.ts";
import type { Duan } from "../support/server.ts";

const editor = "/-/links/1/edit";

test.beforeEach(async ({ dashboard }) => {
  await dashboard.setUp();
  dashboard.addLink("https://example.com/menu", "menu");
  await dashboard.open(editor);
});

async function openOtherTab(context: BrowserContext, duan: Duan): Promise<Dashboard> {
  const tab = new Dashboard(await context.newPage(), duan, true);
  await tab.open(editor);
  return tab;
}

async function expectAccessibleOnAPhone(page: Page): Promise<void> {
  await page.setViewportSize({ width: 375, height: 700 });
  await expectAccessible(page);
}

test("a new slug, alias, destination and campaign from two tabs all hold", async ({
  page,
  context,
  duan,
  dashboard,
}) => {
  const other = await openOtherTab(context, duan);
  await other.toggleOption("utm");
  await other.fillIn({ slug: "lunch", tags: "theirs", utm_source: "poster" });

  // An upload sends the whole form and brings it back.
  await dashboard.toggleOption("card");
  await page.getByLabel("Or upload a picture").setInputFiles(redPicture());
  await expect(page.getByAltText("The card's picture")).toHaveJSProperty("naturalWidth", 120);
  await dashboard.ready();
  await dashboard.toggleOption("reach");
  await dashboard.fillIn({ url: "https://example.com/new", tags: "mine", aliases: "carte" });

  await expect(dashboard.notice).toHaveText("Saved.");
  for (const slug of ["menu", "lunch", "carte"]) {
    expect(await dashboard.destinationOf(slug)).toBe("https://example.com/new?utm_source=poster");
  }
  await dashboard.open(editor);
  await expect(page.locator(".chips > .chip")).toHaveText(["theirs", "mine"]);
});

test("a clash shows both values, and saving again takes the typed one", async ({
  page,
  context,
  duan,
  dashboard,
}) => {
  const other = await openOtherTab(context, duan);
  await other.fillIn({ url: "https://example.com/theirs", title: "Lunch menu" });
  await dashboard.fillIn({ tags: "print", url: "https://example.com/mine" });

  const clash = page.locator("#url-clash");
  await expect(page.getByRole("alert")).toContainText("Nothing was saved");
  await expect(clash.locator("bdi")).toHaveText(["https://example.com/theirs", "https://example.com/mine"]);
  await expect(clash).toBeFocused();
  expect(await dashboard.destinationOf("menu")).toBe("https://example.com/theirs");
  await expectAccessibleOnAPhone(page);

  await dashboard.press("Save");
  expect(await dashboard.destinationOf("menu")).toBe("https://example.com/mine");
  await dashboard.open(editor);
  await expect(page.locator("#title")).toHaveValue("Lunch menu");
  await expect(page.locator(".chips > .chip")).toHaveText(["print"]);
});

test("going back shows what later edits added before it drops that", async ({ page, dashboard }) => {
  await dashboard.fillIn({ title: "Lunch menu" });
  await dashboard.open(editor);
  await dashboard.toggleOption("routing");
  await dashboard.press("Add a rule");
  await page.getByRole("group", { name: "Rule 1" }).getByLabel("iOS").check();
  await page.getByLabel("Then lead to").fill("https://example.com/menu-for-iphones");
  await dashboard.toggleOption("lifetime");
  await page.locator("#max_clicks").fill("500");
  await dashboard.toggleOption("access");
  await dashboard.fillIn({ password: "open sesame" });

  await dashboard.open("/-/links/1/history");
  await dashboard.press("Go back to before this", page.locator("main section").last());
  await expect(dashboard.front.locator("form dt")).toHaveText(["Title", "Click limit", "Password", "Rules"]);
  await expect(dashboard.front.locator("del").last()).toHaveText(
    "1. System: iOS → https://example.com/menu-for-iphones",
  );
  await expectAccessibleOnAPhone(page);
  await dashboard.press("Restore");
  await expect(dashboard.notice).toHaveText("The earlier version is restored.");
});

test("the second tap of a double tap does not save over a clash", async ({
  page,
  context,
  duan,
  dashboard,
}) => {
  const other = await openOtherTab(context, duan);
  await other.fillIn({ url: "https://example.com/theirs" });
  await page.setViewportSize({ width: 375, height: 700 });
  await page.locator("#url").fill("https://example.com/mine");
  const save = await page.getByRole("button", { name: "Save", exact: true }).boundingBox();
  if (!save) throw new Error("the button is not shown");

  // The taps carry their own times, so that they are a double tap however slow the machine is.
  const devtools = await context.newCDPSession(page);
  const tap = async (timestamp: number) => {
    const place = { x: save.x + 10, y: save.y + 10, button: "left", clickCount: 1, timestamp } as const;
    await devtools.send("Input.dispatchMouseEvent", { type: "mousePressed", ...place });
    await devtools.send("Input.dispatchMouseEvent", { type: "mouseReleased", ...place });
  };
  const now = Date.now() / 1000;
  await dashboard.load(() => tap(now));
  await tap(now + 0.3);
  await dashboard.ready();

  await expect(page.locator("#url-clash")).toBeVisible();
  expect(await dashboard.destinationOf("menu")).toBe("https://example.com/theirs");
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with scripts" : "without scripts", () => {
    test.use({ javaScriptEnabled });

    test("half a date is shown when it keeps the form from being saved", async ({ page, dashboard }) => {
      const save = page.getByRole("button", { name: "Save", exact: true });
      const expiry = page.locator("#expires_at");
      await dashboard.toggleOption("lifetime");
      await page.locator("#expiry").selectOption("date");
      await expiry.pressSequentially("12");
      await page.locator("#expiry").selectOption("24");
      await save.click();
      await expect(expiry).toBeVisible();
      await expect(expiry).toBeFocused();
      await page.keyboard.press("Backspace");

      const start = page.locator("#starts_at");
      await start.pressSequentially("12");
      await dashboard.toggleOption("lifetime");
      await save.click();
      await expect(start).toBeFocused();
      await expect(start).toBeInViewport();
      await expect(page.locator("#lifetime")).toHaveJSProperty("open", javaScriptEnabled);
      await page.keyboard.press("Backspace");
      await expect(start).toBeVisible();

      await page.locator("#title").focus();
      await dashboard.press("Save");
      await expect(dashboard.notice).toHaveText("Saved.");
    });
  });
}
