
// The sections after the findings.

function verificationPart({ verified, unverified, unchangedConditions }) {
  if (!verified && !unverified.length) return [];
  return [
    el("h3", "Verification"),
    el("p.quiet", `${counted(verified, "action")} ran again under other conditions.`),
    list("div", unchangedConditions, (text) => el("p.alert.note", `Not varied: ${text}.`)),
    unverified.length > 0 && table(["Skipped", "Mnemonic", "Reason"], unverified,
      (action) => [labelOf(action), action.mnemonic, action.reason]),
  ];
}

function rerunsPart({ reruns, rerunActions, notRerun }) {
  if (!reruns && !notRerun.length) return [];
  return [
    el("h3", "Reruns"),
    reruns > 0 && el("p.quiet", `The audit made ${counted(reruns, "rerun")} of ${counted(rerunActions, "action")}, each cut off from the network and the host's files.`),
    notRerun.length > 0 && table(["Not rerun", "Mnemonic", "Reason"], notRerun, (action) => [labelOf(action), action.mnemonic, action.reason]),
  ];
}

function coverageSection({ coverage }) {
  const parts = [["good", "traced and passed", coverage.traced - coverage.failed], ["error", "traced and failed", coverage.failed],
    ["warning", "incomplete", coverage.incomplete],
    ["note", "cached", coverage.cached], ["accepted", "run elsewhere", coverage.elsewhere],
    ["lost", "without a record", coverage.unrecorded]].filter((part) => part[2] > 0);
  return [
    el("p.quiet", coverage.build === "unknown"
      ? "There is no execution log, so an action without a record would go unnoticed."
      : "The records were checked against Bazel's execution log. Findings speak only for traced actions."),
    coverage.build === "failed" && el("p.alert.error", "The build failed, so some actions may never have run. Those are not counted here."),
    bar(parts, sum(parts.map((part) => part[2]))),
    el("div.legend", parts.map(([tone, name, count]) => el(`span.${tone}`, `${number(count)} ${name}`))),
    list("div", coverage.damaged, (text) => el("p.alert.error", text)),
    list("div", coverage.downgrades, (text) => el("p.alert.warning", `Weaker isolation: ${text}.`)),
    coverage.workerActions > 0 &&
      el("p.alert.note", `A live worker's own state was not seen: ${counted(coverage.workerActions, "action")} ran without the worker.`),
    coverage.dropIn && el("p.alert.note", "Fetches and outputs were not seen: this Bazel was audited through the drop-in."),
    coverage.uncovered.length > 0 && table(["Not traced", "Mnemonic", "State", "Detail"], coverage.uncovered,
      (action) => [labelOf(action), action.mnemonic, action.state,
        [action.detail, action.justification && el("div.quiet", `Accepted: ${action.justification}`)]]),
    coverage.fetches > 0 && el("p.quiet", `Also traced: ${number(coverage.fetches)} ${coverage.fetches === 1 ? "fetch" : "fetches"}.`),
    ...rerunsPart(coverage),
    ...verificationPart(coverage),
  ];
}

const mountFlag = (root) => `build --sandbox_add_mount_pair=${shellWord(root.replaceAll(":", "\\:"))}`;

function userPathAlert({ userPathActions }) {
  return userPathActions > 0 && el("p.alert.note",
    `The cache key holds your own PATH in ${counted(userPathActions, "action")}, so others miss the cache. Use `,
    el("code.flag", "--incompatible_strict_action_env"), ", without a bare ", el("code.flag", "--action_env=PATH"), ".");
}

function hostSection({ inventories, hostRoots, coverage }) {
  const packages = new Map();
  for (const found of inventories.flatMap(({ packages, platform }) => packages.map((one) => ({ ...one, platform })))) {
    const key = `${found.platform} ${found.name} ${found.version}`;
    packages.set(key, { ...found, files: [...new Set([...(packages.get(key)?.files ?? []), ...found.files])] });
  }
  if (!packages.size && !hostRoots.length) {
    const known = inventories.length > 0 && coverage.traced > 0 && !coverage.uncovered.length;
    return [el("p.quiet", known ? "No action read a file of the host." : "This is not known, since the records hold no inventory of the host.")];
  }
  const sorted = [...packages.values()].sort((a, b) => !a.version - !b.version || a.name.localeCompare(b.name));
  const libraries = sorted.filter((found) => found.loadedBy);
  const draw = (items) => table(["Package", "Version", "Files"], items, (found) => [
    [found.name, found.loadedBy && el("span.quiet", ` loaded by ${found.loadedBy}`),
      found.platform && el("span.quiet", ` on the workers of ${found.platform}`)],
    found.version ? el("code", found.version) : "not packaged",
    fold(counted(found.files.length, "file"), found.files)]);
  return [
    el("p.quiet", "No action declares these. Fingerprint: ",
      el("code", inventories.map((inventory) => inventory.fingerprint).join(", "))),
    userPathAlert(coverage),
    draw(sorted.filter((found) => !found.loadedBy)),
    libraries.length > 0 &&
      el("details", el("summary", `Shared libraries from ${counted(libraries.length, "more package")}`), draw(libraries)),
    el("h3", "The host paths that it needs"),
    el("p.quiet", "With only these paths of the host, the build has all that it read. As a profile in ", el("code", "spinney.rules"), ":"),
    copyable("profile(", '    name = "audited",', '    extends = "hermetic",',
      `    readable = [${hostRoots.map((root) => JSON.stringify(root)).join(", ")}],`, ")"),
    el("p.quiet", "Or for Bazel's own sandbox, in ", el("code", ".bazelrc"), ":"),
    copyable("build --experimental_use_hermetic_linux_sandbox", ...hostRoots.map(mountFlag)),
  ];
}

function savingsPart(savings) {
  if (!savings.length) return [];
  return [
    el("h3", "What a key on reads would save"),
    el("p.quiet", "With ", el("code", "--spinney_key_on_reads=MNEMONIC"), ", a change to an input that an action never read does not rerun it. ",
      "The share assumes that each declared file is edited equally often."),
    table(["Mnemonic", "#Actions", "#Run", "#Reruns saved"], savings,
      (saving) => [el("code", saving.mnemonic || "(none)"), number(saving.actions), duration(+saving.runMicros), `${saving.percentSaved}%`]),
  ];
}

function unusedSection({ unusedInputs, unusedEntries, keyOnReads }) {
  if (!unusedInputs.length) return [el("p.quiet", "No target has an entry to remove."), ...savingsPart(keyOnReads)];
  const examples = ({ paths, count }) => fold(paths.length < count ? `The first ${paths.length}` : "List", paths);
  return [
    el("p.quiet", "None of a target's successful actions used these. Another configuration may, so this is advice."),
    unusedEntries.length > 0 && table(["Entry to remove", "From", "#Their run"], unusedEntries,
      ({ entry, targets, runMicros }) => [el("code", entry),
        targets.length > 1 ? fold(counted(targets.length, "target"), targets) : el("code", targets[0]), duration(+runMicros)]),
    table(["Target", "#Run", "#Unused", "#Inputs", "Paths"], unusedInputs,
      (unused) => [el("code", unused.label), duration(+unused.runMicros), number(unused.count), number(unused.inputCount), examples(unused)]),
    ...savingsPart(keyOnReads),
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
