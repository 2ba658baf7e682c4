// Usage: node playwright.js CHROMIUM TABS URL...
// Reads each page once its network is idle, and prints the seconds that took,
// how many pages showed their data, and how many their late offer.
import {chromium} from "playwright-core";

const [executablePath, tabs, ...urls] = process.argv.slice(2);
const start = performance.now();
const browser = await chromium.launch({executablePath, args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]});
const context = await browser.newContext();
let filled = 0, late = 0;
await Promise.all(Array.from({length: tabs}, async () => {
  const page = await context.newPage();
  while (urls.length > 0) {
    await page.goto(urls.shift(), {waitUntil: "networkidle"});
    const html = await page.content();
    filled += html.includes("See item");
    late += html.includes("Late offer");
  }
}));
console.log((performance.now() - start) / 1000, filled, late);
await browser.close();
