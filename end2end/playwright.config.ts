import { execFileSync } from "node:child_process";
import { defineConfig, devices } from "@playwright/test";
import type { Installation } from "./support/fixtures.ts";

const chromium = execFileSync("sh", ["-c", 'command -v "$0"', process.env.CHROMIUM ?? "chromium"]);
const mainJob = /main-job|administration|managing|campaigns/;

export default defineConfig<Installation>({
  testDir: "tests",
  forbidOnly: true,
  reporter: "list",
  // Each test has a server and a database of its own.
  workers: 2,
  timeout: 120_000,
  expect: { timeout: 20_000 },
  use: {
    // With a real browser's user agent: the headless one would be counted as a bot.
    ...devices["Desktop Chrome"],
    timezoneId: "Asia/Shanghai",
    permissions: ["clipboard-read", "clipboard-write"],
    launchOptions: {
      executablePath: chromium.toString().trim(),
      // No name resolves beyond this machine, whatever a page or a redirect asks for.
      args: ["--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    },
  },
  projects: [
    { name: "sqlite" },
    { name: "postgres", testMatch: [mainJob, /services|shlink|mcp/], use: { database: "postgres" } },
    { name: "sub-path", testMatch: [mainJob, /mcp|recipes/], use: { subPath: "/s" } },
    {
      name: "phone",
      testMatch: /main-job|managing|campaigns/,
      use: { viewport: { width: 375, height: 700 } },
    },
    { name: "no-script", testMatch: mainJob, use: { javaScriptEnabled: false } },
  ],
});
