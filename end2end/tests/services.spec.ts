import { type Dashboard, owner } from "../support/dashboard.ts";
import { expect, test } from "../support/services.ts";

const guest = "guest@example.com";

async function setPolicy(admin: Dashboard, signUp: string, mailDomains: string): Promise<void> {
  await admin.open("/-/admin/policy");
  await admin.page.locator("#sign_up").selectOption(signUp);
  await admin.page.locator("#mail_domains").fill(mailDomains);
  await admin.press("Save");
}

test("invitations, new passwords and reports come by mail", async ({
  page,
  dashboard,
  mailbox,
  someoneElse,
}) => {
  await dashboard.setUp();
  await dashboard.open("/-/admin/users");
  await dashboard.fillIn({ email: "refused@example.com" });
  await expect(dashboard.notice).toContainText("could not be sent");
  await dashboard.fillIn({ email: guest });
  const other = await someoneElse();
  await other.choosePassword(await mailbox.linkFor(guest));

  await test.step("an owner who is no admin never sees the link", async () => {
    await other.open("/-/workspaces");
    await other.fillIn({ name: "市场\u00a0Team" });
    await other.fillIn({ email: owner.email });
    await expect(other.notice).toContainText("was mailed");
    await expect(other.page.locator(".secret")).toHaveCount(0);
    expect(mailbox.mails[0]?.text).not.toContain("Team");
    await other.fillIn({ email: "nobody@example.com" });
    await expect(other.page.getByRole("alert")).toContainText("only an admin");
    await page.goto(await mailbox.linkFor(owner.email));
    await dashboard.press("Join");
    await expect(page.locator(".switcher")).toContainText("市场");
  });

  await test.step("a forgotten password", async () => {
    const forgetful = await someoneElse();
    for (const email of ["nobody@example.com", guest]) {
      await forgetful.open("/-/login");
      await forgetful.press("Forgot your password?");
      await forgetful.fillIn({ email });
      await expect(forgetful.page.locator("h1")).toHaveText("Check your mail");
    }
    await forgetful.choosePassword(await mailbox.linkFor(guest), "a new password");
    await expect(forgetful.page).toHaveURL(/\/-\/links$/);
    await other.open("/-/links");
    await expect(other.page).toHaveURL(/\/-\/login/);
  });

  await other.open("/-/report");
  await other.fillIn({ link: dashboard.addLink("example.com", "bad") });
  expect(await mailbox.linkFor(owner.email)).toMatch(/\/-\/admin\/reports$/);
  expect(mailbox.mails).toEqual([]);
});

test("open sign-up verifies the address, and does not tell who has an account", async ({
  dashboard,
  mailbox,
  someoneElse,
}) => {
  await dashboard.setUp();
  await setPolicy(dashboard, "open", "example.com");
  const other = await someoneElse();
  await other.open("/-/signup");
  await other.fillIn({ email: "guest@example.org" });
  await expect(other.page.getByRole("alert")).toContainText("example.com");
  for (const email of [owner.email, guest]) {
    await other.open("/-/signup");
    await other.fillIn({ email });
    await expect(other.page.locator("h1")).toHaveText("Check your mail");
  }
  expect(await mailbox.linkFor(owner.email)).toMatch(/\/-\/login$/);
  await other.choosePassword(await mailbox.linkFor(guest));
  await expect(other.page).toHaveURL(/\/-\/links$/);
});

test("the provider's people are known by their subject, and linked only by a verified address", async ({
  duan,
  dashboard,
  identities,
  someoneElse,
}) => {
  identities.serve(duan.base);
  await dashboard.setUp();
  const signIn = async (sub: string, email: string, email_verified: boolean): Promise<string> => {
    identities.person = { sub, email, email_verified };
    const person = await someoneElse();
    await person.open("/-/settings");
    await person.press("Sign in with Example");
    return person.page.locator("main").innerText();
  };

  expect(await signIn("impostor", owner.email, false)).toContain("has not verified");
  expect(await signIn("one", owner.email.toUpperCase(), true)).toContain(`Signed in as ${owner.email}`);
  expect(await signIn("one", "renamed@example.com", false)).toContain(`Signed in as ${owner.email}`);
  expect(await signIn("successor", owner.email, true)).toContain("another identity");

  expect(await signIn("two", guest, true)).toContain("unless an admin invites you");
  await dashboard.open("/-/admin/users");
  await dashboard.fillIn({ email: guest });
  expect(await signIn("two", guest, true)).toContain(`Signed in as ${guest}`);
  await dashboard.open("/-/admin/users/2");
  await dashboard.confirm("Suspend");
  expect(await signIn("two", guest, true)).toContain("suspended");

  await setPolicy(dashboard, "open", "example.com");
  expect(await signIn("three", "new@example.org", true)).toContain("Use an address at");
  expect(await signIn("four", "new@example.com", true)).toContain("Signed in as new@example.com");

  await test.step("an answer is good only in the browser that asked", async () => {
    const [asker, victim] = [await someoneElse(), await someoneElse()];
    const answer = asker.page.waitForRequest(/oidc\/callback/);
    await asker.open("/-/login/oidc");
    await victim.page.goto((await answer).url());
    await expect(victim.page.getByRole("alert")).toContainText("another browser");
  });
});

test("someone who is signed in links an identity with another address", async ({
  page,
  duan,
  dashboard,
  identities,
  someoneElse,
}) => {
  identities.serve(duan.base);
  identities.person = { sub: "one", email: "private@example.org", email_verified: false };
  await dashboard.setUp();
  await dashboard.open("/-/settings");
  await dashboard.fillIn({ provider_password: "a guess" });
  await expect(page.getByRole("alert")).toContainText("not your current password");
  await dashboard.fillIn({ provider_password: owner.password });
  await dashboard.press("Continue to Example");
  await expect(page.locator("#provider")).toContainText("is linked to Example");

  const elsewhere = await someoneElse();
  await elsewhere.open("/-/settings");
  await elsewhere.press("Sign in with Example");
  await expect(elsewhere.page.locator("main")).toContainText(`Signed in as ${owner.email}`);

  await dashboard.confirm("Unlink");
  await expect(page.locator("#provider")).toContainText("Link your account");
});
