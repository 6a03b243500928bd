// Remakes the screenshots in docs/ from a real server, which it starts in an empty folder.
// Build the debug binary, and run `node tools/screenshots.js`. DUAN_BINARY, CHROMIUM and PORT name
// another binary, browser and port.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { chromium, devices, expect } from "@playwright/test";
import { PNG } from "pngjs";

/** @typedef {import("@playwright/test").Page} Page */

const root = resolve(import.meta.dirname, "../..");
const binary =
  process.env.DUAN_BINARY ?? resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/duan");
const listen = `127.0.0.1:${process.env.PORT ?? 8181}`;
const host = "short.example";
const base = `http://${host}`;
const owner = { email: "owner@example.com", password: "correct horse" };
const cwd = mkdtempSync(join(tmpdir(), "duan"));
const env = {
  DUAN_LISTEN: listen,
  DUAN_PUBLIC_URL: base,
  DUAN_CONFIG: "/dev/null",
  DUAN_OUTBOUND: "off",
  DUAN_DNS_SERVER: "127.0.0.1:0",
  DUAN_LOG_LEVEL: "warn",
};

/**
 * Waits for the set-up link that a new server prints.
 * @param {import("node:stream").Readable} output
 */
async function readSetupLink(output) {
  for await (const line of createInterface(output)) {
    const link = line.match(/http\S+token=\w+/)?.[0];
    if (link) return link;
  }
  throw new Error("duan ended without printing a set-up link");
}

/** Starts a browser in which the public URL leads to the server, and no other name resolves. */
function launchBrowser() {
  const path = execFileSync("sh", ["-c", 'command -v "$0"', process.env.CHROMIUM ?? "chromium"]);
  return chromium.launch({
    executablePath: path.toString().trim(),
    // Text without coloured fringes looks right on any screen.
    args: [`--host-resolver-rules=MAP ${host} ${listen}, MAP * ~NOTFOUND`, "--disable-lcd-text"],
  });
}

/**
 * Waits until the page's scripts work, and no longer wait for the server.
 * @param {Page} page
 */
async function ready(page) {
  await page.locator("html[data-hydrated]:not([data-busy])").waitFor({ state: "attached" });
}

/**
 * @param {Page} page
 * @param {string} route
 */
async function open(page, route) {
  await page.goto(base + route);
  await ready(page);
}

/**
 * Packs a screenshot as docs/NAME.png. Flat colours compress best without PNG's filters.
 * @param {string} name
 * @param {Buffer} screenshot
 */
function write(name, screenshot) {
  const file = PNG.sync.write(PNG.sync.read(screenshot), { colorType: 2, filterType: 0, deflateStrategy: 0 });
  writeFileSync(join(root, "docs", `${name}.png`), file);
}

/**
 * Saves what a window of this size shows.
 * @param {Page} page
 * @param {string} name
 * @param {{width: number, height: number}} size
 */
async function save(page, name, size) {
  await page.setViewportSize(size);
  await page.mouse.move(0, 0);
  await ready(page);
  write(name, await page.screenshot({ animations: "disabled" }));
}

/**
 * Visits a short link as a device would, without following its redirect.
 * @param {string} path
 * @param {string} device
 * @param {Record<string, string>} headers
 */
async function visit(path, device, headers = {}) {
  const response = await fetch(`http://${listen}${path}`, {
    headers: { "user-agent": devices[device]?.userAgent ?? "", ...headers },
    redirect: "manual",
  });
  expect(response.status).toBe(302);
}

/**
 * Follows docs/getting-started.md, and leaves the account without links.
 * @param {Page} page
 * @param {string} setupLink
 */
async function gettingStarted(page, setupLink) {
  const width = 1100;
  await page.goto(setupLink);
  await ready(page);
  await page.getByLabel("Email").fill(owner.email);
  await page.getByLabel("Password").fill(owner.password);
  await page.getByRole("button", { name: "Create account" }).click();
  await page.getByText("No links yet").waitFor();
  await ready(page);

  await page.getByLabel("Long URL").fill("https://example.com/menus/spring");
  await page.keyboard.press("Enter");
  const notice = page.locator(".created");
  const shortUrl = await notice.getByRole("link").first().getAttribute("href");
  const path = new URL(shortUrl ?? "").pathname;
  await save(page, "first-link", { width, height: 400 });

  await page.setViewportSize({ width, height: 720 });
  await notice.getByRole("link", { name: "QR code" }).click();
  await page.getByRole("img", { name: /QR code for/ }).waitFor();
  await page.waitForFunction(() => [...document.images].every((image) => image.complete));
  await page.mouse.move(0, 0);
  write("first-qr-code", await page.locator("#dialog").screenshot({ animations: "disabled" }));

  await visit(path, "Desktop Chrome");
  await visit(path, "Desktop Firefox", { referer: "https://www.linkedin.com/" });
  await visit(`${path}?qr`, "iPhone 15");
  await expect(async () => {
    await open(page, "/-/links/1");
    expect(await page.locator(".figure").first().textContent()).toBe("3");
  }).toPass();
  await save(page, "first-clicks", { width, height: 725 });

  await open(page, "/-/links");
  await page.setViewportSize({ width, height: 530 });
  await page.getByRole("button", { name: `More for ${path.slice(1)}` }).click();
  await page.getByRole("button", { name: "Expire now" }).waitFor();
  await save(page, "link-menu", { width, height: 530 });

  const key = execFileSync(binary, ["key", "add", owner.email], { cwd, env }).toString().trim();
  const deletion = await fetch(`http://${listen}/api/v1/links/1`, {
    method: "DELETE",
    headers: { authorization: `Bearer ${key}` },
  });
  expect(deletion.ok).toBe(true);
}

/**
 * Shows the main pages, with made-up links and clicks.
 * @param {Page} page
 */
async function demoPages(page) {
  const width = 1320;
  const size = ["--links", "60", "--clicks", "120000", "--conversions", "900"];
  execFileSync(binary, ["demo", "--owner", owner.email, ...size], { cwd, env });

  await open(page, "/-/links?sort=clicks");
  await save(page, "links-page", { width, height: 736 });

  await open(page, "/-/stats");
  await save(page, "statistics-page", { width, height: 1215 });

  await open(page, "/-/campaigns/1");
  await save(page, "campaign-page", { width, height: 860 });
}

const server = spawn(binary, ["serve"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
const exit = once(server, "exit");
try {
  const setupLink = await readSetupLink(server.stdout);
  const browser = await launchBrowser();
  try {
    const page = await browser.newPage({ locale: "en-GB", timezoneId: "UTC", colorScheme: "light" });
    await gettingStarted(page, setupLink);
    await demoPages(page);
  } finally {
    await browser.close();
  }
} finally {
  server.kill("SIGTERM");
  await exit;
  rmSync(cwd, { recursive: true });
}
