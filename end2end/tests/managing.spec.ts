// Daily work on many links. It runs in place, without scripts, and on a phone.

import { expect, test } from "../support/fixtures.ts";
import { redPicture, scan } from "../support/qr.ts";

/** Links called `page0` and so on, of which the even ones are tagged `even`. */
function pages(count: number): object[] {
  return Array.from({ length: count }, (_, number) => ({
    url: `https://old.example.com/${number}`,
    slug: `page${number}`,
    tags: [number % 2 === 0 ? "even" : "odd"],
  }));
}

test.beforeEach(({ dashboard }) => dashboard.setUp());

test("a link is built, duplicated, archived, deleted and restored", async ({ page, dashboard }) => {
  await dashboard.press("New link");
  await page.getByLabel("Notes").fill("For the spring fair");
  await dashboard.fillIn({ tags: "print", slug: "menu", url: "example.com/menu" });
  await expect(dashboard.rows).toHaveText([/menu.*print/]);

  await dashboard.chooseForLink("menu", "Duplicate");
  await dashboard.open("/-/links/2/edit");
  await expect(page.getByLabel("Notes")).toHaveValue("For the spring fair");
  await dashboard.fillIn({ slug: "lunch" });
  expect(await dashboard.destinationOf("lunch")).toBe("https://example.com/menu");

  await dashboard.open("/-/links?q=fair");
  await dashboard.chooseForLink("menu", "Archive");
  await dashboard.open("/-/links");
  await expect(dashboard.rows).toHaveText([/lunch/]);
  expect(await dashboard.destinationOf("menu")).toBe("https://example.com/menu");

  await dashboard.chooseForLink("lunch", "Delete");
  expect(await dashboard.destinationOf("lunch")).toBe(410);
  await dashboard.open("/-/links");
  await dashboard.choose("More for the list", "Trash (1)");
  await dashboard.actOn(["lunch"], "Restore");
  expect(await dashboard.destinationOf("lunch")).toBe("https://example.com/menu");
});

test("all that match are changed, on every page of the list, and changed back", async ({
  page,
  dashboard,
}) => {
  await dashboard.addLinks(pages(424));
  await dashboard.open("/-/links");
  await dashboard.filter("Tags", "even");
  await expect(page.locator("#totals")).toHaveText("212 links match");
  await page.getByLabel("Select page422").check();
  await page.getByLabel("All 212 that match").check();
  // Without scripts the page does not learn of this link, and so it is not meant.
  const late = {
    url: "https://example.com/late",
    slug: "late",
    tags: [dashboard.hasScripts ? "odd" : "even"],
  };
  await dashboard.addLinks([late]);
  await dashboard.actOn([], "Expire");

  // A job that takes over a second ends in its dialog, and a quicker one in a toast.
  await expect(dashboard.front.getByText("212 links expired.")).toBeVisible();
  expect([await dashboard.destinationOf("page0"), await dashboard.destinationOf("page1")]).toEqual([
    410,
    "https://old.example.com/1",
  ]);
  await dashboard.press("Undo");
  await expect.poll(() => dashboard.destinationOf("page0")).toBe("https://old.example.com/0");
  await expect.poll(() => dashboard.destinationOf("page422")).toBe("https://old.example.com/422");
});

test("a site moves: a replacement is previewed, made, and undone later", async ({ page, dashboard }) => {
  await dashboard.addLinks([...pages(3), { url: "https://example.org/", slug: "other" }]);
  await dashboard.open("/-/links");
  await dashboard.choose("More for the list", "Replace in destinations");
  await dashboard.fillIn({ find: "old.example.com", replace: "example.com/new" });
  await expect(page.getByText("3 of 4 links would change.")).toBeVisible();
  await expect(page.getByRole("row", { name: /page1/ }).getByRole("cell")).toHaveText([
    "https://old.example.com/1",
    "https://example.com/new/1",
  ]);
  expect(await dashboard.destinationOf("page1")).toBe("https://old.example.com/1");

  await dashboard.press("Replace in 3 links");
  await expect(dashboard.front.getByText("Replaced the text in 3 links.")).toBeVisible();
  expect(await dashboard.destinationOf("page1")).toBe("https://example.com/new/1");

  await dashboard.open("/-/links");
  await dashboard.choose("More for the list", "Changes to many links");
  await dashboard.press("Replaced the text in 3 links.");
  await dashboard.press("Undo");
  await expect.poll(() => dashboard.destinationOf("page1")).toBe("https://old.example.com/1");
});

