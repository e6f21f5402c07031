const CHART_HEIGHTS = [150, 112, 112];
/** The top of an idle chart's axis, by measure. */
const LEAST_PEAKS = [1, 10, 1e3];

/** The last ten minutes of the chosen port. It is fetched once, and each state then adds a second. */
class PortHistory {
  /** @param {string} port @param {string} recording @param {any} fetched */
  constructor(port, recording, {tick, charts}) {
    Object.assign(this, {port, recording, tick, charts});
  }

  /** @param {any} state @returns {boolean} false if it must be fetched again */
  follow(state) {
    const sides = view.port ? state.ports.find(port => port.name === view.port)?.sides : state.all;
    if (this.port !== view.port || this.recording !== state.recording || state.tick > this.tick + 1 || !sides) return false;
    if (state.tick <= this.tick) return true;
    this.tick = state.tick;
    this.charts.forEach((measures, side) => measures.forEach(({known, lines}, measure) => {
      known.shift();
      known.push(ALL_TIMERS & ~(sides[side].unknown?.[measure] ?? 0));
      for (let timer = 0; timer < TIMERS; timer++) {
        const value = latest(sides[side], measure, timer) ?? 0;
        if (value > 0) lines[timer] ??= Array(KEPT_TICKS).fill(0);
        lines[timer]?.shift();
        lines[timer]?.push(value);
      }
    }));
    return true;
  }
}

/** One chart as last drawn. Its x axis is the service's clock in milliseconds, and a value covers the second before its tick. */
class HistoryChart {
  /** @param {number} side @param {number} measure */
  constructor(side, measure) {
    Object.assign(this, {side, measure, canvas: byId(`chart-${side}-${measure}`)});
    addTooltip(this.canvas, x => this.describe(x));
  }

  /** @param {number} i @returns {number} when that value's second ends */
  endOf(i) { return this.end - (KEPT_TICKS - 1 - i) * 1000; }

  /** @param {PortHistory} history @param {any} state @returns {number[]} the timers that have a line */
  draw(history, state) {
    const span = Number(view.span), first = KEPT_TICKS - span;
    this.chart = history.charts[this.side][this.measure];
    this.end = Date.parse(state.time) + (history.tick - state.tick) * 1000;
    this.timers = Object.keys(this.chart.lines).map(Number).filter(timer => this.chart.lines[timer].some((v, i) => i >= first && v > 0));
    const plot = this.plot = new Plot(this.canvas, CHART_HEIGHTS[this.measure], this.end - span * 1000, this.end);
    Object.assign(plot, {left: 40, width: plot.right - 40, top: 12, bottom: plot.bottom + 10});

    plot.use('band');
    for (const [from, to] of runsOf(i => this.chart.known[i] === 0, first)) {
      plot.box(plot.x(this.endOf(from - 1)), plot.x(this.endOf(to)), plot.top, plot.bottom - plot.top);
    }
    const peak = Math.max(LEAST_PEAKS[this.measure], ...this.timers.flatMap(timer => this.chart.lines[timer].slice(first)));
    const y = this.valueAxis(peak);
    this.clockAxis(span);
    for (const timer of this.timers) this.drawLine(timer, first, y);
    if (this.timers.length === 0) {
      plot.label(this.chart.known.slice(first).some(Boolean) ? 'None' : 'Not known', plot.left + plot.width / 2, plot.top + (plot.bottom - plot.top) * 0.38);
    }
    this.drawEvents(state.events);
    return this.timers;
  }

  /** @param {number} peak @returns {(value: number) => number} */
  valueAxis(peak) {
    const step = roundStep(peak / (this.measure === PAUSED ? 5 : 3));
    return this.plot.yGrid(step, Math.ceil(peak / step - 0.03), value => {
      const [size, prefix] = unitFor([[1e12, 'T'], [1e9, 'G'], [1e6, 'M'], [1e3, 'k'], [1, '']], value);
      return decimals(value / size) + prefix;
    });
  }

  /** @param {number} span in seconds */
  clockAxis(span) {
    const {plot} = this, step = 1000 * ([10, 15, 30, 60, 120].find(s => s / span * plot.width >= (s < 60 ? 62 : 46)) ?? 300), ticks = [];
    for (let t = Math.ceil(plot.from / step) * step; plot.x(t) <= plot.right - 6; t += step) ticks.push([t, formatClock(t).slice(0, step < 60000 ? 8 : 5)]);
    plot.xAxis(ticks, '');
  }

