// Draws the charts. No name reaches Plotly, which would read markup in it.

const SYMBOLS = {
  healthy: "circle", warning: "triangle-up", unhealthy: "x",
  missing: "square-open", empty: "circle-open", error: "hexagram",
};
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
let loading;

function loadPlotly() {
  return (loading ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src: "static/plotly.js", onload }));
  }));
}

function traces(data, x) {
  const band = { x, mode: "lines", line: { width: 0, shape: "hvh" }, hoverinfo: "skip" };
  const marks = (wanted, more) => {
    const at = x.map((_, n) => n).filter(wanted);
    return {
      mode: "markers",
      x: at.map((n) => x[n]),
      y: at.map((n) => data.value[n] ?? 0.06),
      text: at.map((n) => data.status[n] + (data.anomalous[n] ? ", anomaly" : "")),
      marker: {
        size: at.map((n) => (data.status[n] === "healthy" ? 4 : 10)),
        symbol: at.map((n) => (data.anomalous[n] ? "diamond" : SYMBOLS[data.status[n]])),
        color: at.map((n) => colour(data.status[n])),
        opacity: 1,
        line: { width: 0 },
      },
      ...more,
    };
  };
  return [
    { ...band, y: data.low },
    { ...band, y: data.high, fill: "tonexty", fillcolor: colour("band") },
    { x, y: data.value, mode: "lines", line: { color: colour("accent"), width: 1.5 }, hoverinfo: "skip" },
    marks((n) => data.value[n] !== null, { hovertemplate: "%{x}<br>%{y:,.6~f} %{text}<extra></extra>" }),
    // A result with no value sits at the foot of the chart.
    marks((n) => data.value[n] === null, { yaxis: "y2", hovertemplate: "%{x}<br>%{text}<extra></extra>" }),
  ];
}

function layout(data, isLarge) {
  const axis = { gridcolor: colour("line"), zeroline: false, automargin: true, fixedrange: !isLarge };
  const values = [...data.value, ...Object.values(data.thresholds)].filter((value) => value !== null);
  const lowest = Math.min(99, ...values);
  const margin = (100 - lowest) / 10;
  const percent = { ticksuffix: "%", range: [lowest - margin, 100 + margin] };
  const [first, last] = [data.time[0], data.time.at(-1)];
  const around = { range: [first - 36e5, last + 36e5].map((time) => new Date(time).toISOString()) };
  return {
    margin: { l: 10, r: 12, t: 8, b: 10 },
    paper_bgcolor: "rgba(0,0,0,0)",
    plot_bgcolor: "rgba(0,0,0,0)",
    font: { color: colour("muted"), family: "inherit", size: 11 },
    showlegend: false,
    hovermode: "closest",
    xaxis: { ...axis, type: "date", showgrid: false, ...(first === last && around) },
    yaxis: { ...axis, fixedrange: true, separatethousands: true, nticks: isLarge ? 10 : 5, ...(data.metric === "score" && percent) },
    yaxis2: { overlaying: "y", visible: false, range: [0, 1], fixedrange: true },
    shapes: Object.entries(data.thresholds).map(([kind, y]) => ({
      type: "line", xref: "paper", x0: 0, x1: 1, y0: y, y1: y,
      line: { color: colour(kind === "fail" ? "unhealthy" : "warning"), width: 1, dash: "dash" },
      ...(isLarge && { label: { text: `${kind} below ${y}%`, textposition: "start" } }),
    })),
  };
}

export async function drawCharts(root, openPanel) {
  for (const plot of root.querySelectorAll("[data-chart]")) {
    await loadPlotly();
    const data = JSON.parse(plot.dataset.chart);
    const x = data.time.map((time) => new Date(time).toISOString());
    const isLarge = plot.matches(".large");
    const zoom = plot.closest(".card")?.querySelector(".zoom");
    await Plotly.newPlot(plot, traces(data, x), layout(data, isLarge), { displayModeBar: false, responsive: true });
    if (zoom) plot.onclick = () => zoom.click();
    else {
      plot.on("plotly_click", ({ points: [point] }) => {
        const at = point.data.x[point.pointIndex];
        openPanel(new URLSearchParams({ job: data.job, measure: data.measure, at }).toString());
      });
    }
  }
}
