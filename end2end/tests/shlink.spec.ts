// Shlink's own SDK and web component, unmodified, against Duan.

import { createServer } from "node:http";
import { resolve } from "node:path";
import type { APIRequestContext } from "@playwright/test";
import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { build } from "esbuild";
import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";
import { type Duan, listenOnFreePort } from "../support/server.ts";

const iPhone =
  "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Mobile/15E148 Safari/604.1";
const edge =
  "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0";

test.use({ settings: { DUAN_TRUSTED_PROXIES: "127.0.0.1", DUAN_COUNTRY_HEADER: "x-country" } });
test.beforeEach(({ dashboard }) => dashboard.setUp());

function connect(duan: Duan, apiKey = duan.run("key", "add", owner.email)) {
  return new ShlinkApiClient(new FetchHttpClient(), { baseUrl: duan.base, apiKey });
}

function problem(type: string, status: number, more = {}) {
  return { type: `https://shlink.io/api/error/${type}`, status, ...more };
}

/** Visits a link as two people and a bot. */
async function visit(request: APIRequestContext, shortUrl: string) {
  const visitors: Record<string, string>[] = [
    { "user-agent": iPhone, "x-country": "DE", referer: "https://news.example/a" },
    { "user-agent": edge, "x-country": "FR" },
    { "user-agent": "Twitterbot/1.0" },
  ];
  for (const headers of visitors) await request.get(shortUrl, { headers, maxRedirects: 0 });
}

test("the SDK creates, lists, edits and deletes links", async ({ duan, dashboard }) => {
  const shlink = connect(duan);
  expect(await shlink.health()).toMatchObject({ status: "pass", version: "5.1.0" });
  await expect(shlink.mercureInfo()).rejects.toMatchObject(problem("mercure-not-configured", 501));
  await expect(connect(duan, "wrong").listTags()).rejects.toMatchObject(problem("invalid-api-key", 401));
  await expect(connect(duan, "").listTags()).rejects.toMatchObject(problem("missing-authentication", 401));

  const meta = {
    validSince: "2020-01-01T00:00:00+00:00",
    validUntil: "2099-01-01T00:00:00+00:00",
    maxVisits: 9,
  };
  const docs = { shortCode: "docs/intro" };
  const made = await shlink.createShortUrl({
    longUrl: "https://example.com/b",
    customSlug: docs.shortCode,
    tags: ["x", "y"],
    title: "Zebra",
    ...meta,
  });
  expect(made).toMatchObject({
    ...docs,
    shortUrl: `${duan.base}/docs/intro`,
    domain: null,
    meta,
    forwardQuery: true,
  });
  expect(await shlink.getShortUrl(docs)).toEqual(made);
  const long = await shlink.createShortUrl({
    longUrl: "https://example.com/a",
    shortCodeLength: 12,
    tags: ["x"],
    title: "apple",
  });
  expect(long.shortCode).toHaveLength(12);
  await shlink.createShortUrl({ longUrl: "https://example.com/c", customSlug: "old" });
  await shlink.updateShortUrl({ shortCode: "old" }, { validUntil: "2020-01-01T00:00:00Z" });
  await expect(
    shlink.createShortUrl({ longUrl: "https://example.com", customSlug: "old" }),
  ).rejects.toMatchObject(problem("non-unique-slug", 400, { customSlug: "old" }));
  await expect(shlink.createShortUrl({ longUrl: "javascript:1" })).rejects.toMatchObject(
    problem("invalid-data", 400, { invalidElements: ["longUrl"] }),
  );

  for (const [parameters, destinations] of [
    [{}, "cab"],
    [{ orderBy: { field: "longUrl", dir: "ASC" } }, "abc"],
    [{ orderBy: { field: "title", dir: "DESC" } }, "bac"],
    [{ orderBy: { field: "visits", dir: "ASC" } }, "bac"],
    [{ itemsPerPage: 2, page: "2" }, "b"],
    [{ searchTerm: "zebra" }, "b"],
    [{ tags: ["x", "y"] }, "ab"],
    [{ tags: ["x", "y"], tagsMode: "all" }, "b"],
    [{ excludeTags: ["x", "y"] }, "c"],
    [{ excludeTags: ["x", "y"], excludeTagsMode: "all" }, "ca"],
    [{ excludePastValidUntil: true, excludeMaxVisitsReached: true, domain: "DEFAULT" }, "ab"],
    [{ endDate: "2020-01-01T00:00:00+02:00" }, ""],
  ] satisfies [Parameters<typeof shlink.listShortUrls>[0], string][]) {
    const { data } = await shlink.listShortUrls(parameters);
    expect(
      data.map((link: { longUrl: string }) => link.longUrl.at(-1)).join(""),
      JSON.stringify(parameters),
    ).toBe(destinations);
  }
  expect((await shlink.listShortUrls({ itemsPerPage: 2 })).pagination).toMatchObject({
    pagesCount: 2,
    totalItems: 3,
  });

  const edited = await shlink.updateShortUrl(docs, { longUrl: "https://example.com/new", maxVisits: null });
  expect(edited).toMatchObject({ title: "Zebra", meta: { ...meta, maxVisits: null } });
  await expect(shlink.updateShortUrl(docs, { crawlable: false })).rejects.toMatchObject(
    problem("invalid-data", 400),
  );
  const redirectRules = [
    {
      longUrl: "https://example.com/rule",
      conditions: [{ type: "query-param" as const, matchKey: "a", matchValue: "1" }],
    },
  ];
  await shlink.setShortUrlRedirectRules(docs, { redirectRules });
  expect(await shlink.getShortUrlRedirectRules(docs)).toMatchObject({
    defaultLongUrl: edited.longUrl,
    redirectRules,
  });
  expect(await dashboard.destinationOf("docs/intro?a=1")).toBe("https://example.com/rule?a=1");

  await shlink.deleteShortUrl(docs);
  expect(await dashboard.destinationOf("docs/intro")).toBe(410);
  await expect(shlink.getShortUrl(docs)).rejects.toMatchObject(problem("short-url-not-found", 404, docs));
});

