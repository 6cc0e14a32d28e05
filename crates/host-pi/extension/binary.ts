// Finds the binary. Neither the project folder nor PATH has any say in this.

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

const EXTENSION: string = fileURLToPath(new URL(".", import.meta.url));
const ROOT: string = join(EXTENSION, "..", "..", "..");
const NAME: string = process.platform === "win32" ? "interlock.exe" : "interlock";
const PLATFORM: string = `${process.platform}-${process.arch}`;
const CANDIDATES: string[] = [join(ROOT, "bin", PLATFORM, NAME), join(ROOT, "target", "release", NAME)];

/** Whatever could change which code runs at the next start. */
export const OWN_PATHS: string[] = [EXTENSION, join(ROOT, "package.json"), ...CANDIDATES];

export function findBinary(): string {
  const named = process.env.INTERLOCK_BIN;
  if (named && !isAbsolute(named)) throw new Error(`INTERLOCK_BIN must be an absolute path, not ${named}`);
  if (named && !existsSync(named)) throw new Error(`the binary is missing: INTERLOCK_BIN names ${named}`);
  const found = named || CANDIDATES.find((path) => existsSync(path));
  if (found) return found;
  const remedy = existsSync(join(ROOT, "Cargo.toml"))
    ? `Install Rust 1.95 or later from https://rustup.rs, then run \`cargo build --release\` in ${ROOT}`
    : `This package has none for ${PLATFORM}; install Interlock from git instead, or set INTERLOCK_BIN`;
  throw new Error(`the interlock binary is missing. ${remedy}`);
}
