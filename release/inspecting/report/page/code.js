// Shows a text; code gets line numbers and a few colours.

const MOST_COLOURED_CHARACTERS = 100_000;
const MOST_COLOURED_LINES = 3000;

const anyOf = (words) => `\\b(?:${words.trim().split(/\s+/).join("|")})\\b`;
const tokens = (comment, string, keywords) =>
  new RegExp(
    `(?<comment>${comment})|(?<string>${string})|(?<keyword>${keywords})|(?<literal>\\b\\d[\\w.]*)`,
    "g",
  );
const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n]){0,500}'`;
const SYNTAXES = {
  python: tokens(
    "#.*",
    `"""[^]*?"""|'''[^]*?'''|${QUOTED}`,
    `@[\\w.]+|${anyOf(`and as assert break class continue def elif else except False finally for from if
      import in is lambda None not or pass raise return True try while with yield`)}`,
  ),
  cpp: tokens(
    String.raw`//.*|/\*[^]*?(?:\*/|$)`,
    QUOTED,
    `#\\w+|\\b__[a-z_]+__\\b|${anyOf(`auto bool break case const constexpr continue do double else extern false
      float for if inline int long namespace return sizeof static struct switch template true typename
      unsigned using void while`)}`,
  ),
};

function textView(text, syntax) {
  const view = element("pre", { tabIndex: 0 });
  const isLong = text.length > MOST_COLOURED_CHARACTERS || text.split("\n").length > MOST_COLOURED_LINES;
  if (syntax === "prose" || isLong) {
    view.append(text);
    return view;
  }
  let line = null;
  const write = (piece, kind) => {
    for (const part of piece.split(/(?<=\n)/).filter(Boolean)) {
      line ??= view.appendChild(span("line"));
      line.append(kind ? span(kind, part) : part);
      if (part.endsWith("\n")) line = null;
    }
  };
  let end = 0;
  for (const match of text.matchAll(SYNTAXES[syntax])) {
    write(text.slice(end, match.index));
    write(match[0], Object.keys(match.groups).find((kind) => match.groups[kind]));
    end = match.index + match[0].length;
  }
  write(text.slice(end));
  return view;
}
