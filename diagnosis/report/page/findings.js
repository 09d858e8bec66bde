
// The findings, one entry for each cause, and the search among them.

const TARGETS_AT_FIRST = 5;
const MOST_TARGETS_IN_A_COMMAND = 500;
const badge = (finding) => el(`span.level.${toneOf(finding)}`, toneOf(finding));

// wording.c has the same words.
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

const drawFix = ({ fix }) => (fix.startsWith("buildozer ") ? copyable(fix) : fix);

function drawEvidence(finding, fix) {
  const place = finding.buildFile + (finding.buildLine ? `:${finding.buildLine}` : "");
  return facts([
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
    ["Fix", fix],
  ]);
}

// One command for the edits of all the findings. Targets that get the same edit share a call.
function joinEdits(findings) {
  const calls = new Map();
  for (const { edits } of findings) {
    // A finding's own edits must keep their order, so each step has its own calls.
    edits.forEach((edit, step) => {
      const bar = edit.lastIndexOf("|");
      const key = `${step} ${edit.slice(0, bar)}`;
      if (!calls.has(key)) calls.set(key, { step, command: edit.slice(0, bar), targets: new Set() });
      calls.get(key).targets.add(edit.slice(bar + 1));
    });
  }
  // Buildozer's status is 3 when an edit changes nothing, so the calls do not depend on each other.
  return [...calls.values()].sort((a, b) => a.step - b.step)
    .map(({ command, targets }) => ["buildozer", command, ...targets].map(shellWord).join(" ")).join("; ");
}

// The one thing to do about a cause.
function drawCure(findings) {
  const fixes = new Set(findings.map((finding) => finding.fix));
  const edited = findings.filter((finding) => finding.edits.length);
  if (fixes.size === 1) return drawFix(findings[0]);
  if (!edited.length) return [drawFix(findings[0]), el("div.quiet", "That is for the first target. Each row below has its own.")];
  if (edited.length > MOST_TARGETS_IN_A_COMMAND) return ["Run the audit again with ", el("code.flag", "--fix"), "."];
  const rest = findings.length - edited.length;
  return [copyable(joinEdits(edited)), rest > 0 && el("div.quiet", `That leaves ${counted(rest, "finding")}; see the rows below.`)];
}

// Whether the reader has opened or closed each row, so that it stays so under another filter.
const opened = new Map();

// A row whose contents are drawn when it is first opened. Opening it puts it in the address.
function row(name, key, finding, summary, openAtFirst, drawBody) {
  const details = el(`details.${name}`, summary);
  const fill = () => details.children.length === 1 && details.append(drawBody());
  details.open = opened.get(key) ?? openAtFirst;
  details.dataset.fingerprint = finding.fingerprint;
  if (details.open) fill();
  summary.onclick = () => {
    fill();
    opened.set(key, !details.open);
    if (!details.open) note({ finding: finding.fingerprint, at: "" });
    else if (view.finding === finding.fingerprint) note({ finding: "" });
  };
  return details;
}

const isLinked = (finding) => finding.fingerprint === view.finding;

function drawFinding(finding, first) {
  const summary = el("summary", labelOf(finding), el("code.quiet", finding.path), toneOf(finding) !== toneOf(first) && badge(finding));
  return row("finding", finding, finding, summary, false, () => drawEvidence(finding, drawFix(finding)));
}

function drawCauseBody(findings) {
  const [first] = findings;
  const fresh = findings.filter(isNew);
  const why = first.why && el("p", first.why);
  const cure = drawCure(fresh.length ? fresh : findings);
  if (findings.length === 1) return el("div", why, drawEvidence(first, cure));
  const firstPage = Math.max(TARGETS_AT_FIRST, findings.findIndex(isLinked) + 1);
  return el("div", why, facts([["Fix", cure]]), list("div", findings, (finding) => drawFinding(finding, first), firstPage));
}

function drawCause({ cause, findings }, index) {
  const [first] = findings;
  const targets = findings.length === cause.count ? cause.targets : new Set(findings.map((f) => f.label)).size;
  const summary = el("summary", badge(first), el("span.message", first.message),
    el("span.quiet", cause.failedActions > 0 && "failed · ", targets > 1 && `${counted(targets, "target")} · `,
      first.guess && "guess · ", first.rule));
  return row(`cause.${toneOf(first)}`, cause, first, summary, index < 3 && isNew(first), () => drawCauseBody(findings));
}

// For //pkg/..., //pkg:all and //pkg:*, with or without a repository: a test of a label. Else null.
function targetPattern(word) {
  const plain = (label) => label.replace(/^@+\/\//, "//").replace(/^@@/, "@");
  const [, start, dots, all] = /^((?:@[^/]*)?\/\/[^:]*?)(\/?\.\.\.)?(:(?:all|all-targets|\*))?$/.exec(plain(word)) ?? [];
  if (!dots && !all) return null;
  const beneath = start.endsWith("//") ? start : `${start}/`;
  return (label) => plain(label).startsWith(`${start}:`) || (Boolean(dots) && plain(label).startsWith(beneath));
}

function searchText(finding) {
  const { label, labels, mnemonic, rule, path, message, fix, via, where, buildFile, chain, files, dependsOn } = finding;
  const words = [label, mnemonic, rule, path, message, fix, via, where, buildFile, ...labels, ...chain, ...files, ...dependsOn];
  finding.text ??= visible(words.join(" ")).toLowerCase();
  return finding.text;
}

// A test of a finding, which must match every word.
function searchFor(query) {
  const tests = query.toLowerCase().split(/\s+/).filter(Boolean).map((word) => {
    const matches = targetPattern(word);
    if (!matches) return (finding) => searchText(finding).includes(word);
    return (finding) => [finding.label, ...finding.labels].some((label) => matches(label.toLowerCase()));
  });
  return (finding) => tests.every((test) => test(finding));
}

function drawMatches(groups, hidden) {
  const shown = sum(groups.map((group) => group.findings.length));
  const filtered = Boolean(view.q.trim() || view.rule);
  const tones = [...new Set(hidden.map(toneOf))];
  let words = `${counted(shown, "finding")} from ${counted(groups.length, "cause")}, with what to fix first at the top. `;
  if (!shown) words = hidden.length ? "" : filtered ? "No finding matches." : "There are no findings.";
  byId("matches").replaceChildren(el("span", words, hidden.length > 0 && [
    `The unticked levels hold ${counted(hidden.length, filtered ? "matching finding" : "finding")}. `,
    button("more", "Show them", () => {
      go({ show: [...shownTones(), ...tones].join(",") });
      byId("causes").querySelector("summary").focus();
    })]));
}

function drawCauses() {
  const found = searchFor(view.q);
  const tones = shownTones();
  const hidden = [];
  const groups = report.causes.map((cause) => {
    const matching = findingsOf(cause).filter((finding) => (!view.rule || finding.rule === view.rule) && found(finding));
    for (const finding of matching) if (!tones.includes(toneOf(finding))) hidden.push(finding);
    return { cause, findings: matching.filter((finding) => tones.includes(toneOf(finding))) };
  }).filter((group) => group.findings.length);

  drawMatches(groups, hidden);
  const firstPage = Math.max(PAGE_SIZE, groups.findIndex((group) => group.findings.some(isLinked)) + 1);
  byId("causes").replaceChildren(el("div", list("div", groups, drawCause, firstPage)));
}
