// A real mail server and a real OpenID provider on loopback, and a Duan that uses both.

import { generateKeyPairSync } from "node:crypto";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { simpleParser } from "mailparser";
import Provider from "oidc-provider";
import { SMTPServer } from "smtp-server";
import { test as base, expect } from "./fixtures.ts";
import { listenOnFreePort } from "./server.ts";

interface Mailbox {
  url: string;
  mails: { to: string; subject: string; text: string }[];
  /** Takes the oldest mail to an address, and returns the link in it. */
  linkFor(address: string): Promise<string>;
}

interface Identities {
  issuer: string;
  /** Whom the provider signs in next. */
  person: { sub: string; email: string; email_verified: boolean };
  /** Registers a Duan as its client. */
  serve(base: string): void;
}

const client = { client_id: "duan", client_secret: "a secret/with+signs" };

function openIdProvider(identities: Identities, base: string): Provider {
  const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
  return new Provider(identities.issuer, {
    clients: [{ ...client, redirect_uris: [`${base}/-/login/oidc/callback`] }],
    pkce: { required: () => true },
    claims: { email: ["email", "email_verified"] },
    jwks: { keys: [key] },
    cookies: { keys: ["for tests"] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 60, Grant: 60, IdToken: 60, Interaction: 60, Session: 60 },
    findAccount: (_, accountId) => ({ accountId, claims: () => identities.person }),
  });
}

/** In place of the provider's pages, on which a person would sign in and consent. */
async function consent(
  provider: Provider,
  accountId: string,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const grant = new provider.Grant({ accountId, clientId: client.client_id });
  grant.addOIDCScope("openid email");
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

export const test = base.extend<{ mailbox: Mailbox; identities: Identities }>({
  // Another site than the provider's, so that cookies are treated as they would be.
  host: "duan.test",

  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  mailbox: async ({}, use) => {
    const mails: Mailbox["mails"] = [];
    const server = new SMTPServer({
      disabledCommands: ["STARTTLS"],
      disableReverseLookup: true,
      allowInsecureAuth: true,
      onAuth: ({ username, password }, _, done) =>
        password === "p@ss" ? done(null, { user: username }) : done(new Error("wrong password")),
      onRcptTo: ({ address }, _, done) =>
        done(address.startsWith("refused") ? new Error("no such user") : null),
      onData: async (stream, { envelope }, done) => {
        const { subject = "", text = "" } = await simpleParser(stream);
        mails.push({ to: envelope.rcptTo.map(({ address }) => address).join(), subject, text });
        done();
      },
    });
    await use({
      url: `smtp://duan:p%40ss@127.0.0.1:${await listenOnFreePort(server.server)}`,
      mails,
      async linkFor(address) {
        const place = (): number => mails.findIndex((mail) => mail.to === address);
        await expect.poll(place).not.toBe(-1);
        return mails.splice(place(), 1)[0]?.text.match(/http\S+/)?.[0] ?? "";
      },
    });
    server.close();
  },

  // biome-ignore lint/correctness/noEmptyPattern: as above
  identities: async ({}, use) => {
    const server = createServer();
    const identities: Identities = {
      issuer: `http://127.0.0.1:${await listenOnFreePort(server)}`,
      person: { sub: "", email: "", email_verified: false },
      serve(base) {
        const provider = openIdProvider(identities, base);
        const answer = provider.callback();
        server.on("request", (request, response) =>
          request.url?.startsWith("/interaction/")
            ? consent(provider, identities.person.sub, request, response)
            : answer(request, response),
        );
      },
    };
    await use(identities);
    server.close().closeAllConnections();
  },

  settings: ({ mailbox, identities }, use) =>
    use({
      DUAN_OUTBOUND: "services",
      DUAN_SMTP_URL: mailbox.url,
      DUAN_MAIL_FROM: "Duan <links@example.com>",
      DUAN_OIDC_ISSUER: identities.issuer,
      DUAN_OIDC_CLIENT_ID: client.client_id,
      DUAN_OIDC_CLIENT_SECRET: client.client_secret,
      DUAN_OIDC_NAME: "Example",
    }),
});

export { expect };
