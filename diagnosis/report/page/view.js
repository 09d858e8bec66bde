
// What the reader has chosen. It lives in the address, so that a view can be sent and reloaded, and
// the controls only ever show it.

const TONES = { error: "Errors", warning: "Warnings", accepted: "Accepted", note: "Notes" };
const DEFAULT_VIEW = { q: "", rule: "", show: "error,warning,accepted", finding: "", at: "" };

let view = DEFAULT_VIEW;
const shownTones = () => view.show.split(",").filter((tone) => Object.hasOwn(TONES, tone));

function addressOf(changes) {
  const chosen = Object.entries({ ...view, ...changes }).filter(([key, value]) => value !== DEFAULT_VIEW[key]);
  return `#${new URLSearchParams(chosen)}`;
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(Object.entries(DEFAULT_VIEW).map(([key, value]) => [key, given.get(key) ?? value]));
}

// Changes the address and draws nothing. With `isStep`, Back returns to the view before.
function note(changes, isStep = false) {
  const address = addressOf(changes);
  view = { ...view, ...changes };
  try {
    history[isStep ? "pushState" : "replaceState"](null, "", address);
  } catch {
    // A sandboxed frame may have no history. The page works without it.
  }
}

function showControls() {
  if (byId("search").value !== view.q) byId("search").value = view.q;
  byId("rule").value = view.rule;
  for (const box of byId("levels").querySelectorAll("input")) box.checked = shownTones().includes(box.value);
}

function go(changes, isStep = true) {
  note({ finding: "", at: "", ...changes }, isStep);
  showControls();
  drawCauses();
}

// Opens the finding that the address names, under a filter that lets it through.
function reveal(finding) {
  if (!searchFor(view.q)(finding) || (view.rule && view.rule !== finding.rule)) note({ q: "", rule: "" });
  if (!shownTones().includes(toneOf(finding))) note({ show: [...shownTones(), toneOf(finding)].join(",") });
  const index = report.findings.indexOf(finding);
  opened.set(report.causes.find((cause) => index < cause.first + cause.count), true).set(finding, true);
}

function showView() {
  if (![...byId("rule").options].some((option) => option.value === view.rule)) note({ rule: "" });
  const linked = view.finding && report.findings.find(isLinked);
  if (linked) reveal(linked);
  showControls();
  drawCauses();

  const rows = [...byId("causes").querySelectorAll("details")].filter((node) => node.dataset.fingerprint === view.finding);
  const target = view.at ? byId(view.at) : rows.at(-1)?.firstChild;
  (view.at ? target : rows[0])?.scrollIntoView();
  target?.focus();
}

// Its address is worked out when it is used, so that it keeps the filter of that moment.
function linkTo(changes, text) {
  const whole = { finding: "", at: "", ...changes };
  const link = el("a", text);
  link.onfocus = link.onpointerenter = () => (link.href = addressOf(whole));
  link.onfocus();
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    note(whole, true);
    showView();
  };
  return link;
}

function drawControls() {
  for (const [tone, name] of Object.entries(TONES).filter(([tone]) => counts[tone])) {
    const box = Object.assign(el("input"), { type: "checkbox", value: tone, autocomplete: "off" });
    box.oninput = () => go({ show: Object.keys(TONES).filter((other) => (other === tone ? box.checked : shownTones().includes(other))).join(",") });
    byId("levels").append(el(`label.${tone}`, box, name, " ", el("span.quiet", number(counts[tone]))));
  }
  for (const rule of [...new Set(report.findings.map((finding) => finding.rule))].sort())
    byId("rule").append(new Option(visible(rule), rule));
  byId("rule").oninput = () => go({ rule: byId("rule").value });
  // A search is one step in the history, however many letters it has.
  byId("search").oninput = () => go({ q: byId("search").value }, !view.q || !byId("search").value);
}

const SECTIONS = {
  findings: ["Findings"],
  coverage: ["Coverage", coverageSection],
  host: ["Host", hostSection],
  unused: ["Unused inputs", unusedSection],
  staging: ["Staging", stagingSection],
};
for (const [id, [name, section]] of Object.entries(SECTIONS)) {
  document.querySelector("nav").append(linkTo({ at: id }, name));
  if (section) byId(id).append(el("div", section(report).flat()));
}
drawVerdict();
drawControls();
onhashchange = () => {
  view = readAddress();
  showView();
};
onhashchange();
// After Back from another page, a browser may put its own memory of the controls in their place.
onpageshow = () => setTimeout(showControls);
