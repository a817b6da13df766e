// Draws each element that has a data-plot attribute, from the JSON that plots.py puts there.
(() => {
  "use strict";

  const theme = (name) =>
    getComputedStyle(document.documentElement).getPropertyValue(`--ll-${name}`).trim();

  // Plotly reads tags and entities in every label.
  const literal = (text) =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

  const shorten = (text, length) => {
    const letters = [...text];
    return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
  };

  const axis = (options) => ({ gridcolor: theme("line"), zeroline: false, ...options });

  function bars({ bars }, width) {
    const rows = bars.map((_, row) => row);
    const longest = Math.max(...bars.map((bar) => bar.ratio));
    const series = (chosen, marker) => ({
      type: "bar",
      orientation: "h",
      y: chosen.map((bar) => bars.indexOf(bar)),
      x: chosen.map((bar) => bar.ratio),
      width: 0.62,
      text: chosen.map((bar) => literal(bar.text)),
      textposition: "outside",
      textfont: { color: theme("ink") },
      constraintext: "none",
      cliponaxis: false,
      hovertext: chosen.map((bar) => literal(`${bar.name}: ${bar.text}`)),
      hoverinfo: "text",
      marker,
    });
    const hatching = { shape: "/", bgcolor: theme("line"), fgcolor: theme("muted"), solidity: 0.1 };
    const traces = [
      series(bars.filter((bar) => bar.baseline), { color: theme("line"), pattern: hatching }),
      series(bars.filter((bar) => !bar.baseline), { color: theme("accent") }),
    ];
    const layout = {
      barmode: "overlay",
      height: 44 + 32 * bars.length,
      margin: { l: 8, r: 72, t: 4, b: 32 },
      xaxis: axis({ range: [0, longest], ticksuffix: "×", fixedrange: true, nticks: 6 }),
      yaxis: axis({
        tickvals: rows,
        ticktext: bars.map((bar) => literal(shorten(bar.name, width < 420 ? 14 : 26))),
        tickfont: { color: theme("ink") },
        ticklabelstandoff: 8,
        range: [bars.length - 0.5, -0.5],
        showgrid: false,
        automargin: true,
        fixedrange: true,
      }),
    };
    return { traces, layout, buttons: [] };
  }

  // Where a t is drawn. An infinite one sits on a rail of its own, beyond every finite one.
  function tScale({ compressed, customary, infinite, reach }) {
    const warp = compressed ? (t) => Math.asinh(t / customary) : (t) => t;
    const rail = warp(reach) * 1.25;
    const isInfinite = (t) => Math.abs(t) >= infinite;
    const position = (t) => (isInfinite(t) ? Math.sign(t) * rail : warp(t));
    return { rail, isInfinite, position };
  }

  function tAxis(plot, scale, hasInfinite) {
    const edge = scale.rail * (hasInfinite ? 1.1 : 0.92);
    const common = {
      title: { text: "Welch's t", standoff: 4 },
      range: [-edge, edge],
      ticklabelstandoff: 4,
      automargin: true,
      fixedrange: true,
    };
    if (!plot.compressed && !hasInfinite) return axis(common);

    const decade = 10 ** Math.floor(Math.log10(plot.reach / 2));
    const step = [5, 2, 1].map((n) => n * decade).find((n) => n <= plot.reach / 2);
    const ticks = plot.compressed ? [1e1, 1e2, 1e3, 1e4, 1e5] : [1, 2, 3, 4].map((n) => n * step);
    const above = ticks.filter((t) => scale.position(t) <= scale.rail * 0.9);
    if (hasInfinite) above.push(plot.infinite);
    const all = [0, ...above, ...above.map((t) => -t)];
    return axis({
      ...common,
      tickvals: all.map(scale.position),
      ticktext: all.map((t) => tText(t, scale)),
    });
  }

  function tText(t, scale) {
    const size = scale.isInfinite(t) ? "∞" : Math.abs(t).toLocaleString("en");
    return t < 0 ? `−${size}` : size;
  }

  function trace(plot, width) {
    const scale = tScale(plot);
    const points = Math.max(plot.design.length, plot.strongest.length);
    const last = (points - 1) * plot.step;
    const pad = Math.max(plot.step / 2, last / 100);
    const span = [-pad, last + pad];
    const sparse = points <= width / 24;
    const dense = points > width / 2;
    const weight = sparse ? 2.25 : dense ? 1 : 1.75;

    const series = (name, values, color, symbol, size, thickness) => ({
      name,
      type: "scatter",
      mode: sparse || values.some(scale.isInfinite) ? "lines+markers" : "lines",
      x: values.map((_, point) => point * plot.step),
      y: values.map(scale.position),
      text: values.map((t) => tText(t, scale)),
      hovertemplate: "%{text}",
      line: { color, width: thickness },
      marker: {
        symbol: values.map((t) =>
          scale.isInfinite(t) ? `triangle-${t > 0 ? "up" : "down"}` : symbol,
        ),
        size: values.map((t) => (scale.isInfinite(t) ? size + 4 : sparse ? size : 0)),
        opacity: 1,
        line: { color, width: 0 },
      },
    });

    const limit = (name, t, color, dash) => ({
      name,
      type: "scatter",
      mode: "lines",
      x: [...span, null, ...span],
      y: [t, t, null, -t, -t].map((value) => value && scale.position(value)),
      line: { color, dash, width: 1.25 },
      hoverinfo: "skip",
    });

    // A dense trace is a block of colour, in which the limits would be lost.
    const veil = (t) => ({
      type: "scatter",
      mode: "none",
      x: [...span, span[1], span[0]],
      y: [t, t, -t, -t].map(scale.position),
      fill: "toself",
      fillcolor: theme("card"),
      opacity: 0.65,
      hoverinfo: "skip",
      showlegend: false,
    });

    // The series differ in weight and marker as well as in colour.
    const finest = plot.granularity === "signal" ? "module or signal" : "module";
    const strongest = plot.granularity === "design" ? "Strongest" : `Strongest ${finest}`;
    const traces = [
      series(strongest, plot.strongest, theme("second"), "diamond", 10, 1),
      series("Whole design", plot.design, theme("accent"), "circle", 6, weight),
      ...(dense && plot.threshold !== null ? [veil(plot.threshold)] : []),
      limit(`±${plot.customary}`, plot.customary, theme("muted"), "dot"),
    ];
    if (plot.threshold !== null) {
      const name = `Threshold ±${plot.threshold.toFixed(2)}`;
      traces.push(limit(name, plot.threshold, theme("bad"), "dash"));
    }

    const hasInfinite = [...plot.design, ...plot.strongest].some(scale.isInfinite);
    const layout = {
      height: width < 600 ? 370 : 320,
      margin: { l: 36, r: 8, t: 30, b: 42 },
      hovermode: "x unified",
      showlegend: true,
      legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
      xaxis: axis({
        title: { text: "Cycle", standoff: 8 },
        range: span,
        tickformat: ",d",
        showgrid: false,
        ...(last < 8 && { dtick: 1 }),
      }),
      yaxis: tAxis(plot, scale, hasInfinite),
    };
    return { traces, layout, buttons: width < 600 ? [] : ["zoomIn2d", "zoomOut2d", "resetScale2d"] };
  }

  async function draw(element) {
    const plot = JSON.parse(element.dataset.plot);
    const { traces, layout, buttons } = { bars, trace }[plot.kind](plot, element.clientWidth);
    const common = {
      font: { family: theme("sans"), size: 12, color: theme("muted") },
      paper_bgcolor: theme("card"),
      plot_bgcolor: theme("card"),
      showlegend: false,
      // A finger on a plot scrolls the page.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
    };
    const config = {
      responsive: true,
      displaylogo: false,
      displayModeBar: buttons.length > 0 && "hover",
      modeBarButtons: [buttons],
      showTips: false,
      typesetMath: false,
    };
    element.style.height = `${layout.height}px`;
    await Plotly.newPlot(element, traces, { ...common, ...layout }, config);
  }

  async function drawPlots(root = document) {
    for (const element of root.querySelectorAll("[data-plot]")) {
      if (element.dataset.state) continue;
      element.dataset.state = "drawing";
      try {
        await draw(element);
        element.dataset.state = "drawn";
      } catch (error) {
        element.dataset.state = "failed";
        element.textContent = "This plot could not be drawn.";
        console.error(error);
      }
      // The page stays responsive between plots.
      await new Promise((resume) => setTimeout(resume));
    }
  }

  window.leakline = { ...window.leakline, drawPlots };
  if (document.readyState === "loading") {
    document.addEventListener("DOMContentLoaded", () => drawPlots());
  } else {
    drawPlots();
  }
})();
