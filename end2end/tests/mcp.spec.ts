// The official MCP client against Duan.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { CallToolResult } from "@modelcontextprotocol/sdk/types.js";
import { owner } from "../support/dashboard.ts";
import { expect, test } from "../support/fixtures.ts";
import { scan } from "../support/qr.ts";
import type { Duan } from "../support/server.ts";

const readers = ["find_links", "get_statistics", "get_qr_code", "list_campaigns"];

test.beforeEach(({ dashboard }) => dashboard.setUp());

async function connect(duan: Duan, key: string) {
  const requestInit = { headers: { authorization: `Bearer ${key}` } };
  const transport = new StreamableHTTPClientTransport(new URL(`${duan.base}/api/mcp`), { requestInit });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  // Without a session, any node can answer the next request.
  expect(transport.sessionId).toBeUndefined();
  return client;
}

test("an assistant shortens, finds, changes and measures links", async ({
  duan,
  dashboard,
  page,
  elsewhere,
}) => {
  const client = await connect(duan, duan.run("key", "add", owner.email));
  const call = async (name: string, args = {}) =>
    (await client.callTool({ name, arguments: args })) as CallToolResult;
  const result = async (name: string, args = {}) => (await call(name, args)).structuredContent;
  const { tools } = await client.listTools();
  expect(tools.filter((tool) => tool.annotations?.readOnlyHint).map((tool) => tool.name)).toEqual(readers);
  expect(tools.filter((tool) => tool.annotations?.destructiveHint).map((tool) => tool.name)).toEqual([
    "edit_link",
    "expire_link",
    "trash_link",
  ]);

  const link = `${duan.base}/menu`;
  expect(await result("shorten", { url: `${elsewhere}/1`, slug: "menu", tags: ["print"] })).toEqual({
    short_url: link,
    url: `${elsewhere}/1`,
    status: "active",
    clicks: 0,
    tags: ["print"],
    created_at: expect.any(String),
  });
  await call("shorten", { url: elsewhere, slug: "menu-2" });
  expect(await result("find_links", { link: "menu" })).toMatchObject({ links: [{ short_url: link }] });
  expect((await result("find_links", { query: "menu" }))?.links).toHaveLength(2);
  for (const [name, args, cause] of [
    ["shorten", { url: elsewhere, slug: "menu" }, "slug: "],
    ["edit_link", { link: "men", url: elsewhere }, "no link"],
    ["edit_link", { link, destination: elsewhere }, "destination: "],
    ["get_statistics", { period: "year" }, "12m"],
  ] as const) {
    expect(await call(name, args)).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining(cause) }],
    });
  }

  await call("edit_link", { link, url: `${elsewhere}/2` });
  await page.goto(link);
  await expect(page.getByRole("heading")).toHaveText("/2");
  await expect
    .poll(() => result("get_statistics", { link }))
    .toMatchObject({ clicks: 1, devices: { desktop: 1 } });
  const week = await result("get_statistics", { tag: "print", period: "7d", interval: "day" });
  expect(week).toMatchObject({ top_links: { [link]: 1 } });
  expect(Object.values(week?.clicks_over_time ?? {})).toHaveLength(7);
  const [picture] = (await call("get_qr_code", { link })).content;
  expect(scan(Buffer.from(picture?.type === "image" ? picture.data : "", "base64"))).toBe(`${link}?qr`);

  for (const [name, args, outcome] of [
    ["expire_link", {}, 410],
    ["edit_link", { expires_at: "" }, `${elsewhere}/2`],
    ["trash_link", {}, 410],
    ["trash_link", { restore: true }, `${elsewhere}/2`],
  ] as const) {
    await call(name, { link, ...args });
    expect(await dashboard.destinationOf("menu")).toBe(outcome);
    expect((await result("find_links", { link, query: null }))?.links).toHaveLength(1);
  }

  const campaign = await result("create_campaign", {
    name: "Spring",
    url: elsewhere,
    channels: [{ source: "poster" }, { source: "x" }],
  });
  expect(await result("list_campaigns")).toMatchObject({ campaigns: [{ id: campaign?.id, links: 2 }] });
  expect((await result("get_statistics", { campaign: campaign?.id }))?.channels).toHaveLength(2);
  await client.close();
});

test("a read-only key gets only the tools that read", async ({ duan, dashboard, page }) => {
  await expect(connect(duan, "wrong")).rejects.toMatchObject({ code: 401 });
  await dashboard.open("/-/settings/keys");
  await page.locator("#access").selectOption("read");
  await dashboard.fillIn({ name: "Assistant" });
  const client = await connect(duan, await dashboard.secret());
  expect((await client.listTools()).tools.map((tool) => tool.name)).toEqual(readers);
  await expect(client.callTool({ name: "shorten", arguments: { url: "example.com" } })).rejects.toThrow(
    "no tool",
  );
  await client.close();
});
