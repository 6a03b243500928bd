import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

test.beforeEach(({ dashboard }) => dashboard.setUp());

test("a long address becomes a QR code in one step, and reuse is explained", async ({ page, dashboard }) => {
  const makeCode = async () => {
    await dashboard.open("/-/qr");
    await page.keyboard.insertText("example.com/menu");
    await dashboard.pressEnter();
    return page.getByRole("img", { name: /QR code for/ }).getAttribute("alt");
  };
  const first = await makeCode();
  expect(await makeCode()).toBe(first);
  await dashboard.press("Make a separate link");
  await expect(page.getByRole("img", { name: /QR code for/ })).not.toHaveAttribute("alt", first ?? "");
});

test("an expiry is typed in the browser's time zone", async ({ page, dashboard }) => {
  await dashboard.press("New link");
  await page.getByLabel("Destination", { exact: true }).fill("example.com");
  await dashboard.toggleOption("lifetime");
  const date = page.getByLabel("Date and time (Asia/Shanghai)");
  await expect(date).toBeHidden();
  await page.getByLabel("Expires").selectOption("On a date…");
  await date.fill("2001-01-01T00:30");
  await dashboard.press("Create link");
  await expect(date).toBeFocused();
  await expect(date).toHaveAccessibleDescription(/already passed/);

  await date.fill("2100-01-01T00:30");
  await dashboard.press("Create link");
  await expect(dashboard.rows).toHaveText([/Until 1 Jan 2100/]);
});

test("rows that a live search brings can be selected", async ({ page, dashboard, elsewhere }) => {
  for (const slug of ["spring-a", "spring-b", "autumn"]) dashboard.addLink(elsewhere, slug);
  await dashboard.open("/-/links?sort=clicks");
  await page.keyboard.press("/");
  await page.keyboard.type("spring");
  await expect(dashboard.rows).toHaveCount(2);
  await page.getByLabel("Select all").check();
  await dashboard.press("Expire");
  await expect(dashboard.notice).toContainText("2 links expired.");
  await expect(page.getByRole("searchbox")).toHaveValue("spring");
});

for (const [kind, hint] of Object.entries({
  "a link element": (url: string) => `<link rel="prefetch" href="${url}">`,
  "speculation rules": (url: string) =>
    `<script type="speculationrules">{"prefetch":[{"urls":["${url}"]}]}</script>`,
})) {
  test(`a click counts once after a prefetch by ${kind}`, async ({ page, context, dashboard, elsewhere }) => {
    const shortUrl = dashboard.addLink(`${elsewhere}/landing`, "a");
    const protocol = await context.newCDPSession(page);
    await protocol.send("Network.enable");
    const declined = new Promise((resolve) => {
      protocol.on("Network.responseReceived", ({ response }) => response.status === 425 && resolve(true));
    });
    const html = `${hint(shortUrl)}<a href="${shortUrl}">Go</a>`;
    await page.goto(`${elsewhere}/?${new URLSearchParams({ html })}`);
    await declined;
    await page.getByRole("link").click();
    await expect(page.getByRole("heading")).toHaveText("/landing");
    await dashboard.expectClicks("/-/links/1", 1);
  });
}

test.describe("over plain http on a network", () => {
  test.use({ host: "duan.test" });

  test("copying works without the clipboard interface", async ({ page, dashboard, elsewhere }) => {
    const shortUrl = dashboard.addLink(elsewhere, "a");
    await dashboard.open("/-/links/1/qr");
    await expect(page.getByText("A phone cannot reach")).toBeHidden();
    await page.getByRole("button", { name: "Copy", exact: true }).click();
    await expect(page.getByText("Copied")).toBeVisible();
    await page.goto(elsewhere);
    expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(shortUrl);
  });
});

test("a full page of links weighs under 250 KB, and its assets are kept", async ({
  page,
  duan,
  dashboard,
}) => {
  duan.run("demo", "--owner", owner.email, "--links", "60", "--clicks", "900");
  await (await page.context().newCDPSession(page)).send("Network.clearBrowserCache");
  const weigh = async (): Promise<Record<string, number>> => {
    await dashboard.open("/-/links");
    const entries = await page.evaluate(() => JSON.stringify(performance.getEntries()));
    const sized = (JSON.parse(entries) as PerformanceResourceTiming[]).filter(
      (entry) => entry.transferSize > 0,
    );
    return Object.fromEntries(sized.map((entry) => [entry.name.split("/").at(-1), entry.transferSize]));
  };
  const first = await weigh();
  await expect(dashboard.rows).toHaveCount(50);
  expect(first).toHaveProperty(["islands_bg.wasm"]);
  expect(Object.values(first).reduce((sum, bytes) => sum + bytes)).toBeLessThan(250_000);
  expect(Object.keys(await weigh()).filter((name) => name.includes("."))).toEqual([]);
});
