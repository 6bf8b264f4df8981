// Opens the compressed blocks that blocks.py writes.

const MOST_OPEN_BLOCKS = 24;
const openBlocks = new Map();
const pageParsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

function unpack(node) {
  const binary = atob(node.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

async function valueAt(kind, [number, position]) {
  const id = `${kind}-${number}`;
  if (!byId(id)?.nextSibling) await pageParsed; // a block is whole once something follows it
  if (!byId(id)) throw new Error("the file is cut short");
  const block = openBlocks.get(id) ?? unpack(byId(id));
  openBlocks.delete(id);
  openBlocks.set(id, block);
  if (openBlocks.size > MOST_OPEN_BLOCKS) openBlocks.delete(openBlocks.keys().next().value);
  return (await block)[position];
}

async function readIndex() {
  const blocks = await Promise.all([...document.querySelectorAll("script.index")].map(unpack));
  return blocks.flat().map((values) => {
    const entry = {};
    LEGEND.fields.forEach((field, at) => (entry[field] = values[at]));
    entry.words = `${entry.name} ${entry.operators} ${entry.findings.join(" ")}`.toLowerCase();
    return entry;
  });
}
