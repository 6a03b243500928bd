import { TOTP, URI } from "otpauth";
import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";
import { scan } from "../support/qr.ts";

const guest = "guest@example.com";

test("a guest is invited, joins a team, and leaves its links behind", async ({
  page,
  dashboard,
  someoneElse,
}) => {
  await dashboard.setUp();
  dashboard.addLink("example.com/menu", "menu");
  await page.locator(".switcher").click();
  await dashboard.press("Workspaces and teams…");
  await dashboard.fillIn({ name: "Marketing" });
  await page.locator("#role").selectOption("viewer");
  await dashboard.fillIn({ email: guest });
  const [team, other] = [page.url(), await someoneElse()];
  await other.choosePassword(await dashboard.secret());
  await expect(other.page.locator(".switcher")).toHaveText("Marketing");

  await page.locator(".switcher").click();
  await dashboard.press("Personal", page.locator("#switcher"));
  await dashboard.rows.getByRole("checkbox").check();
  await dashboard.press("Move");
  await dashboard.press("Move");
  await expect(dashboard.notice).toHaveText("1 link moved.");
  await other.open("/-/links");
  await expect(other.rows).toContainText(["menu"]);
  await expect(other.page.locator("#url").or(other.page.getByRole("link", { name: "New link" }))).toHaveCount(
    0,
  );

  await page.goto(team);
  const member = page.getByRole("listitem").filter({ hasText: guest });
  await member.getByRole("combobox").selectOption("editor");
  await dashboard.press("Save", member);
  await other.open("/-/links");
  await other.fillIn({ url: "example.com/flyer" });
  await dashboard.confirm("Remove", member);
  await other.open("/-/links");
  await expect(other.page.locator(".switcher")).toHaveText("Personal");
  await dashboard.open("/-/links");
  await expect(dashboard.rows).toHaveCount(2);
});

test("an app that scanned the QR code gives the second step", async ({ page, dashboard }) => {
  await dashboard.setUp();
  await dashboard.choose(owner.email, "Account settings");
  await dashboard.press("Set up");
  const app = URI.parse(scan(await page.locator(".pairing").screenshot()) ?? "");
  if (!(app instanceof TOTP)) throw new Error("the code is not for TOTP");
  expect([app.label, app.secret.base32]).toEqual([owner.email, await dashboard.secret()]);
  await dashboard.fillIn({ code: app.generate() });
  const [recovery = ""] = (await dashboard.secret()).split("\n");

  for (const code of [app.generate({ timestamp: Date.now() + 30_000 }), recovery]) {
    await dashboard.signOut();
    await dashboard.open("/-/admin");
    await dashboard.enterCredentials();
    await dashboard.fillIn({ code: "12345" });
    await expect(page.getByRole("alert")).toContainText("wrong");
    await dashboard.fillIn({ code });
    await expect(page).toHaveURL(/\/-\/admin$/);
  }
});

test("a visitor reports a link, and an admin disables it", async ({
  page,
  dashboard,
  elsewhere,
  someoneElse,
}) => {
  await dashboard.setUp();
  const [link, visitor] = [dashboard.addLink(`${elsewhere}/bank`, "bank"), await someoneElse()];
  await visitor.page.goto(`${link}+`);
  await visitor.press("Report this link");
  await visitor.page.locator("#details").fill("It asks for\nmy PIN.");
  await visitor.press("Send report");

  await dashboard.press("Admin");
  await dashboard.press("Reports 1");
  await expect(page.locator(".report")).toContainText("It asks for my PIN.");
  await dashboard.press("Disable");
  expect((await visitor.page.goto(link))?.status()).toBe(410);
  await expect(visitor.page.locator("h1")).toHaveText("This link has been disabled");
  await dashboard.open("/-/links/1");
  await expect(page.locator(".notice.danger")).toContainText("Phishing");

  await dashboard.open("/-/admin/links?status=disabled");
  await page.locator("#results .short-link").click();
  await dashboard.press("Enable again");
  await visitor.page.goto(link);
  await expect(visitor.page.locator("h1")).toHaveText("/bank");
});

test("a second domain has its own links, and a missing one is a step away", async ({
  page,
  duan,
  dashboard,
  elsewhere,
  someoneElse,
}) => {
  await dashboard.setUp();
  const [first, visitor] = [dashboard.addLink(`${elsewhere}/first`, "menu"), (await someoneElse()).page];
  const second = `http://second.test:${new URL(duan.base).port}`;
  await dashboard.open("/-/admin/domains");
  await dashboard.fillIn({ host: "second.test" });
  await dashboard.fillIn({ home_url: `${elsewhere}/home` });
  await visitor.goto(`${second}/menu`);
  await expect(visitor.locator("h1")).toHaveText("There is no such link");
  await expect(visitor.locator("body")).toHaveCSS("text-align", "center");

  await dashboard.press("Overview");
  await dashboard.press("Make a link");
  await dashboard.fillIn({ url: `${elsewhere}/second` });
  await expect(page.locator(".created a").first()).toHaveAttribute("href", `${second}/menu`);
  for (const [address, heading] of [
    [first, "/first"],
    [`${second}/menu`, "/second"],
    [second, "/home"],
  ] as const) {
    await visitor.goto(address);
    await expect(visitor.locator("h1")).toHaveText(heading);
  }
});
