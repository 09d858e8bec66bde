// Draws the Report. Its strings only ever become text nodes, so no name can become markup.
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
const lines = (texts) => el("pre", texts.flatMap((text) => [text, new Text("\n")]));

function duration(micros) {
  if (micros < 1e6) return `${(micros / 1e3).toFixed(1)} ms`;
  return micros < 12e7 ? `${(micros / 1e6).toFixed(1)} s` : `${number(Math.round(micros / 6e7))} min`;
}

// Fills `parent` a page at a time, since a report may have 100,000 of anything.
function paged(parent, items, draw) {
  const more = el("button.more");
  let shown = 0;
  more.onclick = () => {
    parent.append(...items.slice(shown, shown + PAGE_SIZE).map((item, i) => draw(item, shown + i)));
    shown += PAGE_SIZE;
    more.textContent = `Show more (${number(items.length - shown)} left)`;
    if (shown >= items.length) more.remove();
  };
  more.onclick();
  return shown < items.length ? more : "";
}

function list(tag, items, draw) {
  const parent = el(tag);
  return [parent, paged(parent, items, draw)];
}

// A heading that starts with "#" is that of a column of numbers.
function table(headings, items, cells) {
  const cell = (tag, i, content) => el(headings[i][0] === "#" ? `${tag}.number` : tag, content);
  const head = el("tr", headings.map((heading, i) => cell("th", i, heading.replace("#", ""))));
  const draw = (item) => el("tr", cells(item).map((content, i) => cell("td", i, content)));
  const [body, more] = list("tbody", items, draw);
  return el("div", el("table", el("thead", head), body), more);
}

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

// Findings

const toneOf = (finding) => (finding.baselined ? "accepted" : finding.level);
const badge = (finding) => el(`span.level.${toneOf(finding)}`, toneOf(finding));

// details.c has the same words.
const CONDITIONS = {
  "clock": "the clock",
  "chance": "chance",
  "path": "the sandbox's path",
  "host-name": "the host's name",
  "user": "the user",
  "time-zone": "the time zone",
  "cpu-count": "the number of CPUs",
  "input-times": "the inputs' times",
  "input-modes": "the inputs' modes",
  "listing-order": "the order of a folder's entries",
  "links": "whether inputs are links",
};
const PROOFS = {
  fails: "Without this file, the action fails.",
  differs: "Without this file, the output differs.",
  same: "Without this file, the result is the same.",
};

// Marks where the excerpt stops being like the other one.
function drawExcerpt(excerpt, other) {
  if (excerpt === undefined) return "";
  const [ours, theirs] = [[...excerpt], [...(other ?? "")]];
  let start = 0;
  while (start < ours.length && ours[start] === theirs[start]) start++;
  let tail = 0;
  while (start + tail < Math.min(ours.length, theirs.length) && ours.at(-1 - tail) === theirs.at(-1 - tail)) tail++;
  const part = (from, to) => ours.slice(from, to).join("");
  const end = ours.length - tail;
  return excerpt ? el("code.chip", part(0, start), el("mark", part(start, end)), part(end)) : "(nothing)";
}

function drawEvidence(finding) {
  const place = finding.buildFile + (finding.buildLine ? `:${finding.buildLine}` : "");
  const isCommand = finding.fix.startsWith("buildozer ");
  const rows = [
    ["Target", finding.label && [el("code", finding.label), " ", el("span.quiet", finding.mnemonic, place && `, in ${place}`)]],
    ["Guess", finding.guess && "Inferred, and not seen in the trace."],
    ["Used by", finding.labels.length > 1 && fold(counted(finding.labels.length, "target"), finding.labels)],
    ["Depends on", finding.dependsOn.map((name) => CONDITIONS[name] ?? name).join(", ")],
    ["Where", finding.where],
    ["One run", drawExcerpt(finding.excerpts[0], finding.excerpts[1])],
    ["Another", drawExcerpt(finding.excerpts[1], finding.excerpts[0])],
    ["By", finding.chain.length > 0 && finding.chain.map((step) => el("span.step", el("code.chip", step)))],
    ["Via", finding.via],
    ["Writable", finding.writable],
    ["Proof", PROOFS[finding.proof]],
    ["Fix", isCommand ? el("code.chip.command", finding.fix) : finding.fix],
  ];
  return el("dl", rows.filter((row) => row[1]).flatMap(([key, value]) => [el("dt", key), el("dd", value)]));
}

