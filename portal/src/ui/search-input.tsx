import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { Input } from "./fields.tsx";

const DEBOUNCE_MS = 300;

interface SearchInputProps {
  label: string;
  placeholder: string;
  value: string;
  /** Called `DEBOUNCE_MS` after the last keystroke. */
  onChange: (text: string) => void;
}

export function SearchInput({ label, placeholder, value, onChange }: SearchInputProps): VNode {
  const [text, setText] = useState(value);
  // `useEffect` would run a frame later and overwrite the text typed during that frame.
  useLayoutEffect(() => setText(value), [value]);
  useLayoutEffect(() => {
    if (text === value) return;
    const timer = setTimeout(() => onChange(text), DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [text, value]);
  return <Input type="search" aria-label={label} placeholder={placeholder} value={text} onChange={setText} />;
}
