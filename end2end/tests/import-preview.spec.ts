import { readFileSync } from "node:fs";
import { expectAccessible } from "../support/accessibility.ts";
import { expect, test } from "../support/fixtures.ts";

test("a sheet updates a link, and its failed row is mended", async ({ page, duan, dashboard, elsewhere }) => {
  await dashboard.setUp();
  dashboard.addLink(`${elsewhere}/old`, "menu");
  await dashboard.open("/-/import");
  const ordinaryRows = Array.from({ length: 60 }, (_, number) => `${elsewhere}/${number},page${number}`);
  await dashboard.upload(["url,slug", ...ordinaryRows, `${elsewhere}/new,menu`, "oops,shop"].join("\n"));
  const rows = page.locator("#rows tbody");
  await expect(rows.nth(0)).toContainText("is not applied");
  await expect(rows.nth(1)).toContainText("Will fail");

  await page.getByRole("button", { name: "Update it" }).click();
  await expect(rows.nth(1)).toContainText("Will update");
  await expect(rows.nth(1).getByRole("deletion")).toHaveText(`${elsewhere}/old`);
  await expect(rows.nth(1).getByRole("insertion")).toHaveText(`${elsewhere}/new`);
  await expectAccessible(page);

  await dashboard.press("Next page");
  await expect(page.getByText("51–62 of 62")).toBeInViewport();
  await page.getByRole("button", { name: "Import now" }).click();
  await expect(page.getByRole("status").filter({ hasText: "What was imported" })).toContainText(
    "New links60Updated1Already here0Failed rows1",
  );
  await expectAccessible(page);

  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("link", { name: "Download failed rows" }).click(),
  ]);
  const failedRows = readFileSync(await download.path(), "utf8");
  await dashboard.press("Import a file");
  await dashboard.upload(failedRows.replace("oops", `${elsewhere}/shop`));
  await page.getByRole("button", { name: "Import now" }).click();
  await expect(rows).toContainText(["Created"]);

  await page.goto(`${duan.base}/menu`);
  await expect(page).toHaveURL(`${elsewhere}/new`);
  await page.goto(`${duan.base}/shop`);
  await expect(page).toHaveURL(`${elsewhere}/shop`);
});

test("a tab with an older preview imports nothing", async ({ page, context, duan, dashboard, elsewhere }) => {
  await dashboard.setUp();
  dashboard.addLink(`${elsewhere}/old`, "menu");
  await dashboard.open("/-/import");
  await dashboard.upload(`url,slug\n${elsewhere}/new,menu`);
  const otherTab = await context.newPage();
  await otherTab.goto(page.url());
  await otherTab.getByRole("button", { name: "Update it" }).click();
  await expect(otherTab.getByRole("button", { name: "Do not update" })).toBeVisible();

  await dashboard.press("Import now");
  await expect(page.getByRole("alert")).toContainText("older preview");
  await expect(page.getByText("Will update")).toBeVisible();
  await page.goto(`${duan.base}/menu`);
  await expect(page).toHaveURL(`${elsewhere}/old`);
});

test("a column that could hold the slugs waits for a choice", async ({ page, dashboard, elsewhere }) => {
  await dashboard.setUp();
  await dashboard.open("/-/import");
  await dashboard.upload(`url,Kürzel?\n${elsewhere}/1,spring\n${elsewhere}/2,summer`);
  const column = page.getByRole("group", { name: "Needs your choice" }).getByLabel("Kürzel?");
  await expect(column).toHaveValue("");
  await expect(page.getByRole("button", { name: "Import now" })).toHaveCount(0);
  await expectAccessible(page);

  await column.selectOption("slug");
  await page.getByRole("button", { name: "Check again" }).click();
  await expect(page.locator("#rows tbody")).toContainText(["/spring", "/summer"]);
});
