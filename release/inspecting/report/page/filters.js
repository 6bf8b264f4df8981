// The search box, a menu for each field that has several values, and the order.

const SHORTEST_ID = 6; // a shorter word, such as "add", would match ids by chance
const FACETS = {
  subset: ["All subsets", (entry) => entry.subset],
  split: ["All splits", (entry) => entry.split],
  status: ["Any status", (entry) => entry.status],
  level: ["Any level", (entry) => entry.level],
  language: ["Any language", (entry) => entry.language],
  timing: ["Any measurement", (entry) => entry.timing],
  finding: ["Any finding", (entry) => entry.findings],
  embedded: ["With or without code", (entry) => (entry.embedded ? "with code" : "without code")],
};
const ORDERS = {
  "Order of the release": null,
  "Fastest first": (a, b) => (b.speedup ?? 0) - (a.speedup ?? 0),
  "Slowest first": (a, b) => (a.speedup ?? Number.MAX_VALUE) - (b.speedup ?? Number.MAX_VALUE),
  "By name": (a, b) => (a.words < b.words ? -1 : a.words > b.words ? 1 : 0),
};

class Filters {
  constructor(entries, onChange) {
    this.entries = entries;
    this.onChange = onChange;
    this.sorted = new Map();
    this.search = byId("search");
    this.menus = Object.fromEntries(Object.keys(FACETS).map((name) => [name, this.menuFor(name)]));
    const orders = Object.keys(ORDERS).map((name) => new Option(name));
    this.order = element("select", { name: "order", ariaLabel: "order" }, ...orders);
    byId("filters").append(...Object.values(this.menus), this.order);
    byId("filters").addEventListener("change", () => this.apply());
    this.search.addEventListener("input", () => this.apply());
    byId("clear").addEventListener("click", () => this.set({}));
  }

  menuFor(name) {
    const [label, valueOf] = FACETS[name];
    const counts = new Map();
    const count = (value) => counts.set(value, (counts.get(value) ?? 0) + 1);
    for (const entry of this.entries) {
      const value = valueOf(entry);
      Array.isArray(value) ? value.forEach(count) : count(value);
    }
    const options = [...counts.keys()].sort().map((key) => new Option(`${key} (${grouped(counts.get(key))})`, key));
    const hidden = [...counts.values()].every((count) => count === this.entries.length);
    return element("select", { name, ariaLabel: name, hidden }, new Option(label, ""), ...options);
  }

  set({ search = "", ...values }) {
    this.search.value = search;
    for (const [name, menu] of Object.entries(this.menus)) menu.value = values[name] ?? "";
    this.apply();
  }

  apply() {
    const words = this.search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const menus = Object.values(this.menus);
    const tests = [...menus.filter((menu) => menu.value).map(facetTest), ...words.map(wordTest)];
    const found = tests.reduce((entries, test) => entries.filter(test), this.inOrder());
    for (const menu of menus) menu.classList.toggle("set", menu.value !== "");
    byId("clear").hidden = !tests.length;
    byId("count").value = `${grouped(found.length)} of ${grouped(this.entries.length)}`;
    this.onChange(found);
  }

  inOrder() {
    const compare = ORDERS[this.order.value];
    if (compare && !this.sorted.has(compare)) this.sorted.set(compare, [...this.entries].sort(compare));
    return this.sorted.get(compare) ?? this.entries;
  }
}

function facetTest({ name, value: wanted }) {
  const [, valueOf] = FACETS[name];
  return (entry) => {
    const value = valueOf(entry);
    return Array.isArray(value) ? value.includes(wanted) : value === wanted;
  };
}

function wordTest(word) {
  if (word.length < SHORTEST_ID) return (entry) => entry.words.includes(word);
  return (entry) => entry.words.includes(word) || entry.id.startsWith(word) || entry.task.startsWith(word);
}