function drawFinding(finding, first) {
  const summary = el("summary", el("code", finding.label || "(no label)"), el("code.quiet", finding.path),
    toneOf(finding) !== toneOf(first) && badge(finding));
  return Object.assign(el("details.finding", summary, drawEvidence(finding)), { open: finding === first });
}

function drawCause({ cause, findings }, index) {
  const [first] = findings;
  const targets = findings.length === cause.count ? cause.targets : new Set(findings.map((f) => f.label)).size;
  const summary = el("summary", badge(first), el("span.message", first.message),
    el("span.quiet", targets > 1 && `${counted(targets, "target")} · `, first.guess && "guess · ", first.rule));
  const body = findings.length > 1 ? list("div", findings, (finding) => drawFinding(finding, first)) : drawEvidence(first);
  const details = el(`details.cause.${toneOf(first)}`, summary, el("div", first.why && el("p", first.why), body));
  return Object.assign(details, { open: index < 3 && first.level !== "note" });
}

function searchText(finding) {
  const { label, mnemonic, rule, path, message, fix, via, where, chain, files, dependsOn } = finding;
  const words = [label, mnemonic, rule, path, message, fix, via, where, ...chain, ...files, ...dependsOn];
  finding.text ??= visible(words.join(" ")).toLowerCase();
  return finding.text;
}

function drawCauses() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const rule = byId("rule").value;
  const tones = new Set(Array.from(byId("levels").querySelectorAll(":checked"), (box) => box.value));
  const wanted = (finding) => tones.has(toneOf(finding)) && (!rule || finding.rule === rule) &&
    words.every((word) => searchText(finding).includes(word));
  const groups = report.causes
    .map((cause) => ({ cause, findings: report.findings.slice(cause.first, cause.first + cause.count).filter(wanted) }))
    .filter((group) => group.findings.length);

  const shown = sum(groups.map((group) => group.findings.length));
  byId("matches").textContent = shown
    ? `${counted(shown, "finding")} from ${counted(groups.length, "cause")}, with what to fix first at the top.`
    : words.length || rule ? "No finding matches." : "Nothing to fix.";
  byId("causes").replaceChildren(...list("div", groups, drawCause));
}

function drawControls(counts) {
  const names = { error: "Errors", warning: "Warnings", accepted: "Accepted", note: "Notes" };
  for (const [tone, name] of Object.entries(names).filter(([tone]) => counts[tone])) {
    const box = Object.assign(el("input"), { type: "checkbox", value: tone, checked: tone !== "note" });
    byId("levels").append(el(`label.${tone}`, box, name, " ", el("span.quiet", number(counts[tone]))));
  }
  for (const rule of [...new Set(report.findings.map((finding) => finding.rule))].sort())
    byId("rule").append(new Option(visible(rule), rule));
  byId("findings").querySelector(".controls").oninput = drawCauses;
}

