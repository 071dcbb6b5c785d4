import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

interface SearchProps {
  readonly label: string;
  readonly value: string | undefined;
  readonly verb: string;
  readonly autofocus?: boolean;
  onSearch(text: string): void;
}

export function Search({ label, value, verb, autofocus, onSearch }: SearchProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  // Set only when the URL changes, so that a refresh of the screen leaves alone what is being typed.
  useLayoutEffect(() => {
    if (input.current) input.current.value = value ?? '';
    if (autofocus) input.current?.focus();
  }, [value]);
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    onSearch(input.current?.value.trim() ?? '');
  };
  return (
    <form class="search" onSubmit={onSubmit}>
      <input ref={input} type="search" aria-label={label} placeholder={label} autocomplete="off" />
      <button type="submit">{verb}</button>
    </form>
  );
}
