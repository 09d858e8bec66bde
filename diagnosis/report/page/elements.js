// What the page is built from. The Report's strings only ever become text nodes, so no name
// can become markup.
"use strict";

const report = JSON.parse(document.getElementById("report").textContent);
const byId = (id) => document.getElementById(id);
const PAGE_SIZE = 50;

// Control characters, marks that reorder text, and the code points that stand for raw bytes.
const UNSEEN = /[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\uef80-\uefff]/g;

function visible(text) {
  const hex = (byte) => "\\x" + byte.toString(16).padStart(2, "0");
  return String(text).replace(UNSEEN, (character) => {
    if (character === "\n") return "\\n";
    if (character >= "\uef80") return hex(character.charCodeAt(0) - 0xef00);
    return Array.from(new TextEncoder().encode(character), hex).join("");
  });
}

// el("p.quiet", "text", node, [more]); children that are "", false or null are left out.
function el(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const child of children.flat()) {
    if (child instanceof Node) node.append(child);
    else if (child || child === 0) node.append(visible(child));
  }
  return node;
}

const number = (value) => Number(value).toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (values) => values.reduce((total, value) => total + Number(value), 0);
const button = (name, text, onclick) => Object.assign(el(`button.${name}`, text), { type: "button", onclick });

function duration(micros) {
  if (micros < 1e6) return `${(micros / 1e3).toFixed(1)} ms`;
  return micros < 12e7 ? `${(micros / 1e6).toFixed(1)} s` : `${number(Math.round(micros / 6e7))} min`;
}

// Lines to paste into a shell or a file, with a button that copies them as they are shown.
function copyable(...lines) {
  const code = el("pre", lines.flatMap((line, i) => [i > 0 && new Text("\n"), line]));
  const copy = button("copy", "Copy", async () => {
    getSelection().selectAllChildren(code);
    // A page that is served over plain HTTP has no navigator.clipboard.
    const copied = await navigator.clipboard?.writeText(code.textContent).then(() => true, () => false);
    copy.textContent = copied || document.execCommand("copy") ? "Copied" : "Selected";
  });
  copy.onblur = () => (copy.textContent = "Copy");
  copy.ariaLive = "polite";
  return el("div.copyable", code, copy);
}

// Fills `parent` a page at a time, since a report may have 100,000 of anything. Returns the button
// for the next page, which hands the keyboard's focus to the first item that it adds.
function paged(parent, items, draw, firstPage) {
  let shown = 0;
  function add(count) {
    const nodes = items.slice(shown, shown + count).map((item, i) => draw(item, shown + i));
    parent.append(...nodes);
    shown += count;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    more.hidden = shown >= items.length;
    return nodes[0];
  }
  const more = button("more", "", () => {
    const first = add(PAGE_SIZE);
    (first.matches("details") ? first.firstChild : Object.assign(first, { tabIndex: -1 })).focus();
  });
  add(firstPage);
  return !more.hidden && more;
}

function list(tag, items, draw, firstPage = PAGE_SIZE) {
  const parent = el(tag);
  return [parent, paged(parent, items, draw, firstPage)];
}

// A heading that starts with "#" is that of a column of numbers. On a narrow screen each row is a
// card, whose cells carry their own headings.
function table(headings, items, cells) {
  const names = headings.map((heading) => heading.replace("#", ""));
  function cell(tag, i, content) {
    const node = el(headings[i][0] === "#" ? `${tag}.number` : tag, el("div", content));
    node.dataset.heading = names[i];
    return node;
  }
  const head = el("tr", names.map((name, i) => cell("th", i, name)));
  const [body, more] = list("tbody", items, (item) => el("tr", cells(item).map((content, i) => cell("td", i, content))));
  return el("div", el("table", el("thead", head), body), more);
}

// Each row is [key, value], and is left out if it has no value.
const facts = (rows) => el("dl", rows.filter((row) => row[1]).flatMap(([key, value]) => [el("dt", key), el("dd", value)]));

// Each part is [tone, name, amount].
function bar(parts, whole) {
  return el("div.bar", parts.filter((part) => part[2] > 0).map(([tone, name, amount]) => {
    const piece = el(`span.${tone}`);
    piece.style.width = `${(100 * amount) / whole}%`;
    piece.title = name;
    return piece;
  }));
}

function fold(summary, paths) {
  return el("details", el("summary", summary), list("ul", paths, (path) => el("li", el("code", path))));
}

const shellWord = (word) => (/^[\w+=/.,:@%-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
const labelOf = (action) => el("code", action.label || "(no label)");

const toneOf = (finding) => (finding.baselined ? "accepted" : finding.level);
const isNew = (finding) => !finding.baselined && finding.level !== "note";
const findingsOf = (cause) => report.findings.slice(cause.first, cause.first + cause.count);

// How many findings there are of each tone.
const counts = {};
for (const finding of report.findings) counts[toneOf(finding)] = (counts[toneOf(finding)] ?? 0) + 1;
