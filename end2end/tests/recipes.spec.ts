// The recipes beside a new key work as they are given.

import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { expectAccessible } from "../support/accessibility.ts";
import { expect, test } from "../support/fixtures.ts";

test.use({ viewport: { width: 375, height: 700 } });

test("a new key comes with a command and a file that make links", async ({ page, dashboard, request }) => {
  await dashboard.setUp();
  await dashboard.open("/-/settings/keys");
  await dashboard.fillIn({ name: "Tools" });
  const recipes = page.locator("#recipes");
  for (const summary of (await recipes.locator("summary").all()).slice(1)) await summary.click();
  await expectAccessible(page, "recipes");

  const command = await recipes.locator("pre").first().innerText();
  const { slug } = JSON.parse(execSync(`${command} --silent --noproxy '*'`).toString());
  expect(await dashboard.destinationOf(slug)).toBe("https://example.com/");

  const download = page.waitForEvent("download");
  await recipes.getByRole("link", { name: "Download for ShareX" }).click();
  const file = JSON.parse(readFileSync(await (await download).path(), "utf8"));
  const reply = await request.fetch(file.RequestURL, {
    method: file.RequestMethod,
    headers: file.Headers,
    data: JSON.parse(file.Data.replace("{input}", "https://example.com/shot")),
  });
  const shortUrl = (await reply.json())[file.URL.match(/json:(\w+)/)[1]];
  expect(await dashboard.destinationOf(shortUrl.split("/").at(-1))).toBe("https://example.com/shot");

  await dashboard.open("/-/settings/keys");
  await expect(recipes).toHaveCount(0);
});
