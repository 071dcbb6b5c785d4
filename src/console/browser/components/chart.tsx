import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import UPlot from 'uplot';
import { short } from '../format.ts';

export interface Line {
  readonly label: string;
  readonly values: readonly (number | null)[];
}

interface ChartProps {
  readonly label: string;
  /** In milliseconds. */
  readonly times: readonly number[];
  readonly lines: readonly Line[];
  /** A line alone, small enough for a table's cell. */
  readonly bare?: boolean;
}

const SHORTEST_SPAN = 60;
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium', hourCycle: 'h23' });

/** Read at each drawing, so that a chart follows a change between light and dark. */
const colour =
  (name: string, alpha = '') =>
  (): string =>
    getComputedStyle(document.body).getPropertyValue(name).trim() + alpha;

function optionsFor({ lines, bare }: ChartProps, { clientWidth, clientHeight }: HTMLElement): UPlot.Options {
  const axis = {
    show: !bare,
    stroke: colour('--muted'),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    ticks: { show: false },
  };
  return {
    width: clientWidth,
    height: clientHeight,
    padding: bare ? [2, 0, 2, 0] : [10, 24, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: {
        range: ({ data: [times] }) => {
          const last = times[times.length - 1] ?? 0;
          return [Math.min(times[0] ?? 0, last - SHORTEST_SPAN), last];
        },
      },
      y: { range: (_plot, _least, most) => [0, Math.max((most ?? 0) * 1.15, 2)] },
    },
    axes: [
      {
        ...axis,
        size: 28,
        space: 100,
        grid: { show: false },
        values: (_plot, ticks) => ticks.map((tick) => CLOCK.format(tick * 1000)),
      },
      {
        ...axis,
        size: 44,
        space: 32,
        grid: { stroke: colour('--line'), width: 1 },
        values: (_plot, ticks) => ticks.map(short),
      },
    ],
    series: [
      {},
      ...lines.map((_line, index) => {
        const name = `--series-${index}`;
        return { stroke: colour(name), fill: colour(name, '1a'), width: bare ? 1.5 : 2, points: { show: false } };
      }),
    ],
  };
}

export function Chart(props: ChartProps): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const plot = useRef<UPlot>(null);
  useLayoutEffect(() => {
    const element = holder.current as HTMLElement;
    const made = new UPlot(optionsFor(props, element), undefined, element);
    const sizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: element.clientHeight }));
    sizes.observe(element);
    plot.current = made;
    return () => {
      sizes.disconnect();
      made.destroy();
    };
  }, []);
  useLayoutEffect(() => {
    plot.current?.setData([props.times.map((time) => time / 1000), ...props.lines.map(({ values }) => [...values])]);
  });
  return <div ref={holder} class={props.bare ? 'chart bare' : 'chart'} role="img" aria-label={props.label} />;
}
