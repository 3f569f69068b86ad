import { slug } from "./slug.mjs";

/** @type {[string, string][]} */
const cases = [
  ["two words", "two-words"],
  ["Hello World", "hello-world"],
  ["one two three", "one-two-three"],
  ["What? Again!", "what-again"],
  ["  padded  ", "padded"],
  ["Crème brûlée", "creme-brulee"],
];

for (const [title, want] of cases) {
  const got = slug(title);
  console.log(got === want ? `ok: ${title}` : `FAILED: ${title} gives ${got}, and not ${want}`);
  if (got !== want) process.exitCode = 1;
}
