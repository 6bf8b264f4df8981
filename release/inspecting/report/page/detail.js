// One entry: its task, its answer and its findings, side by side.

const paragraph = (className, ...children) => element("p", { className }, ...children);

class Detail {
  constructor(onVariants) {
    this.onVariants = onVariants;
    this.view = byId("detail");
  }

  async show(entry) {
    if (entry && entry === this.entry) return;
    this.entry = entry;
    const parts = entry ? await this.partsOf(entry).catch(failure) : [paragraph("empty", "No entry matches.")];
    if (entry !== this.entry) return; // another was chosen in the meantime
    this.view.replaceChildren(...parts);
    this.view.dataset.id = entry?.id ?? "";
  }

  async partsOf(entry) {
    const [findings, facts, places] = await valueAt("detail", entry.detail);
    const panes = await Promise.all(
      places.map(async ([side, title, syntax, at]) => ({ side, title, syntax, text: await valueAt("text", at) })),
    );
    const onSide = (side) => panes.filter((pane) => pane.side === side);
    const sides = entry.embedded
      ? [tabbed("task", onSide("task"), "Reference"), tabbed("answer", onSide("answer"), "Kernel")]
      : [notEmbedded(entry)];
    return [this.heading(entry), element("div", { className: "sides" }, ...sides, evidence(findings, facts))];
  }

  heading(entry) {
    const onclick = () => this.onVariants(entry);
    return element(
      "div",
      { className: "bar" },
      element("h3", {}, entry.name),
      span(`status ${entry.status}`, entry.status),
      span("muted", `${entry.subset} / ${entry.split}`),
      entry.speedup === null ? "" : span("", element("b", {}, times(entry.speedup)), ` on ${entry.timing}`),
      element("button", { className: "button", onclick }, "Variants of this task"),
    );
  }
}

function side(className, tabs, body) {
  return element("section", { className: `side ${className}` }, element("div", { className: "tabs" }, ...tabs), body);
}

function tabbed(name, panes, wanted) {
  if (!panes.length) return side(name, [element("h4", {}, wanted)], paragraph("empty", "This entry has none."));
  const tabs = panes.map(({ title }, at) => element("button", { onclick: () => open(at) }, title));
  const section = side(name, tabs, span(""));
  const open = (chosen) => {
    tabs.forEach((tab, at) => (tab.ariaPressed = at === chosen));
    section.lastChild.replaceWith(textView(panes[chosen].text, panes[chosen].syntax));
  };
  open(0);
  return section;
}

function notEmbedded(entry) {
  const command = element("code", {}, `release show OUT ${entry.id}`);
  const advice = paragraph("empty", "This entry's code is beyond the page's limit. To read it, run ", command);
  return side("absent", [element("h4", {}, "Reference and kernel")], advice);
}

function evidence(findings, facts) {
  const listed = findings.map(([code, severity, message]) => {
    const label = element("b", { title: LEGEND.meanings[code] ?? "" }, code);
    return element("div", { className: `finding ${severity}` }, label, span("muted", severity), paragraph("", message));
  });
  const pairs = facts.flatMap(([label, value]) => [element("dt", {}, label), element("dd", {}, value)]);
  const none = listed.length ? "" : paragraph("muted", "No findings.");
  const body = element("div", { className: "evidence", tabIndex: 0 }, ...listed, none, element("dl", {}, ...pairs));
  return side("findings", [element("h4", {}, "Findings")], body);
}

function failure(error) {
  return [paragraph("notice", `This could not be unpacked (${error.message}). Write the report again.`)];
}
