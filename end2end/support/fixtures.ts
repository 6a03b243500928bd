// Each test gets a server of its own, a site to link to, and a watch on the browser's console.

import { createServer } from "node:http";
import { test as base, expect } from "@playwright/test";
import { Dashboard } from "./dashboard.ts";
import { type Duan, type Installation, listenOnFreePort, startDuan } from "./server.ts";

export type { Installation };

interface Fixtures {
  /** Further environment variables for the server. */
  settings: Record<string, string>;
  /** Errors in the browser's console that the test causes on purpose. */
  toleratedErrors: RegExp;
  duan: Duan;
  /** The origin of a site whose pages show their own address, followed by their `html` parameter. */
  elsewhere: string;
  dashboard: Dashboard;
  /** Opens another browser, for another person. */
  someoneElse: () => Promise<Dashboard>;
}

/** Chromium reports these pages as errors, though they are the right answer. */
const refusalOnPurpose = /status of (403|404|410|422|425) /;

export const test = base.extend<Installation & Fixtures>({
  database: ["sqlite", { option: true }],
  host: ["127.0.0.1", { option: true }],
  subPath: ["", { option: true }],

  settings: [{}, { option: true }],
  toleratedErrors: [refusalOnPurpose, { option: true }],

  duan: async ({ database, host, subPath, settings }, use) => {
    const duan = await startDuan({ database, host, subPath }, settings);
    await use(duan);
    await duan.stop();
  },

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  elsewhere: async ({}, use) => {
    const site = createServer((request, response) => {
      const { pathname, searchParams } = new URL(request.url ?? "", "http://127.0.0.1");
      response.setHeader("content-type", "text/html");
      response.end(`<h1>${pathname}</h1>${searchParams.get("html") ?? ""}`);
    });
    await use(`http://127.0.0.1:${await listenOnFreePort(site)}`);
    site.close().closeAllConnections();
  },

  someoneElse: async ({ browser, duan, javaScriptEnabled }, use) => {
    const people: Dashboard[] = [];
    await use(async () => {
      const person = new Dashboard(await browser.newPage(), duan, javaScriptEnabled);
      people.push(person);
      return person;
    });
    await Promise.all(people.map((person) => person.page.close()));
  },

  dashboard: async ({ page, duan, javaScriptEnabled, toleratedErrors }, use) => {
    const complaints: string[] = [];
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => {
      // Without scripts nothing can use the wasm, and Chromium says so once a page is a few seconds old.
      if (!javaScriptEnabled && /\.wasm was preloaded .* but not used/.test(message.text())) return;
      const isComplaint = ["error", "warning"].includes(message.type());
      if (isComplaint && !toleratedErrors.test(message.text())) complaints.push(message.text());
    });
    await use(new Dashboard(page, duan, javaScriptEnabled));
    expect(complaints).toEqual([]);
  },
});

export { expect };
