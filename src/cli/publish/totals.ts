const LABEL = /^((grand |sub-? ?)?totals?|sum|summe|gesamt(ergebnis)?|ergebnis|totaal|totale)( \(.*\))?:?$/i;
const DECORATION = /[\s()%\p{Sc}]/gu;
const BLANK_OR_FIGURE = /^[-+]?[\d.,'’]*$/;

/**
 * Whether a row is what a spreadsheet adds below its data: a word such as "Total", and then only figures. A value in one
 * of the `identifying` columns makes it a record.
 */
export function isTotals(cells: readonly string[], identifying: readonly number[]): boolean {
  const first = cells.findIndex((cell) => cell.trim() !== '');
  if (cells.length === 1 || !LABEL.test(cells[first]?.trim() ?? '')) return false;
  return cells.every((cell, index) => {
    if (index === first) return true;
    return identifying.includes(index) ? cell.trim() === '' : BLANK_OR_FIGURE.test(cell.replace(DECORATION, ''));
  });
}
