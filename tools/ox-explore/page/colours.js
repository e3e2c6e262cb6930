// Syntax colours. A language is a list of kinds of token, each with its pattern; the first wins.

function grammar(kinds) {
  const groups = Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`);
  return new RegExp([...groups, /[A-Za-z_$][\w$]*/.source].join("|"), "g");
}

const STRING = /"(?:[^"\\]|\\.)*"/;
const NUMBER = /-?\b\d(?:[\da-fA-FxX]|\.(?!\.)|(?<=e)[-+])*/;
const grammars = {
  source: grammar({
    comment: /\/\/.*|\/\*.*?\*\/|^\s*#(?:\s.*|$)/,
    string: STRING,
    op: /\b(?:as|break|case|const|continue|def|else|enum|extern|fn|for|if|impl|in|kernel|let|loop|match|mut|pub|return|shared|static|struct|switch|template|typename|unsafe|var|while|__\w+__)\b|#\w+/,
    type: /\b(?:[iuf](?:8|16|32|64|128|size)|bool|char|double|float|int|long|short|size_t|unsigned|void)\b/,
    symbol: /\b[A-Za-z_]\w*(?=\()/,
    number: NUMBER,
  }),
  oxir: grammar({
    comment: /\/\/.*|\bloc\(.*\)$/,
    symbol: /@(?:"(?:[^"\\]|\\.)*"|[\w.$-]+)|\^[\w.$-]+/,
    string: STRING,
    value: /%[\w.$#-]+/,
    type: /[!#][\w.]+|\b(?:[su]?i\d+|b?f\d+|index|vector)\b/,
    op: /\b[a-z_]\w*\.[\w.]+|\bmodule\b/,
    number: NUMBER,
  }),
  llvm: grammar({
    comment: /;.*/,
    symbol: /@(?:"[^"]*"|[\w.$-]+)|^[\w.$-]+:/,
    string: /"[^"]*"/,
    value: /%(?:"[^"]*"|[\w.$-]+)/,
    type: /\b(?:i\d+|ptr|half|bfloat|float|double|void|label)\b/,
    op: /(?<=^\s+|= )(?:tail )?[a-z_]+\b|^[a-z_]+\b/,
    number: NUMBER,
  }),
  ptx: grammar({
    comment: /\/\/.*/,
    string: STRING,
    symbol: /\$L__\w+/,
    value: /@?!?%[\w.]+/,
    op: /(?<=^\s+(?:@\S+\s+)?)[a-z][\w.:]*(?=[\s;])/,
    type: /\.[a-z]\w*/,
    number: NUMBER,
  }),
  sass: grammar({
    comment: /^[0-9a-f]{4,}(?= )/,
    symbol: /\.L_\w+|^\S+:$/,
    op: /(?<=^[0-9a-f]+ +(?:@\S+ )?)[A-Z][\w.]*/,
    value: /@?!?\b(?:U?[RP](?:\d+|Z|T)|SR_[\w.]+)\b/,
    number: NUMBER,
  }),
};

// Makes an element. Strings become text nodes, so nothing from the input is ever read as markup.
function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== null));
  return element;
}

const LONGEST_SHOWN = 4000;

// Fills `element` with a line in colour, marking each match of `query`, which is in lower case.
function paint(element, whole, language, query) {
  const text = whole.length > LONGEST_SHOWN ? whole.slice(0, LONGEST_SHOWN) + " …" : whole;
  const marked = new Uint8Array(text.length), lower = text.toLowerCase();
  for (let at = 0; query && (at = lower.indexOf(query, at)) >= 0; at += query.length)
    marked.fill(1, at, at + query.length);
  let done = 0;
  const emit = (end, kind) => {
    while (done < end) {
      let stop = done + 1;
      while (stop < end && marked[stop] === marked[done]) stop++;
      const piece = text.slice(done, stop), tag = marked[done] ? "mark" : kind && "span";
      element.append(tag ? make(tag, { className: kind ? `t-${kind}` : "" }, piece) : piece);
      done = stop;
    }
  };
  for (const token of language ? text.matchAll(grammars[language]) : []) {
    const kind = Object.keys(token.groups).find((name) => token.groups[name] !== undefined);
    if (!kind) continue;
    emit(token.index);
    emit(token.index + token[0].length, kind);
  }
  emit(text.length);
}