test("tags are coloured, renamed, merged and deleted", async ({ page, dashboard }) => {
  await dashboard.addLinks(pages(5));
  await dashboard.press("Tags", page.getByRole("navigation"));
  const tags = page.locator(".tag-rows li");
  await expect(tags).toHaveText([/even3 links/, /odd2 links/]);

  await dashboard.press("Edit the tag “even”");
  await page.getByLabel("Purple").check();
  await dashboard.fillIn({ name: "print" });
  await expect(tags.locator("[data-color=purple]")).toHaveText("print");

  await dashboard.press("Edit the tag “odd”");
  await dashboard.fillIn({ name: "Print" });
  await expect(page.getByRole("alert")).toContainText("“print” exists already");
  await dashboard.press("Merge");
  await expect(tags).toHaveText([/print5 links/]);

  await dashboard.press("Delete the tag “print”");
  await dashboard.press("Delete");
  await expect(page.getByText("No tags yet")).toBeVisible();
});

test("a list is filtered, sorted and paged", async ({ page, duan, dashboard }) => {
  await dashboard.addLinks(pages(120));
  await page.request.get(`${duan.base}/page7`, { maxRedirects: 0 });
  await dashboard.expectClicks("/-/links/8", 1);
  await dashboard.open("/-/links");
  await dashboard.press("Next page");
  await expect(dashboard.rows.first()).toContainText("page69");
  await dashboard.press("Previous page");
  await expect(dashboard.rows.first()).toContainText("page119");

  await dashboard.filter("Newest", "Last clicked");
  await expect(dashboard.rows.first()).toContainText("page7");
  await dashboard.filter("Filter", "Never clicked");
  await expect(page.locator("#totals")).toHaveText("119 links match");
  await dashboard.press("Remove the filter Clicks: Never clicked");
  await expect(page.locator("#totals")).toHaveText("120 links · 1 click");
});

test("a workspace's QR style and logo reach its links", async ({ page, duan, dashboard }) => {
  await dashboard.addLinks(pages(1));
  // A download in the workspace's style gives the link none of its own.
  await dashboard.open("/-/links/1/qr");
  await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download SVG" }).click(),
  ]);
  await dashboard.press("QR codes");
  await dashboard.press("Change the style");
  await dashboard.press("Scan me");
  const upload = () => page.getByLabel(/^Logo/).setInputFiles(redPicture());
  await (dashboard.hasScripts ? dashboard.load(upload) : upload());
  await dashboard.press("Save");

  await dashboard.open("/-/links/1/qr");
  const picture = page.getByRole("img", { name: /QR code for/ });
  await expect(picture).toHaveAttribute("src", /frame=true/);
  await expect(picture).toHaveAttribute("src", /logo=http/);
  await expect(picture).toHaveJSProperty("complete", true);
  expect(scan(await picture.screenshot())).toBe(`${duan.base}/page0?qr`);

  await dashboard.press("Classic");
  await dashboard.press("Save the style");
  await expect(picture).toHaveAttribute("src", /frame=false/);
  await dashboard.press("Use the workspace's style");
  await expect(picture).toHaveAttribute("src", /frame=true/);
});

test("new links take the workspace's domain", async ({ page, dashboard }) => {
  await dashboard.open("/-/admin/domains");
  await dashboard.fillIn({ host: "second.test" });
  await dashboard.press("Workspace");
  await page.getByLabel("Domain of new links").selectOption("second.test");
  await dashboard.press("Save");
  await dashboard.press("Links");
  await dashboard.fillIn({ url: "example.com" });
  await expect(dashboard.rows).toHaveText([/second\.test/]);
});

test("an unknown slug is offered to an editor, and to no visitor", async ({
  page,
  duan,
  dashboard,
  someoneElse,
}) => {
  const visitor = (await someoneElse()).page;
  await visitor.goto(`${duan.base}/handbook`);
  await expect(visitor.getByRole("link", { name: "Create this link" })).toHaveCount(0);

  await page.goto(`${duan.base}/handbook`);
  await dashboard.press("Create this link");
  await dashboard.fillIn({ url: "example.com/handbook" });
  expect(await dashboard.destinationOf("handbook")).toBe("https://example.com/handbook");
});
