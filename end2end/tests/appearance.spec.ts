import { expectAccessible } from "../support/accessibility.ts";
import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";

const routes = [
  "",
  "/1",
  "/10",
  "/new",
  "/10/edit",
  "/10/qr",
  "/10/share",
  "/10/history",
  "/10/test",
  "/campaign?id=10",
  "/qr?id=10",
  "/tags?id=10",
  "/delete?id=10",
]
  .map((route) => `/-/links${route}`)
  .concat(
    "/gate",
    "/open+",
    "/-/stats",
    "/-/stats?metric=bots",
    "/-/stats?tag=demo&country=US",
    "/-/stats?links=1,2,10",
    "/-/campaigns",
    ...["new", "1", "1?metric=revenue", "1/links", "1/report", "1/channels"].map(
      (route) => `/-/campaigns/${route}`,
    ),
    "/-/conversions",
    "/-/unsubscribe?token=a",
    "/-/qr",
    "/-/tags",
    "/-/search?q=open",
    "/-/settings",
    "/-/settings/keys",
    "/-/settings/workspace",
    "/-/settings/domains?host=go.example",
    "/unknown",
    "/-/api-docs",
    "/-/settings/two-factor",
    "/-/report",
    "/-/admin",
    ...["users", "users/1", "links", "links/10", "reports", "domains", "domains/2", "policy", "audit"].map(
      (route) => `/-/admin/${route}`,
    ),
    "/-/workspaces",
    "/-/workspaces/2",
    "/-/import",
    "/-/import/1",
    "/-/webhooks",
    "/-/webhooks/1",
  );

const menusByRoute = {
  "/-/links": ["switcher", "account-menu", "list-menu", "tag-menu", "filter-menu", "sort-menu", "link-menu"],
  "/-/links/1": ["page-menu", "range"],
};

const dialogsByRoute = {
  "/-/links": ["/-/jobs", "/-/links/replace", "/-/settings/shortcuts"],
  "/-/links/1": ["/1/edit", "/1/qr", "/stats/erase"],
  "/-/tags": ["/-/tags/edit", "/-/tags/delete"],
  "/-/campaigns/1": ["/1/channels", "/1/edit", "/1/delete"],
  "/-/qr": ["/-/qr/style"],
};

