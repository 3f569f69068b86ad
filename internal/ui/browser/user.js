// Someone with a durafs home of their own and a browser. The tests, the screenshot and the benchmark share this.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** Turns a hang into a failure. Nothing depends on how long it is. */
export const patience = 120_000;

/** @typedef {Record<string, string>} Env */

/** Starts the Chromium that DURAFS_TEST_CHROMIUM names, or the one on PATH. */
export function launch() {
  const executablePath = process.env.DURAFS_TEST_CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"], timeout: patience });
}

export class User {
  dir = realpathSync(mkdtempSync(join(tmpdir(), "durafs-ui-")));
  /** The working folder of its commands. */
  cwd = this.dir;
  env = { ...process.env, DURAFS_HOME: join(this.dir, "home") };
  /** @type {(() => unknown)[]} */
  #undo = [];

  /**
   * Runs a durafs command that must succeed, and returns its output.
   * @param {string[]} args
   * @param {string | Buffer} input
   */
  run(args, input = "") {
    return execFileSync("durafs", args, { cwd: this.cwd, env: this.env, input, encoding: "utf8", timeout: patience, stdio: "pipe" });
  }

  /**
   * Writes files into a folder of the host, and returns its path.
   * @param {Record<string, string | Buffer>} files
   */
  folder(files, dir = mkdtempSync(join(this.dir, "files-"))) {
    for (const [path, content] of Object.entries(files)) {
      mkdirSync(dirname(join(dir, path)), { recursive: true });
      writeFileSync(join(dir, path), content);
    }
    return dir;
  }

  /**
   * Writes files into a tree.
   * @param {string} ws
   * @param {Record<string, string | Buffer>} files
   */
  write(ws, files) {
    this.run(["import", ws, this.folder(files)]);
  }

  /**
   * Starts a durafs command that goes on until the user leaves.
   * @param {string[]} args
   * @param {Env} env
   */
  start(args, env = {}) {
    const child = spawn("durafs", args, { cwd: this.cwd, env: { ...this.env, ...env } });
    const closed = once(child, "close");
    const [out, err] = [child.stdout, child.stderr].map((input) => createInterface({ input })[Symbol.asyncIterator]());
    this.#undo.push(() => child.kill() && closed);
    return { child, out, err };
  }

  /** Starts a daemon that listens, and returns its URL. It needs a token to have been made. */
  async serve() {
    this.run(["stop"]);
    const { err } = this.start(["serve", "--listen", "127.0.0.1:0"]);
    for (let line = await err.next(); !line.done; line = await err.next()) {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line.value);
      if (url) return url[0];
    }
    throw new Error("durafs serve has ended");
  }

  /**
   * Starts `durafs ui`, and returns a function that gives each link that it prints.
   * @param {string[]} args
   * @param {Env} env
   */
  ui(args = [], env = {}) {
    const { out, err } = this.start(["ui", "--no-open", ...args], env);
    return async () => {
      const line = await out.next();
      if (line.done) throw new Error(`durafs ui has ended: ${(await err.next()).value}`);
      return line.value;
    };
  }

  /**
   * Starts `durafs ui`, and follows its link. go(path) then opens a view, such as "w/demo:fix/review".
   * @param {import("playwright-core").Browser} browser
   * @param {{args?: string[], env?: Env, context?: import("playwright-core").BrowserContextOptions}} options
   */
  async open(browser, { args, env, context } = {}) {
    const nextLink = this.ui(args, env);
    const page = await browser.newPage({ viewport: { width: 1280, height: 860 }, ...context });
    this.#undo.push(() => page.close());
    page.setDefaultTimeout(patience);
    /** @type {string[]} errors of scripts, and what the content security policy has stopped */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => message.text().includes("Content Security Policy") && faults.push(message.text()));
    page.on("dialog", (dialog) => faults.push(`a dialog: ${dialog.message()}`) && dialog.dismiss());
    await page.goto(await nextLink());
    const url = new URL(page.url());
    const base = `${url.origin}/${url.pathname.split("/")[1]}/`;
    return { page, base, faults, nextLink, go: (/** @type {string} */ path) => page.goto(base + path) };
  }

  async leave() {
    for (const undo of this.#undo.reverse()) await undo();
    this.run(["stop", "--force"]);
    rmSync(this.dir, { recursive: true, force: true });
  }
}

/**
 * Waits until a page's scripts have run, and no part of it that is in view is still loading.
 * @param {import("playwright-core").Page} page
 */
export async function loaded(page) {
  await page.waitForLoadState();
  await page.locator("main [data-load]:not([data-when]) > [data-loading]").first().waitFor({ state: "detached" });
}