test("the SDK reads visits, and manages tags and domains", async ({ duan, dashboard, request }) => {
  const shlink = connect(duan);
  await dashboard.open("/-/admin/domains");
  await dashboard.fillIn({ host: "go.test" });
  const [home, other] = (await shlink.listDomains()).data;
  expect(home).toMatchObject({ domain: new URL(duan.base).host, isDefault: true });
  const domain = other?.domain ?? "";
  const link = await shlink.createShortUrl({
    longUrl: "https://example.com/",
    customSlug: "a",
    tags: ["print"],
  });
  const twin = await shlink.createShortUrl({
    longUrl: "https://example.com/2",
    customSlug: "a",
    tags: ["web"],
    domain,
  });
  expect((await shlink.getShortUrl(twin)).longUrl).toBe("https://example.com/2");
  await visit(request, link.shortUrl);

  const summary = { total: 3, nonBots: 2, bots: 1 };
  await expect.poll(async () => (await shlink.getVisitsOverview()).nonOrphanVisits).toEqual(summary);
  const people = await shlink.getShortUrlVisits(link, { excludeBots: true });
  expect(people.data).toMatchObject([
    { referer: "", potentialBot: false, visitLocation: { countryName: "France" } },
    { referer: "https://news.example/", visitedUrl: link.shortUrl, visitLocation: { countryCode: "DE" } },
  ]);
  const lists = await Promise.all([
    shlink.getTagVisits("print"),
    shlink.getTagVisits("print", { domain }),
    shlink.getDomainVisits("DEFAULT"),
    shlink.getDomainVisits(domain),
    shlink.getNonOrphanVisits(),
  ]);
  expect(lists.map((list: { pagination: { totalItems: number } }) => list.pagination.totalItems)).toEqual([
    3, 0, 3, 0, 3,
  ]);
  await expect(shlink.getTagVisits("none")).rejects.toMatchObject(problem("tag-not-found", 404));
  await expect(shlink.getDomainVisits("none.test")).rejects.toMatchObject(problem("domain-not-found", 404));
  await expect(shlink.getOrphanVisits()).rejects.toMatchObject({ status: 501 });
  await expect(shlink.deleteOrphanVisits()).rejects.toMatchObject({ status: 501 });

  expect((await shlink.tagsStats()).data[0]).toEqual({
    tag: "print",
    shortUrlsCount: 1,
    visitsSummary: summary,
  });
  await expect(shlink.editTag({ oldName: "print", newName: "Web" })).rejects.toMatchObject(
    problem("tag-conflict", 409),
  );
  await shlink.editTag({ oldName: "print", newName: "poster" });
  await shlink.deleteTags(["web", "none"]);
  expect((await shlink.listTags()).data).toEqual(["poster"]);
  expect(await shlink.deleteShortUrlVisits(link)).toEqual({ deletedVisits: 3 });
  expect((await shlink.getShortUrlVisits(link)).data).toEqual([]);

  const missing = "https://example.com/missing";
  const edit = { domain: home?.domain ?? "", invalidShortUrlRedirect: missing };
  await expect(shlink.editDomainRedirects({ ...edit, regular404Redirect: null })).rejects.toMatchObject({
    status: 400,
  });
  expect(await shlink.editDomainRedirects(edit)).toMatchObject({
    regular404Redirect: missing,
    baseUrlRedirect: null,
  });
  const reply = await request.get(`${duan.base}/unknown`, { maxRedirects: 0 });
  expect(reply.headers().location).toBe(missing);
});

