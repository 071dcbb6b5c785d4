import type { VNode } from 'preact';

interface SearchProps {
  readonly label: string;
  readonly value: string | undefined;
  readonly verb: string;
  readonly autofocus?: boolean;
  onSearch(text: string): void;
}

export function Search({ label, value, verb, autofocus, onSearch }: SearchProps): VNode {
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    onSearch(String(new FormData(event.target as HTMLFormElement).get('text')).trim());
  };
  return (
    <form class="search" onSubmit={onSubmit}>
      <input key={value} type="search" name="text" aria-label={label} placeholder={label} defaultValue={value} autocomplete="off" ref={autofocus ? focus : undefined} />
      <button type="submit">{verb}</button>
    </form>
  );
}

function focus(input: HTMLInputElement | null): void {
  queueMicrotask(() => input?.focus());
}
