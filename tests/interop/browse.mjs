// Uses a report as a person would, and prints what was seen. Usage: browse.mjs BROWSER REPORT STEPS_JSON [SCREENSHOT]
import { createRequire } from "node:module";

const { chromium } = createRequire(`${process.env.INTEROP_TOOLS}/`)("playwright-core");
const [executablePath, report, steps, screenshot] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
const page = await browser.newPage({ viewport: { width: 1200, height: 720 }, offline: true });
const seen = { problems: [], steps: [] };
page.on("request", (request) => request.url().startsWith("file:") || seen.problems.push(request.url()));
page.on("pageerror", (error) => seen.problems.push(String(error)));
page.on("console", (message) => seen.problems.push(message.text()));

await page.goto(`file://${report}/index.html`);
await page.waitForSelector(".cell");
for (const { search, click, scroll, wait } of JSON.parse(steps)) {
  const started = Date.now();
  if (search !== undefined) await page.fill("#search", search);
  if (scroll) await page.locator("#matrix").evaluate((matrix) => matrix.scrollTo(1e9, 1e9));
  if (click) await page.getByTitle(click, { exact: true }).click();
  if (wait) await page.locator("#detail").getByText(wait).first().waitFor();
  seen.steps.push({
    milliseconds: Date.now() - started,
    count: await page.innerText("#count"),
    detail: await page.innerText("#detail"),
    cells: await page.locator(".cell").count(),
    active: await page.locator("#detail :is(script, img, a[href^=javascript], [onerror])").count(),
  });
}
if (screenshot) await page.screenshot({ path: screenshot });
await browser.close();
console.log(JSON.stringify(seen));
