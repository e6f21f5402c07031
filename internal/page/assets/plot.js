/** @param {number} least @returns {number} the next 1, 2 or 5 times a power of ten */
function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * ([1, 2, 5].find(m => m * power >= least * 0.999999) ?? 10);
}

/**
 * Puts a new canvas in place of the parent's old one, whose tooltip goes with it.
 * @param {HTMLElement} parent @param {string} [label] for those who cannot see it @returns {HTMLCanvasElement}
 */
function freshCanvas(parent, label = '') {
  parent.querySelector(':scope > canvas')?.remove();
  return Object.assign(append(parent, 'canvas'), {role: 'img', ariaLabel: label});
}

/** A cleared canvas with margins and axes, for one drawing. Colours are names of CSS variables. */
class Plot {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} height in CSS pixels
   * @param {number} from @param {number} to the values at the left and right edges
   */
  constructor(canvas, height, from, to) {
    canvas.style.height = `${height}px`;
    const width = canvas.clientWidth, density = onPaper() ? PAPER_DENSITY : devicePixelRatio;
    canvas.width = Math.round(width * density);
    canvas.height = Math.round(height * density);
    this.pen = canvas.getContext('2d');
    this.pen.scale(density, density);
    this.pen.font = '11px system-ui, sans-serif';
    this.pen.textBaseline = 'middle';
    this.style = getComputedStyle(canvas);
    this.colours = {};
    this.from = from;
    this.to = to;
    this.left = 66;
    this.right = Math.max(width - 18, this.left + 1);
    this.width = this.right - this.left;
    this.top = 16;
    this.bottom = height - 36;
  }

  /** @param {number} value @returns {number} */
  x(value) { return this.left + (value - this.from) / (this.to - this.from) * this.width; }

  /** @param {number} x @returns {number} */
  valueAt(x) { return this.from + (x - this.left) / this.width * (this.to - this.from); }

  /** @param {number} x @returns {boolean} */
  holds(x) { return x >= this.left && x <= this.right; }

  /** @param {string} colour @param {number} [alpha] @returns {CanvasRenderingContext2D} */
  use(colour, alpha = 1) {
    this.pen.fillStyle = this.pen.strokeStyle = this.colours[colour] ??= this.style.getPropertyValue(`--${colour}`);
    this.pen.globalAlpha = alpha;
    return this.pen;
  }

  /**
   * Fills a box, cut to the plot: a canvas loses precision far outside itself.
   * @param {number} x0 @param {number} x1 @param {number} y @param {number} height
   */
  box(x0, x1, y, height) {
    const left = Math.max(x0, this.left), right = Math.min(x1, this.right);
    if (right > left) this.pen.fillRect(left, y, right - left, height);
  }

  /** @param {number[][]} points @param {number} [width] @param {number[]} [dash] */
  line(points, width = 1, dash = []) {
    this.pen.lineWidth = width;
    this.pen.lineJoin = 'round';
    this.pen.setLineDash(dash);
    this.pen.beginPath();
    for (const [x, y] of points) this.pen.lineTo(x, y);
    this.pen.stroke();
  }

  /** @param {number} x @param {number} y @param {number} radius */
  dot(x, y, radius) {
    this.pen.beginPath();
    this.pen.arc(x, y, radius, 0, 2 * Math.PI);
    this.pen.fill();
  }

  /**
   * Draws thresholds, each as a line in a band as wide as its range. Names that would touch move apart.
   * @param {{name: string, value: number, low?: number, high?: number}[]} thresholds
   */
  thresholds(thresholds) {
    const labels = [];
    let free = 0;
    for (const {name, value, low = value, high = value} of thresholds.toSorted((a, b) => a.value - b.value)) {
      const x = this.x(value), width = this.pen.measureText(name).width + 10, left = Math.max(x - width / 2, free);
      this.use('ink', 0.25);
      this.box(this.x(low), this.x(high), this.top, this.bottom - this.top);
      this.use('ink', 0.7);
      this.line([[x, this.top], [x, this.bottom]], 1, [4, 3]);
      labels.push({name, left, width});
      free = left + width;
    }
    free = this.right + 18;
    for (const {name, left, width} of labels.reverse()) {
      free = Math.min(left, free - width);
      this.label(name, free + width / 2, this.top - 8, 'center', 'ink');
    }
  }

  /** @param {string} text @param {number} x @param {number} y @param {CanvasTextAlign} [align] @param {string} [colour] */
  label(text, x, y, align = 'center', colour = 'muted') {
    this.use(colour).textAlign = align;
    this.pen.fillText(text, x, y);
  }

  /** @param {[value: number, text: string][]} ticks @param {string} title */
  xAxis(ticks, title) {
    for (const [value, text] of ticks) {
      const x = Math.round(this.x(value));
      this.use('rule').fillRect(x, this.top, 1, this.bottom - this.top + 4);
      this.label(text, x, this.bottom + 12);
    }
    this.use('muted').fillRect(this.left, this.bottom, this.width, 1);
    this.label(title, this.left + this.width / 2, this.bottom + 28);
  }

  /** Draws an axis of plain numbers from zero. @param {string} title @param {number} [size] of the title's unit */
  numberAxis(title, size = 1) {
    const step = roundStep(this.to * 50 / this.width), ticks = [];
    for (let i = 0; i * step <= this.to; i++) ticks.push([i * step, (i * step / size).toLocaleString('en-US', {maximumSignificantDigits: 6})]);
    this.xAxis(ticks, title);
  }

  /** Draws an axis of nanoseconds. Deep in a capture it counts from a round time, to keep labels short. */
  timeAxis() {
    const span = this.to - this.from, step = Math.max(1, roundStep(span * 70 / this.width));
    const round = 10 ** Math.ceil(Math.log10(span));
    const origin = this.from > 100 * span ? Math.floor(this.from / round) * round : 0;
    const [size, unit] = unitFor(TIME_UNITS, span / 2), ticks = [];
    for (let t = Math.ceil((this.from - origin) / step) * step; t <= this.to - origin; t += step) {
      ticks.push([origin + t, (origin ? '+' : '') + decimals(t / size)]);
    }
    this.xAxis(ticks, origin ? `Time after ${formatInstant(origin)} (${unit})` : `Time (${unit})`);
  }

  /**
   * @param {number} peak @param {string} title @param {number} [leastStep]
   * @returns {(value: number) => number} the height of a value on the canvas
   */
  yAxis(peak, title, leastStep = 0) {
    const step = Math.max(leastStep, roundStep(peak / 5));
    this.yTitle(title);
    return this.yGrid(step, Math.ceil(peak / step - 1e-3), value => value.toLocaleString('en-US', {notation: 'compact', maximumSignificantDigits: 3}));
  }

  /**
   * Draws so many steps above zero, each with its rule and label.
   * @param {number} step @param {number} steps @param {(value: number) => string} textOf
   * @returns {(value: number) => number} the height of a value on the canvas
   */
  yGrid(step, steps, textOf) {
    const y = value => this.bottom - value / (steps * step) * (this.bottom - this.top);
    for (let i = 0; i <= steps; i++) {
      if (i > 0) this.use('rule').fillRect(this.left, Math.round(y(i * step)), this.width, 1);
      this.label(textOf(i * step), this.left - 6, y(i * step), 'right');
    }
    return y;
  }

  /** @param {string} title */
  yTitle(title) {
    this.pen.save();
    this.pen.rotate(-Math.PI / 2);
    this.label(title, -(this.top + this.bottom) / 2, 8);
    this.pen.restore();
  }
}
