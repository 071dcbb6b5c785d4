/** `1,200` */
export function number(value: number): string {
  return value.toLocaleString('en-US');
}

/** `1 message`, `1,200 messages` */
export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
}
