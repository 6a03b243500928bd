// What scripts add: pages that change in place, dialogs, and keys.

import type { Page } from "@playwright/test";
import { expect, test } from "../support/fixtures.ts";

const scrollOf = (page: Page) => page.evaluate(() => window.scrollY);

test.beforeEach(async ({ dashboard }) => {
  await dashboard.setUp();
  await dashboard.addLinks(
    Array.from({ length: 60 }, (_, number) => ({
      url: `https://example.com/${number}`,
      slug: `page${number}`,
      tags: ["print"],
    })),
  );
  await dashboard.open("/-/links");
});

test("an edit keeps the place, the focus and the ticks, and loads no page", async ({ page, dashboard }) => {
  let loads = 0;
  page.on("load", () => loads++);
  await page.getByLabel("Select page21").check();
  await page.getByRole("button", { name: "More for page20" }).scrollIntoViewIfNeeded();
  const scroll = await scrollOf(page);
  expect(scroll).toBeGreaterThan(500);

  await dashboard.chooseForLink("page20", "Edit");
  await dashboard.fillIn({ title: "Spring menu" });
  await expect(dashboard.row("page20")).toContainText("Spring menu");
  await expect(dashboard.row("page20").locator(":focus")).toHaveCount(1);
  await expect(page.getByLabel("Select page21")).toBeChecked();
  expect([await scrollOf(page), loads]).toEqual([scroll, 0]);
});

test("an action on a selection keeps the place", async ({ page, dashboard }) => {
  await page.getByLabel("Select page40").check();
  const scroll = await scrollOf(page);
  await page.getByRole("button", { name: "Expire", exact: true }).focus();
  await dashboard.pressEnter();
  await expect(dashboard.row("page40")).toContainText("Expired");
  await expect(page.getByLabel("Select page40")).not.toBeChecked();
  expect(await scrollOf(page)).toBe(scroll);
});

test("Back closes a dialog, takes back a filter, and returns to the same place", async ({
  page,
  dashboard,
}) => {
  await page.getByRole("searchbox").fill("page5");
  await expect(dashboard.rows).toHaveCount(11);
  await dashboard.chooseForLink("page55", "Edit");
  await page.goBack();
  await expect(page.locator("dialog[open]")).toHaveCount(0);
  await expect(dashboard.rows).toHaveCount(11);
  await page.goBack();
  await expect(dashboard.rows).toHaveCount(50);
  await expect(page.getByRole("searchbox")).toHaveValue("");

  const link = dashboard.row("page12").locator("[data-row-link]");
  await link.scrollIntoViewIfNeeded();
  const scroll = await scrollOf(page);
  await dashboard.load(() => link.click());
  await expect(page.locator("h1")).toContainText("page12");
  await dashboard.load(() => page.goBack());
  expect(await scrollOf(page)).toBe(scroll);
});

test("the builder checks a slug and suggests tags while they are typed", async ({ page, dashboard }) => {
  await dashboard.press("New link");
  await page.keyboard.type("example.com/new");
  await page.getByLabel("Short link").fill("PAGE1");
  await expect(page.locator("#slug-message")).toHaveClass("error");
  await page.getByLabel("Short link").fill("fresh");
  await expect(page.locator("#slug-message")).toHaveText("This short link is free.");
  await expect(page.locator("#qr-preview img")).toHaveAttribute("src", /slug=fresh/);

  await page.getByRole("combobox", { name: "Tags" }).pressSequentially("pr");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type("fair,wrong,");
  await page.keyboard.press("Backspace");
  await expect(page.locator(".chips > .chip")).toHaveText(["print", "fair"]);

  await page.locator("#title").focus();
  await page.keyboard.press("Escape");
  await expect(page.getByText("Your changes are not saved")).toBeVisible();
  await page.keyboard.type("Fair");
  await page.goBack();
  await expect(page).toHaveURL(/links\/new/);
  await expect(page.locator("#title")).toHaveValue("Fair");
  await dashboard.pressEnter();
  await expect(dashboard.row("fresh").locator(".chip")).toHaveText(["print", "fair"]);
});

test("keys move between rows, act on them, and can be turned off", async ({ page, dashboard }) => {
  const type = async (...keys: string[]) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await type("Escape", "j", "j", "j", "k", "x");
  await expect(page.getByLabel("Select page58")).toBeChecked();
  await dashboard.pressKey("q");
  await expect(page.getByRole("img", { name: /QR code for.*page58/ })).toBeVisible();
  await type("Escape", "j");
  await dashboard.pressKey("e");
  await expect(page.getByLabel("Short link")).toHaveValue("page57");
  await type("Escape");
  await dashboard.ready();

  await page.getByRole("button", { name: "More for page57" }).focus();
  await type("Enter", "End");
  await dashboard.pressEnter();
  await expect(dashboard.row("page57")).toHaveCount(0);
  await dashboard.pressKey("z");
  await expect(dashboard.row("page57")).toHaveCount(1);

  await dashboard.pressKey("c");
  await expect(page.getByRole("heading", { name: "New link" })).toBeVisible();
  await type("Escape");
  await dashboard.pressKey("?");
  await dashboard.press("Turn off");
  await dashboard.row("page56").locator("[data-row-link]").focus();
  await type("x");
  await expect(page.getByLabel("Select page56")).not.toBeChecked();
});

