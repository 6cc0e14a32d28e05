// Lays the prompt's blocks out as screen rows. Only labels start at the margin, so no content can pass for one.

import { highlightCode, type Theme } from "@earendil-works/pi-coding-agent";
import { sliceByColumn, stripTerminalSequences, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { Block } from "../wire.ts";

export const EXPAND_MARKER = "... (truncated, ctrl+o to expand)";
/** Highlighting more than this would make the screen stall. */
const HIGHLIGHTED_CHARS = 8000;
const graphemes: Intl.Segmenter = new Intl.Segmenter();

export interface Row {
  text: string;
  kind?: "spacing" | "marker";
}

/** Drops no character, so a row that starts with a space shows that the break fell between two words. */
function breakLine(line: string, width: number): string[] {
  if (line.length * 2 <= width) return [line];
  const rows: string[] = [];
  let row = "";
  let used = 0;
  for (const { segment } of graphemes.segment(line)) {
    const size = visibleWidth(segment);
    if (used + size > width && row !== "") {
      const space = segment === " " ? -1 : row.lastIndexOf(" ");
      const at = space > row.length / 2 ? space : row.length;
      rows.push(row.slice(0, at));
      row = row.slice(at);
      used = visibleWidth(row);
    }
    row += segment;
    used += size;
  }
  return [...rows, row];
}

function codeRows(code: string, language: string, width: number, theme: Theme): Row[] {
  const highlighted = code.length <= HIGHLIGHTED_CHARS && language !== "diff" ? highlightCode(code, language) : [];
  return code.split("\n").flatMap((line, number) => {
    const styled = highlighted[number];
    const isFaithful = styled !== undefined && stripTerminalSequences(styled) === line;
    const diffColor = line.startsWith("+") ? "toolDiffAdded" : line.startsWith("-") ? "toolDiffRemoved" : "muted";
    let column = 0;
    return breakLine(line, width - 2).map((part, index) => {
      const start = column;
      column += visibleWidth(part);
      const slice = isFaithful ? sliceByColumn(styled, start, column - start) : "";
      const plain = language === "diff" ? theme.fg(diffColor, part) : part;
      const text = isFaithful && stripTerminalSequences(slice) === part ? `${slice}\x1b[0m` : plain;
      return { text: theme.fg("muted", index === 0 ? "│ " : "┆ ") + text };
    });
  });
}

function prose(text: string, first: string, width: number): Row[] {
  return wrapTextWithAnsi(text, width - 2).map((line, index) => ({ text: (index === 0 ? first : "  ") + line }));
}

export function layOut(blocks: Block[], expanded: boolean, width: number, theme: Theme): Row[] {
  return blocks.flatMap((block): Row[] => {
    switch (block.kind) {
      case "risk":
        return [{ text: theme.bold(block.tone === "plain" ? block.text : theme.fg(block.tone, block.text)) }];
      case "label":
        return [{ text: "", kind: "spacing" }, ...breakLine(block.text, width).map((text) => ({ text }))];
      case "text":
        return prose(block.text, "  ", width);
      case "item":
        return prose(block.text, "- ", width);
      default: {
        const rows = codeRows((expanded && block.whole) || block.preview, block.language, width, theme);
        const marker: Row = { text: theme.fg("warning", EXPAND_MARKER), kind: "marker" };
        return block.whole !== null && !expanded ? [...rows, marker] : rows;
      }
    }
  });
}

export function titledRule(title: string, width: number, theme: Theme): string {
  const rest = "─".repeat(Math.max(0, width - visibleWidth(title) - 5));
  return `${theme.fg("border", "───")} ${theme.bold(title)} ${theme.fg("border", rest)}`;
}
