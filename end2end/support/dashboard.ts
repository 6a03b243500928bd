// What a person does on the dashboard.

import { expect, type Locator, type Page } from "@playwright/test";
import type { Duan } from "./server.ts";

export const owner = { email: "owner@example.com", password: "correct horse" };

export class Dashboard {
  constructor(
    readonly page: Page,
    private readonly duan: Duan,
    readonly hasScripts: boolean,
  ) {}

  /** Waits until the islands of the page work. */
  async ready(): Promise<void> {
    await this.page.waitForLoadState();
    if (this.hasScripts) await expect(this.page.locator("html[data-hydrated]")).toBeAttached();
  }

  async open(route: string): Promise<void> {
    await this.page.goto(this.duan.base + route);
    await this.ready();
  }

  /** Presses a button or follows a link that loads a page. */
  async press(name: string, within: Locator | Page = this.page): Promise<void> {
    const control = within
      .getByRole("button", { name, exact: true })
      .or(within.getByRole("link", { name, exact: true }));
    await Promise.all([this.page.waitForEvent("load"), control.click()]);
    await this.ready();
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
    for (const [id, value] of Object.entries(fields)) await this.page.locator(`#${id}`).fill(value);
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
    await within.locator("summary", { hasText: name }).click();
    await this.press(name, within.locator("details[open] form"));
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
    await Promise.all([this.page.waitForEvent("load"), this.page.keyboard.press("Enter")]);
    await this.ready();
  }

  /** Adds a link behind the page's back, and returns its short URL. */
  addLink(url: string, slug: string): string {
    return this.duan.run("link", "add", url, "--owner", owner.email, "--slug", slug);
  }

  get rows(): Locator {
    return this.page.locator(".link-row");
  }

  get notice(): Locator {
    return this.page.locator(".notice[role=status]");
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