function drawHeader(counts) {
  const { coverage, baseline } = report;
  const fresh = baseline.used ? "new " : "";
  const found = ["error", "warning"].filter((level) => counts[level]).map((level) => counted(counts[level], fresh + level));
  const calm = counts.accepted ? "Nothing new" : "No undeclared dependencies";
  const headline = found.join(" and ") || (report.verdict === "incomplete" ? "The evidence is incomplete" : calm);
  byId("headline").textContent = headline;
  document.title = `${headline} · Spinney`;

  const failure = { failed: "The build failed, so some actions may not have run.", "tests-failed": "Some tests failed." }[coverage.build];
  const all = coverage.traced + coverage.uncovered.length;
  byId("lead").replaceChildren(el("span",
    `Traced ${number(coverage.traced)} of ${counted(all, "action")}`,
    coverage.fetches > 0 && `, and ${number(coverage.fetches)} ${coverage.fetches === 1 ? "fetch" : "fetches"}`,
    ". ",
    baseline.used && `The baseline accepts ${counted(baseline.accepted, "finding")}. `,
    baseline.expired > 0 && `Its acceptance of ${number(baseline.expired)} has expired. `,
    baseline.mended > 0 && `${number(baseline.mended)} of its entries can be pruned. `,
    failure && el("span.alert.error", failure),
    coverage.shortfalls.map((text) => el("span.alert.warning", `Incomplete: ${text}.`))));
}

// The other sections

function verificationPart({ verified, unverified, unchangedConditions }) {
  if (!verified && !unverified.length) return [];
  return [
    el("h3", "Verification"),
    el("p.quiet", `${counted(verified, "action")} ran again under other conditions.`),
    list("div", unchangedConditions, (text) => el("p.alert.note", `Not varied: ${text}.`)),
    unverified.length > 0 && table(["Skipped", "Mnemonic", "Reason"], unverified,
      (action) => [el("code", action.label || "(no label)"), action.mnemonic, action.reason]),
  ];
}

function coverageSection({ coverage }) {
  const parts = [["good", "traced", coverage.traced], ["warning", "incomplete", coverage.incomplete],
    ["note", "cached", coverage.cached], ["accepted", "run elsewhere", coverage.elsewhere],
    ["error", "without a record", coverage.unrecorded]];
  return [
    el("p.quiet", coverage.build === "unknown"
      ? "There is no execution log, so an action without a record would go unnoticed."
      : "The records were checked against Bazel's execution log. Findings speak only for traced actions."),
    bar(parts, sum(parts.map((part) => part[2]))),
    el("div.legend", parts.map(([tone, name, count]) => el(`span.${tone}`, `${number(count)} ${name}`))),
    list("div", coverage.damaged, (text) => el("p.alert.error", text)),
    list("div", coverage.downgrades, (text) => el("p.alert.warning", `Weaker isolation: ${text}.`)),
    coverage.workerActions > 0 &&
      el("p.alert.note", `A live worker's own state was not seen: ${counted(coverage.workerActions, "action")} ran without the worker.`),
    coverage.dropIn && el("p.alert.note", "Fetches and outputs were not seen: this Bazel was audited through the drop-in."),
    coverage.uncovered.length > 0 && table(["Not traced", "Mnemonic", "State", "Detail"], coverage.uncovered,
      (action) => [el("code", action.label || "(no label)"), action.mnemonic, action.state,
        [action.detail, action.justification && el("div.quiet", `Accepted: ${action.justification}`)]]),
    ...verificationPart(coverage),
  ];
}

function mountFlag(root) {
  const value = root.replaceAll(":", "\\:");
  const word = /^[\w+=/.,@%-]+$/.test(value) ? value : `'${value.replaceAll("'", "'\\''")}'`;
  return `build --sandbox_add_mount_pair=${word}`;
}

function userPathAlert({ userPathActions }) {
  return userPathActions > 0 && el("p.alert.note",
    `The cache key holds your own PATH in ${counted(userPathActions, "action")}, so others miss the cache. Use `,
    el("code", "--incompatible_strict_action_env"), ", without a bare ", el("code", "--action_env=PATH"), ".");
}

