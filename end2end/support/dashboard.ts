// What a person does on the dashboard.

import { setTimeout } from "node:timers/promises";
import { expect, type Locator, type Page } from "@playwright/test";
import type { Duan } from "./server.ts";

export const owner = { email: "owner@example.com", password: "correct horse" };

/** The dashboard takes two clicks within this time and distance for a double click. */
const doubleClick = { milliseconds: 700, pixels: 20 };

export class Dashboard {
  private lastClick = { time: 0, x: 0, y: 0 };

  constructor(
    readonly page: Page,
    private readonly duan: Duan,
    readonly hasScripts: boolean,
  ) {}

  /** Waits until the islands of the page work, and no longer wait for the server. */
  async ready(): Promise<void> {
    await this.page.waitForLoadState();
    if (this.hasScripts) {
      await expect(this.page.locator("html[data-hydrated]:not([data-busy])")).toBeAttached();
    }
  }

  /** Does something that loads a page, whole or in place, and waits until that is shown. */
  async load(action: () => Promise<unknown>): Promise<void> {
    await this.page.evaluate((hasScripts) => {
      const root = document.documentElement;
      root.toggleAttribute("data-before", true);
      if (!hasScripts) return;
      const observer = new MutationObserver(() => root.removeAttribute("data-before"));
      observer.observe(root, { attributeFilter: ["data-busy"] });
    }, this.hasScripts);
    await action();
    await expect(this.page.locator("html:not([data-before])")).toBeAttached();
    await this.ready();
    // The time of a double click counts from when the answer to the first click is shown.
    this.lastClick.time = Date.now();
  }

  async open(route: string): Promise<void> {
    await this.page.goto(this.duan.base + route);
    await this.ready();
  }

  /** Clicks no sooner than a person would who does not mean a double click. */
  async click(control: Locator): Promise<void> {
    await control.hover();
    const { x, y, width, height } = (await control.boundingBox()) ?? { x: 0, y: 0, width: 0, height: 0 };
    const place = { x: x + width / 2, y: y + height / 2 };
    if (Math.hypot(place.x - this.lastClick.x, place.y - this.lastClick.y) < doubleClick.pixels) {
      await setTimeout(Math.max(0, this.lastClick.time + doubleClick.milliseconds - Date.now()));
    }
    await control.click();
    this.lastClick = { time: Date.now(), ...place };
  }

  /** Presses a button or follows a link that loads a page. */
  async press(name: string | RegExp, within: Locator | Page = this.front): Promise<void> {
    const control = within
      .getByRole("button", { name, exact: true })
      .or(within.getByRole("link", { name, exact: true }));
    await this.load(() => this.click(control));
  }

  /** Opens a menu by its button, and returns the menu. */
  async openMenu(button: string | RegExp): Promise<Locator> {
    await this.click(this.page.getByRole("button", { name: button, exact: true }));
    return this.page.locator(".menu:popover-open");
  }

  async choose(button: string | RegExp, item: string | RegExp): Promise<void> {
    await this.press(item, await this.openMenu(button));
  }

  /** Chooses from the menu of a row. Without scripts, the link's page has that menu. */
  async chooseForLink(slug: string, item: string): Promise<void> {
    if (!this.hasScripts) await this.press(`More for ${slug}`);
    const isButton = !this.hasScripts && item === "Edit";
    await (isButton ? this.press(item) : this.choose(`More for ${slug}`, item));
  }

  /** Ticks an option in one of the list's menus, and closes that. */
  async filter(button: string, option: string): Promise<void> {
    const menu = await this.openMenu(button);
    const tick = () => menu.getByText(option, { exact: true }).click();
    if (this.hasScripts) {
      await this.load(tick);
      await this.page.keyboard.press("Escape");
    } else {
      await tick();
      await this.press("Apply", menu);
    }
  }

