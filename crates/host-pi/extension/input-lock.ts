// Makes sure that what runs is what the gate saw.

import { types } from "node:util";

const MAX_DEPTH = 100;

/** Whether JSON shows the whole value: no getters, proxies, classes or cycles. */
export function isPlainJson(value: unknown, depth = 0): boolean {
  if (value === null || value === undefined || typeof value === "string" || typeof value === "boolean") return true;
  if (typeof value === "number") return Number.isFinite(value);
  if (typeof value !== "object" || depth > MAX_DEPTH || types.isProxy(value)) return false;
  const isArray = Array.isArray(value);
  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype !== null && prototype !== (isArray ? Array.prototype : Object.prototype)) return false;
  return Reflect.ownKeys(value).every((key) => {
    if (isArray && key === "length") return true;
    const property = Object.getOwnPropertyDescriptor(value, key);
    const isData = typeof key === "string" && property?.enumerable === true && "value" in property;
    return isData && isPlainJson(property.value, depth + 1);
  });
}

export function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null) return;
  Object.freeze(value);
  for (const inner of Object.values(value)) freeze(inner);
}