for (const [name, look] of Object.entries({
  "light, in English, on a desk": {
    colorScheme: "light",
    locale: "en",
    viewport: { width: 1280, height: 800 },
  },
  "dark, in Chinese, on a phone": {
    colorScheme: "dark",
    locale: "zh-CN",
    viewport: { width: 375, height: 700 },
  },
} as const)) {
  test.describe(name, () => {
    test.use({ ...look, settings: { DUAN_OUTBOUND: "public", DUAN_OUTBOUND_ALLOW: "127.0.0.1" } });

    test("every page fits the screen and passes WCAG 2.2 AA", async ({
      page,
      duan,
      dashboard,
      elsewhere,
    }) => {
      // One test scans every page.
      test.slow();
      await dashboard.setUp();
      duan.run("demo", "--owner", owner.email, "--links", "9", "--clicks", "900");
      await dashboard.open("/-/links/new");
      await dashboard.toggleOption("lifetime");
      await page.locator("#expiry").selectOption("24");
      await dashboard.fillIn({
        slug: "a-very-long-slug-".repeat(5),
        title: "Title ".repeat(80),
        tags: "print, 春节",
        url: `${elsewhere}/${"long".repeat(500)}`,
      });
      await dashboard.open("/-/links/10/edit");
      await dashboard.toggleOption("routing");
      for (const row of ["rules", "split"]) {
        await dashboard.load(() => dashboard.click(page.locator(`#${row} button`)));
        if (row === "split") break;
        await page.locator('[name="rules[0].when.system"]').first().check();
        await page.locator('[name="rules[0].url"]').fill("example.com/ios");
      }
      await dashboard.toggleOption("reach");
      await page.locator("#aliases").fill("gate");
      await dashboard.toggleOption("access");
      await dashboard.fillIn({ password: owner.password });
      dashboard.addLink(`https://example.com/${"long".repeat(50)}`, "open");

      await dashboard.open("/-/import");
      await dashboard.upload(
        [
          `url,slug,expires,${"long".repeat(30)}`,
          `example.com/${"long".repeat(50)},${"new".repeat(20)},,a`,
          "example.com,open,,",
          "example.com/past,past,2020-01-31,",
          "javascript:1,failing,,",
          ...Array.from({ length: 50 }, (_, number) => `example.com/${number},,,`),
        ].join("\n"),
      );
      await expect(page.locator("#rows .differences")).toBeVisible();
      await dashboard.open("/-/webhooks");
      await dashboard.fillIn({ url: `${elsewhere}/${"long".repeat(50)}` });
      await dashboard.load(() => page.locator("form:has([value=test]) button").click());
      await dashboard.open("/-/report");
      await dashboard.fillIn({ link: "open" });
      await dashboard.open("/-/admin/policy");
      await page.locator("[name=workspace_domains]").check();
      await dashboard.fillIn({ max_links: "1000" });
      await dashboard.open("/-/admin/domains");
      await dashboard.fillIn({ host: `${"long".repeat(15)}.example` });
      await dashboard.open("/-/workspaces");
      await dashboard.fillIn({ name: "Team ".repeat(20) });
      await dashboard.fillIn({ email: `${"long".repeat(15)}@example.com` });
      await page.goto(`${duan.base}/misprint`);

      for (const route of routes) {
        await (route.startsWith("/-/") ? dashboard.open(route) : page.goto(duan.base + route));
        await expectAccessible(page, route);
      }
    });

    test("every dialog and menu does too", async ({ page, duan, dashboard }) => {
      test.slow();
      await dashboard.setUp();
      duan.run("demo", "--owner", owner.email, "--links", "6", "--clicks", "300");
      const click = (selector: string) =>
        dashboard.load(() => dashboard.click(page.locator(selector).first()));
      const checkAndClose = async (name: string) => {
        await expect(page.locator("dialog[open], :popover-open").first()).toBeVisible();
        await expectAccessible(page, name);
        await page.keyboard.press("Escape");
        await expect(page.locator("dialog[open], :popover-open")).toHaveCount(0);
        await dashboard.ready();
      };

      for (const [route, menus] of Object.entries(menusByRoute)) {
        await dashboard.open(route);
        for (const menu of menus) {
          await page.locator(`button[popovertarget^=${menu}]`).first().click();
          await checkAndClose(menu);
        }
      }
      for (const [route, dialogs] of Object.entries(dialogsByRoute)) {
        await dashboard.open(route);
        for (const dialog of dialogs) {
          // Some of these links are in closed menus.
          await dashboard.load(() => page.locator(`a[href*="${dialog}?"]`).first().dispatchEvent("click"));
          await checkAndClose(dialog);
        }
      }

      await dashboard.open("/-/links");
      await page.keyboard.press("Control+k");
      await checkAndClose("palette");
      await click("[data-shortcut=c]");
      for (const option of await page.locator(".options > details > summary").all()) {
        await dashboard.click(option);
        await expectAccessible(page, await option.innerText());
      }
      await checkAndClose("builder");

      await dashboard.rows.first().getByRole("checkbox").check();
      await expectAccessible(page, "selection");
      for (const action of ["tags", "qr", "export"]) {
        await click(`.selection-bar [formaction*="/links/${action}?"]`);
        await checkAndClose(action);
      }
      await click('.selection-bar [formaction*="/links/replace?"]');
      await dashboard.fillIn({ find: "https://", replace: "https://www." });
      await expect(page.locator(".samples")).toBeVisible();
      await checkAndClose("replacement");
      await click('.selection-bar [formaction*="/links/trash?"]');
      await expectAccessible(page, "toast");
    });
  });
}
