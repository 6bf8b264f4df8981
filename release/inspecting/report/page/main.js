// Ties the parts together. The address names the chosen entry, so that it can be linked to.

async function main() {
  const entries = await readIndex();
  let isFollowing = false;
  const detail = new Detail((entry) => filters.set({ search: entry.task }));
  const list = new List((entry) => {
    detail.show(entry);
    if (entry && isFollowing) history.replaceState(null, "", `#${entry.id}`);
  });
  const filters = new Filters(entries, (found) => list.show(found));

  const openLinked = () => {
    const id = location.hash.slice(1);
    const linked = entries.find((entry) => entry.id === id);
    if (!linked) return;
    if (!list.entries.includes(linked)) filters.set({});
    list.show(list.entries, linked);
    byId("entries").scrollIntoView();
  };
  filters.apply();
  openLinked();
  isFollowing = true;

  addEventListener("hashchange", openLinked);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === filters.search) return;
    event.preventDefault();
    filters.search.focus();
  });
  filters.search.addEventListener("keydown", (event) => event.key.startsWith("Arrow") && list.onKey(event));
  for (const tile of document.querySelectorAll("[data-status]")) {
    tile.addEventListener("click", () => {
      filters.set({ status: tile.dataset.status });
      byId("entries").scrollIntoView();
    });
  }
}

main().catch((error) => byId("detail").replaceChildren(...failure(error)));