function hostSection({ inventories, hostRoots, coverage }) {
  const packages = new Map();
  for (const found of inventories.flatMap((inventory) => inventory.packages)) {
    const key = `${found.name} ${found.version}`;
    packages.set(key, { ...found, files: [...new Set([...(packages.get(key)?.files ?? []), ...found.files])] });
  }
  if (!packages.size && !hostRoots.length) return [el("p.quiet", "No action read a file of the host.")];
  const sorted = [...packages.values()].sort((a, b) => !a.version - !b.version || a.name.localeCompare(b.name));
  const libraries = sorted.filter((found) => found.loadedBy);
  const draw = (items) => table(["Package", "Version", "Files"], items, (found) => [
    [found.name, found.loadedBy && el("span.quiet", ` loaded by ${found.loadedBy}`)],
    found.version ? el("code", found.version) : "not packaged",
    fold(counted(found.files.length, "file"), found.files)]);
  return [
    el("p.quiet", "No action declares these, so an upgrade reruns nothing. Fingerprint: ",
      el("code", inventories.map((inventory) => inventory.fingerprint).join(", "))),
    userPathAlert(coverage),
    draw(sorted.filter((found) => !found.loadedBy)),
    libraries.length > 0 &&
      el("details", el("summary", `Shared libraries from ${counted(libraries.length, "more package")}`), draw(libraries)),
    el("h3", "Host roots"),
    el("p.quiet", "With only these paths of the host, the build has all that it read. As a profile in ", el("code", "spinney.rules"), ":"),
    lines(["profile(", '    name = "audited",', '    extends = "hermetic",',
      `    readable = [${hostRoots.map((root) => JSON.stringify(root)).join(", ")}],`, ")"]),
    el("p.quiet", "Or for Bazel's own sandbox, in ", el("code", ".bazelrc"), ":"),
    lines(["build --experimental_use_hermetic_linux_sandbox", ...hostRoots.map(mountFlag)]),
  ];
}

function unusedSection({ unusedInputs }) {
  if (!unusedInputs.length) return [el("p.quiet", "There is nothing to remove.")];
  const examples = ({ paths, count }) => fold(paths.length < count ? `The first ${paths.length}` : "List", paths);
  return [
    el("p.quiet", "None of a target's successful actions used these. Another configuration may, so this is advice."),
    table(["Target", "Entries to remove", "#Unused", "#Inputs", "Paths"], unusedInputs,
      (unused) => [el("code", unused.label), unused.entries.map((entry) => el("div", el("code", entry))),
        number(unused.count), number(unused.inputCount), examples(unused)]),
  ];
}

function stagingSection({ staging }) {
  const phases = (cost) => [["good", "Stage", +cost.stageMicros], ["note", "Collect", +cost.collectMicros], ["warning", "Dispose", +cost.disposeMicros]];
  const overhead = (cost) => sum(phases(cost).map((phase) => phase[2]));
  const costs = (heading, items) => table([heading, "#Actions", "#Entries", "#Reused", "#Run", "#Stage", "#Collect", "#Dispose", " "], items,
    (cost) => [el("code", cost.name || "(none)"), number(cost.actions), number(cost.entries), number(cost.reusedEntries),
      duration(+cost.runMicros), ...phases(cost).map((phase) => duration(phase[2])), bar(phases(cost), overhead(items[0]))]);
  if (!staging.mnemonics.length) return [el("p.quiet", "No action ran.")];
  return [
    el("p.quiet", `Making and removing sandboxes took ${duration(sum(staging.mnemonics.map(overhead)))} in all, ` +
      `and the commands ran for ${duration(sum(staging.mnemonics.map((cost) => cost.runMicros)))}.`),
    el("div.legend", phases({}).map(([tone, name]) => el(`span.${tone}`, name))),
    costs("Mnemonic", staging.mnemonics),
    el("h3", "The costliest actions"),
    costs("Target", staging.actions),
  ];
}

const counts = {};
for (const finding of report.findings) counts[toneOf(finding)] = (counts[toneOf(finding)] ?? 0) + 1;
drawHeader(counts);
drawControls(counts);
drawCauses();
const sections = { coverage: coverageSection, host: hostSection, unused: unusedSection, staging: stagingSection };
for (const [id, section] of Object.entries(sections)) byId(id).append(el("div", section(report).flat()));