  /** @param {number} timer @param {number} first @param {(value: number) => number} y */
  drawLine(timer, first, y) {
    const {plot} = this, values = this.chart.lines[timer];
    for (const [from, to] of runsOf(i => hasTimer(this.chart.known[i], timer), first)) {
      const steps = [];
      for (let i = from; i <= to; i++) steps.push([plot.x(this.endOf(i - 1)), y(values[i])], [plot.x(this.endOf(i)), y(values[i])]);
      plot.use(timerColour(timer));
      plot.line(steps, 1.5);
      plot.pen.lineTo(steps.at(-1)[0], plot.bottom);
      plot.pen.lineTo(steps[0][0], plot.bottom);
      plot.use(timerColour(timer), 0.12).fill();
    }
  }

  /** @param {any[]} events */
  drawEvents(events) {
    const {plot} = this, chosen = events.find(event => String(event.id) === view.event);
    this.storms = events.filter(e => this.measure === PAUSED && e.kind === 'storm' && e.direction === DIRECTIONS[this.side] && concernsPort(e));
    for (const storm of this.storms) {
      const x = plot.x(Date.parse(storm.time)), pen = plot.use('fail');
      plot.box(x, plot.x(Date.parse(storm.time) + 1000 * storm.seconds), plot.top - 10, 2);
      if (!plot.holds(x)) continue;
      pen.beginPath();
      for (const [dx, dy] of [[-4, -10], [4, -10], [0, -2]]) pen.lineTo(x + dx, plot.top + dy);
      pen.fill();
    }
    const x = chosen && plot.x(Date.parse(chosen.time));
    if (chosen && plot.holds(x)) {
      plot.use('ink');
      plot.line([[x, plot.top], [x, plot.bottom]], 1, [4, 3]);
    }
  }

  /** @param {number} x @returns {string[]} */
  describe(x) {
    if (!this.plot?.holds(x)) return [];
    const {known, lines} = this.chart, at = pixel => clamp(Math.ceil((this.plot.valueAt(pixel) - this.endOf(0)) / 1000), KEPT_TICKS - view.span, KEPT_TICKS - 1);
    // A spike is narrower than the pointer can aim, so the highest second beside it is told.
    const height = i => Math.max(0, ...this.timers.map(timer => lines[timer][i]));
    let i = at(x);
    for (let near = at(x - 3); near <= at(x + 3); near++) if (height(near) > height(i)) i = near;
    const values = this.timers.map(timer => `${timerName(timer)}: ${formatMeasure(this.measure, hasTimer(known[i], timer) ? lines[timer][i] : null)}`);
    const storms = this.storms.filter(storm => Math.abs(this.plot.x(Date.parse(storm.time)) - x) < 6).slice(0, 4);
    return [
      `The second before ${formatClock(this.endOf(i))}`,
      ...known[i] === 0 ? ['not known'] : values.length ? values : ['none'],
      ...storms.map(storm => `${storm.interface} ${storm.message}`),
    ];
  }
}

/** @param {(i: number) => boolean} holds @param {number} first @returns {number[][]} the first and last index of each stretch */
function runsOf(holds, first) {
  const runs = [];
  for (let i = first; i < KEPT_TICKS; i++) {
    if (!holds(i)) continue;
    if (runs.at(-1)?.[1] === i - 1) runs.at(-1)[1] = i;
    else runs.push([i, i]);
  }
  return runs;
}

/** @param {HistoryChart[]} charts @param {PortHistory} history @param {any} state */
function showHistory(charts, history, state) {
  setText(byId('history-title'), history.port ? `History of ${history.port}` : 'History of all ports');
  const timers = [...new Set(charts.flatMap(chart => chart.draw(history, state)))].sort();
  const entries = [
    ...timers.map(timer => [timerName(timer), 'solid', timerColour(timer)]), ['storm', 'storm', 'fail'], ['not known', 'area', 'rule'],
    ...history.port ? [] : [['Percentages are those of the most paused port, and rates are sums.']],
  ];
  syncChildren(byId('legend'), 'span', entries, ([name]) => name, (entry, [name, sample, colour]) => {
    if (entry.firstChild) return;
    if (sample) Object.assign(append(entry, 'i'), {className: sample}).style.setProperty('--ink-of', `var(--${colour})`);
    entry.append(name);
  });
}