test("the palette goes to a link or a page", async ({ page, dashboard }) => {
  await page.keyboard.press("Control+k");
  await page.keyboard.type("page42");
  await expect(page.getByRole("option").first()).toContainText("/page42");
  await dashboard.pressEnter();
  await expect(page.locator("h1")).toContainText("page42");

  await page.keyboard.press("Control+k");
  await page.keyboard.type("tags");
  await expect(page.getByRole("option").first()).toHaveText("Tags");
  await dashboard.pressEnter();
  await expect(page.locator("h1")).toHaveText("Tags");
});

test("a dialog takes no more typing while it is being saved", async ({ page, dashboard }) => {
  await dashboard.chooseForLink("page59", "Edit");
  await page.locator("#title").fill("Saved");
  await dashboard.ready();
  await page.route("**/edit?*", async (route) => {
    await page.keyboard.type(" too late");
    await expect(page.locator("#title")).toHaveValue("Saved");
    await route.continue();
  });
  await dashboard.pressEnter();
  await expect(dashboard.row("page59").locator(".title")).toHaveText("Saved");
});

test.describe("on a line that drops", () => {
  test.use({ toleratedErrors: /ERR_INTERNET_DISCONNECTED/ });

  test("what was typed stays, and is saved at the next try", async ({ page, context, dashboard }) => {
    await dashboard.chooseForLink("page59", "Edit");
    await context.setOffline(true);
    await dashboard.fillIn({ title: "Typed at length" });
    await expect(page.getByText("The server cannot be reached")).toBeVisible();
    await context.setOffline(false);
    await dashboard.pressEnter();
    await expect(dashboard.row("page59")).toContainText("Typed at length");
  });
});

test("ten rows fit on a desk's screen, and five on a phone's", async ({ page, dashboard }) => {
  await page.setViewportSize({ width: 1280, height: 800 });
  await expect(dashboard.rows.nth(9)).toBeInViewport({ ratio: 1 });
  await page.setViewportSize({ width: 375, height: 700 });
  const fifth = await dashboard.rows.nth(4).boundingBox();
  const bottomBar = await page.getByRole("navigation", { name: "Main navigation" }).boundingBox();
  expect((fifth?.y ?? Infinity) + (fifth?.height ?? 0)).toBeLessThanOrEqual(bottomBar?.y ?? 0);
});

test("a rule's countries and a start date are chosen, not typed as codes", async ({ page, dashboard }) => {
  await dashboard.open("/-/links/new");
  await page.getByLabel("Destination").first().fill("https://example.com/all");
  await dashboard.toggleOption("routing");
  await dashboard.press("Add a rule");
  const rule = page.locator("#rule-0");
  await rule.getByLabel("Country").fill("ger");
  await rule.getByRole("option").first().click();
  await rule.locator("[name='rules[0].url']").fill("https://example.com/de");
  await rule.getByRole("button", { name: "Open the calendar" }).first().click();
  await rule.locator("[data-day$='-15']:visible").click();

  await expect(rule.locator("[name='rules[0].when.after']")).toHaveValue(/-15T00:00$/);
  await expect(rule.getByRole("checkbox", { name: "Germany" })).toHaveValue("DE");
});

test("an impatient second tap on a slow line does not press what the answer has put there", async ({
  page,
  context,
  dashboard,
}) => {
  dashboard.addLink("https://example.com/menu", "menu");
  await page.setViewportSize({ width: 375, height: 700 });
  await dashboard.open("/-/links");
  await dashboard.chooseForLink("menu", "Expire now");
  const undo = page.getByRole("button", { name: "Undo" });
  await undo.hover();
  const box = await undo.boundingBox();
  if (!box) throw new Error("the button is not shown");
  const place = { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  const devtools = await context.newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", {
    offline: false,
    latency: 1500,
    downloadThroughput: -1,
    uploadThroughput: -1,
  });
  // The taps carry their own times, so that the second is no later than the answer on any machine.
  const tap = async (timestamp: number) => {
    for (const type of ["mousePressed", "mouseReleased"] as const)
      await devtools.send("Input.dispatchMouseEvent", {
        type,
        ...place,
        button: "left",
        clickCount: 1,
        timestamp,
      });
  };

  const start = Date.now() / 1000;
  await dashboard.load(() => tap(start));
  await expect
    .poll(() => page.evaluate(({ x, y }) => document.elementFromPoint(x, y)?.textContent, place))
    .toBe("Undo");
  await tap(start + 1.5);
  await dashboard.ready();

  expect(await dashboard.destinationOf("menu")).toBe("https://example.com/menu");
});
