
// The top of the page, which no filter changes: pass or fail, which build, and what broke.

const STATUSES = { "passed": 0, "new-findings": 1, "evidence-incomplete": 3, "build-failed": 4 };
const FAILURES_AT_FIRST = 5;

function foundInWords() {
  const fresh = report.baseline.used ? "new " : "";
  return ["error", "warning"].filter((level) => counts[level]).map((level) => counted(counts[level], fresh + level)).join(" and ");
}

// Returns the tone and the words.
function headline() {
  const { build, failures } = report.coverage;
  const found = foundInWords();
  if (report.status === "build-failed") return ["error", build === "tests-failed" ? "Tests failed" : "The build failed"];
  if (report.status === "new-findings") return ["error", `Failed: ${found}`];
  if (report.status === "evidence-incomplete") return ["warning", "Incomplete: not all of the build was seen"];
  // Only outside an audit can an action fail in a build that is not known to have failed.
  if (failures.length) return ["warning", `${found || "No new findings"}, but ${counted(failures.length, "action")} failed`];
  if (found) return ["good", `Passed, with ${found}`];
  return ["good", counts.accepted ? "Passed: nothing new" : "Passed: no undeclared dependencies"];
}

function drawLead() {
  const { coverage, baseline, status, failOn } = report;
  const found = foundInWords();
  return el("p",
    `Spinney traced ${number(coverage.traced)} of ${counted(coverage.traced + coverage.uncovered.length, "action")}`,
    found && `, and found ${found}`, ". ",
    baseline.used && `The baseline accepts ${counted(baseline.accepted, "finding")}. `,
    baseline.expired > 0 && `Its acceptance of ${number(baseline.expired)} has expired. `,
    baseline.mended > 0 && `${number(baseline.mended)} of its entries can be pruned. `,
    el("span.quiet", `The exit status is ${STATUSES[status]}, under `, el("code.flag", `--fail-on ${failOn}`), "."));
}

// Shards mostly agree, so each different value is shown once.
function drawOrigins({ origins }) {
  if (!origins.length) return el("p.quiet", "These records come from no audit, so their build is not known.");
  const distinct = (field) => [...new Set(origins.map((origin) => origin[field]))].filter(Boolean);
  const codes = (field) => distinct(field).length > 0 && list("div", distinct(field), (value) => el("div", el("code", value)), 3);
  const date = origins[0].started.replace("T", " ").replace("Z", " UTC");
  return facts([
    ["Command", codes("command")],
    ["Workspace", codes("workspace")],
    ["Commit", codes("commit")],
    ["Started", [date, origins.length > 1 && `, in ${origins.length} shards`]],
  ]);
}

// The failed actions of one cause, or one action that has none.
function drawFailure(actions) {
  const [action] = actions;
  const ofCause = (finding) => finding.cause === action.cause && finding.level !== "note";
  const finding = action.cause &&
    (report.findings.find((other) => ofCause(other) && other.label === action.label) ?? report.findings.find(ofCause));
  const others = actions.length > 1 && `, and ${counted(actions.length - 1, "more action")}`;
  const title = el("p.message", labelOf(action), " ", el("span.quiet", `${action.mnemonic} failed: ${action.ending}`, others));
  if (finding) return el("div.failure.error", title, el("p", linkTo({ finding: finding.fingerprint }, finding.message)),
    actions.length === 1 && el("div", drawFix(finding)));

  const choice = action.label ? [action.label] : [];
  if (action.output) choice.push("--output", action.output);
  return el("div.failure.error", title,
    el("p", "The trace shows no cause in the sandbox. Read its output in Bazel's log, or on the machine that has the records:"),
    copyable(["spinney", "explain", ...choice].map(shellWord).join(" ")));
}

function drawFailures({ failures }) {
  const groups = [];
  for (const action of failures) {
    if (action.cause && groups.at(-1)?.[0].cause === action.cause) groups.at(-1).push(action);
    else groups.push([action]);
  }
  if (groups.length) return [el("h2", "What broke"), ...list("div", groups, drawFailure, FAILURES_AT_FIRST)];
  return report.status === "build-failed" && [el("h2", "What broke"), el("div.failure.error",
    el("p", "No traced action failed. Bazel's log has the error, which may be in an option, a BUILD file, a fetch or an action that was not traced."))];
}

function drawFixAll({ origins }) {
  const mendable = report.causes.filter((cause) => findingsOf(cause).some((finding) => isNew(finding) && finding.edits.length));
  if (!mendable.length) return false;
  const exact = origins.length === 1 && !origins[0].command.includes("***");
  return [el("h2", "What to do"),
    el("p", `Spinney has edits of BUILD files for ${counted(mendable.length, "cause")} below. `,
      "Run the audit again with ", el("code.flag", "--fix"), ", which keeps only the edits that are shown to help", exact ? ":" : "."),
    exact && copyable(`spinney audit --fix -- ${origins[0].command}`)];
}

function drawVerdict() {
  const { coverage } = report;
  const [tone, words] = headline();
  document.title = `${words} · Spinney`;
  byId("verdict").replaceChildren(el("div",
    el(`div.verdict.${tone}`, el("h1", words), drawLead()),
    drawOrigins(coverage),
    coverage.shortfalls.map((text) => el("p.alert.warning", `Incomplete: ${text}. `, linkTo({ at: "coverage" }, "See the coverage"), ".")),
    drawFailures(coverage),
    drawFixAll(coverage)));
}
