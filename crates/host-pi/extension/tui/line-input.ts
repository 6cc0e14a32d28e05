// A one-line input. Unlike Pi's own, it can start with text in it, so that a rejected rule is not lost.

import type { Theme } from "@earendil-works/pi-coding-agent";
import { type Component, type Focusable, Input, truncateToWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import type { LineRequest } from "../wire.ts";
import { titledRule } from "./rows.ts";

const END_KEY = "\x1b[F";

export class LineInput implements Component, Focusable {
  private readonly input = new Input();
  private readonly request: LineRequest;
  private readonly theme: Theme;

  constructor(request: LineRequest, theme: Theme, done: (text: string | null) => void) {
    this.request = request;
    this.theme = theme;
    this.input.setValue(request.text);
    this.input.handleInput(END_KEY);
    this.input.onSubmit = done;
    this.input.onEscape = () => done(null);
  }

  get focused(): boolean {
    return this.input.focused;
  }

  set focused(focused: boolean) {
    this.input.focused = focused;
  }

  render(width: number): string[] {
    const { title, hint, problem } = this.request;
    const remark = problem === null ? this.theme.fg("muted", hint) : this.theme.fg("error", problem);
    const rows = [...wrapTextWithAnsi(remark, width - 1), ...this.input.render(width - 1)];
    const help = truncateToWidth(this.theme.fg("dim", " enter submit · esc back"), width);
    return [truncateToWidth(titledRule(title, width, this.theme), width, ""), ...rows.map((row) => ` ${row}`), help];
  }

  handleInput(data: string): void {
    this.input.handleInput(data);
  }

  invalidate(): void {
    this.input.invalidate();
  }
}
