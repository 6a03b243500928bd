import { readFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, test } from "../support/fixtures.ts";
import { listenOnFreePort } from "../support/server.ts";

test("a sheet is previewed, corrected, imported and exported", async ({
  page,
  duan,
  dashboard,
  elsewhere,
}) => {
  await dashboard.setUp();
  await dashboard.press("Import links");
  await dashboard.upload(
    `Page;Slug;Words;Clicks;Created\n${elsewhere}/menu;Menu;Café;1.204;01/02/2024\nnothing here;bad\n${elsewhere}/b;b`,
  );
  await expect(page.getByRole("alert")).toContainText("either the day or the month");

  await page.getByLabel("Date order").selectOption("day-first");
  await page.locator("summary", { hasText: "What the columns hold" }).click();
  await page.getByLabel("Words").selectOption("title");
  await page.getByRole("button", { name: "Check again" }).click();
  await expect(page.getByText(/Café · .*Feb.*2024.* · 1,204 clicks/)).toBeVisible();
  await expect(page.locator("#rows tbody").first()).toContainText("3Will fail");
  expect(duan.run("link", "list")).toBe("");

  await page.getByRole("button", { name: "Import now" }).click();
  await expect(page.getByRole("status").filter({ hasText: "What was imported" })).toContainText("New links2");
  await dashboard.open("/-/links?q=cafe");
  const menu = await dashboard.openMenu("More for the list");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    menu.getByText("Export as CSV").click(),
  ]);
  const lines = readFileSync(await download.path(), "utf8")
    .trim()
    .split("\r\n");
  // Midnight in the browser's zone.
  expect(lines.slice(1)).toEqual([expect.stringContaining("/menu,Café,,active,1204,0,2024-01-31T16:00:00Z")]);

  await dashboard.open("/-/links/1?period=all");
  await expect(page.getByText("1,204 clicks were imported")).toBeVisible();
  await page.goto(`${duan.base}/Menu`);
  await expect(page).toHaveURL(`${elsewhere}/menu`);
});

test.describe("with a receiver on loopback", () => {
  test.use({ settings: { DUAN_OUTBOUND: "public", DUAN_OUTBOUND_ALLOW: "127.0.0.1" } });

  test("the library of Standard Webhooks accepts each message", async ({ page, dashboard, elsewhere }) => {
    const received: { body: string; headers: IncomingHttpHeaders }[] = [];
    const receiver = createServer(async (request, response) => {
      received.push({ body: await text(request), headers: request.headers });
      response.end();
    });
    const port = await listenOnFreePort(receiver);
    await dashboard.setUp();
    await dashboard.press("Workspace");
    await dashboard.press("Webhooks");
    await dashboard.fillIn({ url: `http://127.0.0.1:${port}/hook` });
    const verifier = new Webhook(await dashboard.secret());

    await dashboard.press("Send a test");
    await expect(dashboard.notice).toContainText("HTTP 200");
    dashboard.addLink(elsewhere, "春节");
    await expect.poll(() => received.length).toBe(2);
    expect(
      received.map(({ body, headers }) => verifier.verify(body, headers as Record<string, string>)),
    ).toMatchObject([{ type: "test" }, { type: "link.created", data: { slug: "春节" } }]);

    // The server records a delivery only after the receiver has answered.
    await expect(async () => {
      await page.reload();
      expect(await page.getByText("Delivered").count()).toBe(2);
    }).toPass({ timeout: 20_000 });
    await dashboard.ready();

    receiver.close().closeAllConnections();
    await dashboard.press("Send a test");
    await expect(page.getByRole("alert")).toContainText("did not arrive");
    await expect(page.getByText("Delivered")).toHaveCount(2);
  });
});
