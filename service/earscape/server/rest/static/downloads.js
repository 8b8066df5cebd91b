// A result as files to keep.

const oneLine = (text) => text.replace(/\p{Cc}/gu, " ");

function cell(value) {
  if (typeof value !== "string") return value;
  // A spreadsheet would run text that starts like a formula.
  return `"${oneLine(value).replace(/^\s*[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
}

const WRITERS = {
  json: (name, result) => JSON.stringify({ file: name, ...result }),
  csv: (name, _, parts) => {
    const rows = parts.map((part) => [name, part.start_s, part.end_s, part.label, Number(part.confidence.toFixed(4))]);
    return ["file,start_s,end_s,label,confidence", ...rows.map((row) => row.map(cell).join()), ""].join("\n");
  },
  txt: (_, __, parts) => parts.map((part) => `${part.start_s}\t${part.end_s}\t${oneLine(part.label)}\n`).join(""),
};

export function download(format, name, task, result, parts) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([WRITERS[format](name, result, parts)]));
  link.download = `${name}.${task}.${format}`;
  link.click();
  URL.revokeObjectURL(link.href);
}
