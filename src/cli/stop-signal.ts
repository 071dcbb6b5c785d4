/** Gives the name of the first signal to stop. A second finds no handler, and so ends the process at once. */
export function stopSignal(): Promise<string> {
  return new Promise((resolve) => {
    const handle = (signal: string): void => {
      process.off('SIGINT', handle).off('SIGTERM', handle);
      resolve(signal);
    };
    process.on('SIGINT', handle).on('SIGTERM', handle);
  });
}
