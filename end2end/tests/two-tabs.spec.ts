// Two tabs, two clicks on a slow line, and the Back button.

import { readFileSync } from "node:fs";
import type { Locator } from "@playwright/test";
import { Secret, TOTP } from "otpauth";
import { Dashboard } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test.beforeEach(({ dashboard }) => dashboard.setUp());

/**
 * Presses a button twice on a line that is so slow that the second press comes after the server has
 * answered the first, and before the browser has heard of it.
 */
async function pressTwice(dashboard: Dashboard, button: Locator): Promise<void> {
  const { page } = dashboard;
  const network = await page.context().newCDPSession(page);
  const held: string[] = [];
  const release = (requestId: string) => network.send("Fetch.continueRequest", { requestId });
  network.on("Fetch.requestPaused", ({ requestId }) => {
    if (held.push(requestId) > 1) void release(requestId);
  });
  // Only a post has this parameter.
  await network.send("Fetch.enable", { patterns: [{ urlPattern: "*once=*", requestStage: "Response" }] });
  // The mouse does not wait for the page to load, as a locator would.
  await button.hover();
  const press = async () => {
    await page.mouse.down();
    await page.mouse.up();
  };

  await dashboard.load(async () => {
    await press();
    await expect.poll(() => held.length).toBe(1);
    await press();
    if (dashboard.hasScripts) await release(held[0] ?? "");
  });
  // Scripts drop the second post. Without them the browser sends it, and forgets the first.
  expect(held).toHaveLength(dashboard.hasScripts ? 1 : 2);
  await network.detach();
}

test("a tab stays in its workspace while another switches", async ({
  page,
  context,
  duan,
  dashboard,
  elsewhere,
}) => {
  const shortUrl = dashboard.addLink(elsewhere, "personal");
  dashboard.addLink(elsewhere, "unsought");
  await dashboard.open("/-/links");
  const other = new Dashboard(await context.newPage(), duan, true);
  await other.open("/-/workspaces");
  await other.fillIn({ name: "Team" });
  await other.open("/-/links");
  await other.fillIn({ url: "example.com/personal-of-the-team" });

  await test.step("live counts", async () => {
    await other.page.goto(shortUrl);
    await page.bringToFront();
    await expect(page.locator("#totals")).toHaveText("2 links · 1 click");
  });

  await test.step("live search", async () => {
    await page.getByRole("searchbox").fill("personal");
    await expect(dashboard.rows).toHaveText([/1 click/]);
  });

  await test.step("a download", async () => {
    const menu = await dashboard.openMenu("More for the list");
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      menu.getByRole("link", { name: /CSV/ }).click(),
    ]);
    expect(readFileSync(await download.path(), "utf8")).toContain(shortUrl);
  });

  await test.step("a form, and the page that it leads to", async () => {
    await dashboard.fillIn({ url: "example.com/mine" });
    await expect(page.locator(".switcher")).toHaveText("Personal");
    await expect(dashboard.rows).toHaveCount(3);
    await other.open("/-/links");
    await expect(other.rows).toHaveText([/of-the-team/]);
  });
});

for (const javaScriptEnabled of [true, false]) {
  test.describe(javaScriptEnabled ? "with scripts" : "without scripts", () => {
    test.use({ javaScriptEnabled });

    test("a double click on Turn on shows the recovery codes", async ({ page, dashboard }) => {
      await dashboard.open("/-/settings/two-factor");
      const app = new TOTP({ secret: Secret.fromBase32(await dashboard.secret()) });
      await page.locator("#code").fill(app.generate());
      await pressTwice(dashboard, page.getByRole("button", { name: "Turn on" }));
      await expect(page).toHaveURL(/\/-\/settings\?/);
      expect((await dashboard.secret()).split("\n")).toHaveLength(10);
    });

    test("a double click on Create makes one link", async ({ page, dashboard }) => {
      await dashboard.press("New link");
      await page.getByLabel("Destination", { exact: true }).fill("example.com");
      await page.locator("#slug").fill("menu");
      if (javaScriptEnabled) await expect(page.getByText("This short link is free.")).toBeVisible();
      await pressTwice(dashboard, page.getByRole("button", { name: "Create link" }));
      await expect(dashboard.notice).toContainText("menu");
      await expect(dashboard.rows).toHaveCount(1);
    });

    test("a second click on Disable does not reach the next report", async ({
      page,
      dashboard,
      elsewhere,
    }) => {
      const links = ["first", "second"].map((slug) => dashboard.addLink(elsewhere, slug));
      for (const link of links) {
        await dashboard.open("/-/report");
        await dashboard.fillIn({ link });
      }
      await dashboard.open("/-/admin/reports");
      const disable = page.getByRole("button", { name: "Disable" }).first();
      await page.locator("#reason-1").fill("Typed at length");
      await pressTwice(dashboard, disable);
      if (javaScriptEnabled) await expect(page.locator("#reason-1")).toHaveValue("Typed at length");
      await expect(dashboard.notice).toHaveText(`${links[1]} is disabled.`);

      if (!javaScriptEnabled) {
        // Holds the new page in its first moment, in which the second click could also arrive.
        const isReached = await disable.evaluate((button) => {
          for (const animation of document.getAnimations()) animation.currentTime = 0;
          const { x, y, width, height } = button.getBoundingClientRect();
          return document.elementFromPoint(x + width / 2, y + height / 2) === button;
        });
        expect(isReached).toBe(false);
      }
      await disable.focus();
      await dashboard.pressEnter();
      await expect(dashboard.notice).toHaveText(`${links[0]} is disabled.`);
    });
  });
}

test("ticks do not come back on other rows after Back", async ({ page, dashboard, elsewhere }) => {
  for (const slug of ["a", "b", "c", "d", "e"]) dashboard.addLink(elsewhere, slug);
  await dashboard.open("/-/links?status=active");
  const expire = async (...places: number[]) => {
    for (const place of places) await dashboard.rows.nth(place).getByRole("checkbox").check();
    await dashboard.press("Expire");
  };
  await expire(0, 1);
  await dashboard.rows.nth(1).getByRole("checkbox").check();
  await dashboard.press("Tags", page.getByRole("navigation"));
  dashboard.addLink(elsewhere, "f");
  await dashboard.load(() => page.goBack());
  await expect(dashboard.rows.getByRole("checkbox", { checked: true })).toHaveCount(0);
  await expire(2);
  await expect(dashboard.notice).toContainText("1 link expired.");
  await expect(dashboard.rows).toHaveCount(3);
});

test("an edit is kept when the login ends", async ({ page, context, dashboard, elsewhere }) => {
  dashboard.addLink(elsewhere, "a");
  await dashboard.open("/-/links/1/edit");
  await page.locator("#title").fill("Typed at length");
  await context.clearCookies();
  await dashboard.press("Save");
  await expect(page.getByRole("alert")).toContainText("You were signed out");
  await dashboard.enterCredentials();
  await expect(page.getByText("Typed at length")).toBeVisible();
  await dashboard.press("Send it now");
  await expect(dashboard.notice).toHaveText("Saved.");
  await expect(page.locator("header .few-lines")).toHaveText("Typed at length");
});
