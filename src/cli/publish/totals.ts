const TOTAL = '(?:grand |sub-? ?)?totals?|sum|summe|gesamt(?:ergebnis)?|ergebnis|totaal|totale';
const OTHER_SUMMARY = 'count|average|max|min';
const LABEL = new RegExp(`^(?:${TOTAL}|grand (?:${OTHER_SUMMARY}))(?: \\(.*\\))?:?$`, 'i');
/** Excel's subtotals and pivot tables name their group: "East Total", or in some languages "Total East". */
const GROUP_LABEL = new RegExp(`^(.+) (?:${TOTAL}|${OTHER_SUMMARY})$|^(?:${TOTAL}) (.+)$`, 'i');
const BLANK_OR_FIGURE = /^[\d\s.,'’()%\p{Sc}]*$|^[\s(\p{Sc}]*[-+][\d\s.,'’)%\p{Sc}]*$/u;

/** Knows the rows that a spreadsheet adds to its data: a label such as "Total", among nothing but figures. */
export class TotalsWatch {
  /** Each column's latest value. A pivot table names a group only in its first row. */
  private readonly above: string[] = [];

  /** A value in one of the `identifying` columns makes a row a record. */
  constructor(private readonly identifying: readonly number[]) {}

  /** Takes every row, in order. */
  isTotals(cells: readonly string[]): boolean {
    const at = this.loneText(cells);
    if (at !== undefined && this.isLabel((cells[at] as string).trim(), at)) return true;
    cells.forEach((cell, index) => {
      if (cell !== '') this.above[index] = cell;
    });
    return false;
  }

  /** The place of a row's one cell that is no figure, if it has other cells and none of them identifies it. */
  private loneText(cells: readonly string[]): number | undefined {
    const isText = (cell: string, index: number): boolean =>
      this.identifying.includes(index) ? cell.trim() !== '' : !BLANK_OR_FIGURE.test(cell);
    const first = cells.findIndex(isText);
    return cells.length > 1 && first >= 0 && first === cells.findLastIndex(isText) ? first : undefined;
  }

  private isLabel(text: string, column: number): boolean {
    if (LABEL.test(text)) return true;
    const [, before, after] = GROUP_LABEL.exec(text) ?? [];
    const group = before ?? after;
    return group !== undefined && group.toLowerCase() === this.above[column]?.trim().toLowerCase();
  }
}
