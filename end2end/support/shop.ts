// A shop on loopback that reports conversions in both of the ways that the set-up page describes.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { owner } from "./dashboard.ts";
import { test as base, expect } from "./fixtures.ts";
import { listenOnFreePort } from "./server.ts";

/** What the shop's one product costs, in cents. */
const PRICE = 4900;

export const test = base.extend<{
  /** The shop's origin, which is another site than Duan's. */
  shop: string;
}>({
  shop: async ({ duan }, use) => {
    const script = (attributes = ""): string =>
      `<script src="${duan.base}/-/track.js" ${attributes}></script>`;
    const pages: Record<string, string> = {
      "/": `${script()}<a href="/cart">Cart</a> <a href="/thanks">Subscribe</a>`,
      "/cart": `${script()}<form method="post" action="/order"><input type="hidden" name="duan_id"><button>Buy</button></form>`,
      "/thanks": `${script('data-event="sign-up"')}<h1>Thank you</h1>`,
    };
    const reportSale = async (clickId: string | null): Promise<number> => {
      const response = await fetch(`${duan.base}/api/v1/conversions`, {
        method: "POST",
        headers: { authorization: `Bearer ${duan.run("key", "add", owner.email)}` },
        body: JSON.stringify({
          click_id: clickId,
          event: "purchase",
          amount: PRICE,
          currency: "EUR",
          external_id: "order-1",
        }),
      });
      return response.status;
    };
    const server = createServer(async (request, response) => {
      const { pathname } = new URL(request.url ?? "", "http://127.0.0.1");
      response.setHeader("content-type", "text/html");
      if (pathname !== "/order") return response.end(pages[pathname] ?? "");
      const status = await reportSale(new URLSearchParams(await text(request)).get("duan_id"));
      response.end(`<h1>Ordered: ${status}</h1>`);
    });
    await use(`http://shop.test:${await listenOnFreePort(server)}`);
    server.close().closeAllConnections();
  },
});

export { expect };
