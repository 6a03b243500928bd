// Starts the real binary in an empty folder.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { type AddressInfo, createServer, type Server } from "node:net";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { createInterface } from "node:readline";

const root = resolve(import.meta.dirname, "../..");
const binary =
  process.env.DUAN_BINARY ?? resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/duan");

export interface Installation {
  database: "sqlite" | "postgres";
  host: string;
  subPath: string;
}

export interface Duan {
  /** The public URL. */
  base: string;
  setupLink: string;
  /** Runs a command and returns what it printed. */
  run(...args: string[]): string;
  stop(): Promise<void>;
}

export async function listenOnFreePort(server: Server): Promise<number> {
  await once(server.listen(0, "127.0.0.1"), "listening");
  return (server.address() as AddressInfo).port;
}

function emptyPostgresSchema(name: string): string {
  const server = process.env.DUAN_TEST_POSTGRES;
  if (!server) throw new Error("DUAN_TEST_POSTGRES is not set; run this under scripts/with-postgres");
  execFileSync("psql", [server, "--command", `CREATE SCHEMA ${name}`]);
  return `${server}?options=-c%20search_path%3D${name}`;
}

export async function startDuan(
  { database, host, subPath }: Installation,
  settings: Record<string, string>,
): Promise<Duan> {
  const cwd = mkdtempSync(join(tmpdir(), "duan"));
  const placeholder = createServer();
  const port = await listenOnFreePort(placeholder);
  await once(placeholder.close(), "close");

  const base = `http://${host}:${port}${subPath}`;
  const env = {
    DUAN_LISTEN: `127.0.0.1:${port}`,
    DUAN_PUBLIC_URL: base,
    DUAN_DATABASE_URL: database === "postgres" ? emptyPostgresSchema(basename(cwd).toLowerCase()) : "",
    DUAN_CONFIG: "/dev/null",
    DUAN_OUTBOUND: "off",
    // Nothing can listen there, so no test reaches a real name server.
    DUAN_DNS_SERVER: "127.0.0.1:0",
    DUAN_LOG_LEVEL: "warn",
    ...settings,
  };
  const server = spawn(binary, ["serve"], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  const exit = once(server, "exit");
  for await (const line of createInterface(server.stdout)) {
    const setupLink = line.match(/http\S+token=\w+/)?.[0];
    if (!setupLink) continue;
    return {
      base,
      setupLink,
      run: (...args) => execFileSync(binary, args, { cwd, env }).toString().trim(),
      async stop() {
        server.kill("SIGTERM");
        await exit;
        rmSync(cwd, { recursive: true });
      },
    };
  }
  throw new Error("duan ended without printing a set-up link");
}