  /** Ticks links, and presses a button of the bar that then shows. */
  async actOn(slugs: string[], action: string): Promise<void> {
    for (const slug of slugs) await this.page.getByLabel(`Select ${slug}`, { exact: true }).check();
    await this.press(action, this.page.getByRole("group", { name: "Selected" }));
  }

  /** Opens or closes one of the options of the form for a link. */
  async toggleOption(id: string): Promise<void> {
    await this.click(this.page.locator(`#${id} > summary`));
  }

  async signOut(): Promise<void> {
    await this.page.locator("button.account").click();
    await this.press("Sign out");
  }

  async setUp(): Promise<void> {
    await this.page.goto(this.duan.setupLink);
    await this.ready();
    await this.enterCredentials();
  }

  async enterCredentials(credentials = owner): Promise<void> {
    await this.fillIn(credentials);
  }

  /** Types into the fields with these ids, and presses Enter in the last. */
  async fillIn(fields: Record<string, string>): Promise<void> {
    for (const [id, value] of Object.entries(fields)) await this.front.locator(`#${id}`).fill(value);
    await this.pressEnter();
  }

  /** Sends a file from the import page, and waits for its preview. */
  async upload(content: string): Promise<void> {
    await this.page
      .locator("#file")
      .setInputFiles({ name: "links.csv", mimeType: "text/csv", buffer: Buffer.from(content) });
    await this.page.locator("main form button").click();
    await expect(this.page.locator("button[value=check]")).toBeVisible();
    await this.ready();
  }

  /** Opens a destructive action, and confirms it. */
  async confirm(name: string, within: Locator | Page = this.page): Promise<void> {
    await within.getByRole("button", { name, exact: true }).click();
    await this.press(name, this.page.locator(".ask:popover-open"));
  }

  /** What the page shows only this once. */
  secret(): Promise<string> {
    return this.page.locator(".secret").innerText();
  }

  /** Follows the link of an invitation or a reset, and chooses a password. */
  async choosePassword(link: string, password = owner.password): Promise<void> {
    await this.page.goto(link);
    await this.ready();
    await this.fillIn({ password });
  }

  async pressEnter(): Promise<void> {
    await this.pressKey("Enter");
  }

  /** Presses a key that loads a page. */
  async pressKey(key: string): Promise<void> {
    await this.load(() => this.page.keyboard.press(key));
  }

  /** Adds links through the API, of which the last is the newest. */
  async addLinks(links: object[]): Promise<void> {
    const response = await this.page.request.post(`${this.duan.base}/api/v1/links/bulk`, {
      headers: { authorization: `Bearer ${this.duan.run("key", "add", owner.email)}` },
      data: { links },
    });
    expect(response.status()).toBe(200);
  }

  /** Where a short link leads, or else its status. */
  async destinationOf(slug: string): Promise<string | number> {
    const response = await this.page.request.head(`${this.duan.base}/${slug}`, { maxRedirects: 0 });
    return response.headers().location ?? response.status();
  }

  /** The open dialog, or else the whole page. */
  get front(): Locator {
    return this.page.locator("body:not(:has(#dialog[open])), #dialog[open]");
  }

  row(slug: string): Locator {
    return this.rows.filter({ has: this.page.getByLabel(`Select ${slug}`, { exact: true }) });
  }

  /** Adds a link behind the page's back, and returns its short URL. */
  addLink(url: string, slug: string): string {
    return this.duan.run("link", "add", url, "--owner", owner.email, "--slug", slug);
  }

  get rows(): Locator {
    return this.page.locator(".link-row");
  }

  /** What the page says about the last action. */
  get notice(): Locator {
    return this.front.locator(".notice[role=status], .toast > p");
  }

  get clicks(): Locator {
    return this.page.locator(".figure").first();
  }

  async expectClicks(route: string, clicks: number): Promise<void> {
    await expect(async () => {
      await this.open(route);
      expect(await this.clicks.textContent()).toBe(String(clicks));
    }).toPass({ timeout: 20_000 });
  }
}
