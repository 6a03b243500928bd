// The page that hosts Shlink's web component. Its server and key are in the body's `data-server`.

import { ShlinkApiClient } from "@shlinkio/shlink-js-sdk";
import { FetchHttpClient } from "@shlinkio/shlink-js-sdk/fetch";
import { ShlinkWebComponent } from "@shlinkio/shlink-web-component";
import { createElement } from "react";
import { createRoot } from "react-dom/client";

const server = JSON.parse(document.body.dataset.server ?? "");
const apiClient = new ShlinkApiClient(new FetchHttpClient(), server);
const { version } = await apiClient.health();
const root = createRoot(document.body.appendChild(document.createElement("div")));
root.render(createElement(ShlinkWebComponent, { apiClient, serverVersion: version }));