test("the web component works from another origin", async ({ duan, browser, dashboard, request }) => {
  const { outputFiles } = await build({
    entryPoints: [resolve(import.meta.dirname, "../support/shlink-host.js")],
    bundle: true,
    format: "esm",
    write: false,
    loader: { ".css": "empty" },
    define: { "process.env.NODE_ENV": '"production"' },
  });
  const server = JSON.stringify({ baseUrl: duan.base, apiKey: duan.run("key", "add", owner.email) });
  const host = createServer(({ url }, response) => {
    const isScript = url === "/host.js";
    response.setHeader("content-type", isScript ? "text/javascript" : "text/html");
    response.end(
      isScript
        ? outputFiles[0]?.contents
        : `<body data-server='${server}'><script type="module" src="/host.js"></script>`,
    );
  });
  const origin = `http://127.0.0.1:${await listenOnFreePort(host)}`;
  const page = await browser.newPage();
  page.setDefaultTimeout(20_000);

  await page.goto(`${origin}/create-short-url`);
  await page.getByPlaceholder("URL to be shortened").fill("https://example.com/first");
  await page.getByPlaceholder("Custom slug").fill("spring");
  await page.getByPlaceholder("Add tags to the URL").fill("print");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Great!")).toBeVisible();
  await visit(request, `${duan.base}/spring`);
  await dashboard.expectClicks("/-/links/1", 2);

  await page.goto(`${origin}/list-short-urls/1`);
  await expect(page.getByRole("row", { name: /spring/ })).toContainText("print");

  await page.goto(`${origin}/short-code/spring/edit`);
  await page.getByPlaceholder("URL to be shortened").fill("https://example.com/second");
  await page.getByRole("button", { name: "Save" }).click();
  await expect(page.getByText("Short URL properly edited")).toBeVisible();

  await page.goto(`${origin}/manage-tags`);
  await expect(page.getByRole("row", { name: /print/ }).getByRole("link")).toHaveText(["1", "3"]);

  await page.goto(`${origin}/short-code/spring/visits/by-time`);
  await expect(page.locator(".recharts-line-curve").first()).toBeAttached();
  await page.goto(`${origin}/short-code/spring/visits/list`);
  await expect(page.getByRole("row", { name: /Germany/ })).toContainText(/Safari.*iOS.*news\.example/);
  await expect(page.getByRole("row", { name: /France/ })).toContainText(/Microsoft Edge.*Windows.*Direct/);

  expect(await dashboard.destinationOf("spring")).toBe("https://example.com/second");
  await page.close();
  host.close().closeAllConnections();
});
