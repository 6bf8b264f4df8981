// The list holds elements only for the rows in view.

const ROW_HEIGHT = 32; // as in style.css
const TALLEST = 8_000_000; // browsers cut off taller elements, so a longer list scrolls faster instead

class List {
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.entries = [];
    this.chosen = -1;
    this.view = byId("list");
    this.rows = byId("rows");
    this.view.addEventListener("scroll", () => this.draw());
    this.view.addEventListener("keydown", (event) => this.onKey(event));
    this.rows.addEventListener("click", (event) => {
      const row = event.target.closest(".row");
      if (row) this.choose(row.ariaPosInSet - 1);
    });
    new ResizeObserver(() => this.draw()).observe(this.view);
  }

  // The chosen entry stays so, if it is among the new ones.
  show(entries, wanted = this.entries[this.chosen]) {
    this.entries = entries;
    this.rows.style.height = `${Math.min(TALLEST, entries.length * ROW_HEIGHT)}px`;
    this.view.scrollTop = 0;
    this.choose(entries.indexOf(wanted));
  }

  choose(position) {
    this.chosen = Math.min(Math.max(position, 0), this.entries.length - 1);
    const top = this.chosen * ROW_HEIGHT;
    const least = Math.ceil((top + ROW_HEIGHT - this.view.clientHeight) / this.pace);
    this.view.scrollTop = Math.min(Math.max(this.view.scrollTop, least), top / this.pace);
    this.draw();
    this.onChoose(this.entries[this.chosen]);
  }

  get pace() {
    const [full, seen] = [this.entries.length * ROW_HEIGHT, this.view.clientHeight];
    return full > TALLEST ? (full - seen) / (TALLEST - seen) : 1;
  }

  onKey(event) {
    const page = Math.floor(this.view.clientHeight / ROW_HEIGHT);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity };
    if (!(event.key in steps)) return;
    event.preventDefault();
    this.choose(this.chosen + steps[event.key]);
  }

  draw() {
    const { scrollTop, clientHeight } = this.view;
    const offset = scrollTop * this.pace;
    const first = Math.max(0, Math.floor(offset / ROW_HEIGHT) - 4);
    const shown = this.entries.slice(first, Math.ceil((offset + clientHeight) / ROW_HEIGHT) + 4);
    this.rows.replaceChildren(...shown.map((entry, at) => this.row(entry, first + at, scrollTop - offset)));
    this.view.setAttribute("aria-activedescendant", `row-${this.chosen}`);
  }

  row(entry, position, shift) {
    const isTimed = entry.speedup !== null;
    const row = element(
      "div",
      { className: "row", id: `row-${position}`, role: "option", ariaSelected: position === this.chosen },
      span("name", entry.name),
      span("wide", entry.subset),
      span("wide", entry.level),
      span("wide", entry.language),
      span(`status ${entry.status}`, entry.status),
      span("number", isTimed ? times(entry.speedup) : ""),
      span("wider muted", isTimed ? entry.timing : ""),
      span("wide muted", entry.findings.join(", ")),
    );
    Object.assign(row, { ariaPosInSet: position + 1, ariaSetSize: this.entries.length });
    row.style.top = `${position * ROW_HEIGHT + shift}px`;
    return row;
  }
}
