# Report settings. Anything left out keeps its default.
title: Orders
samples: {head: 5, tail: 5}
missing_diagrams: {bar: true, heatmap: true}
correlations:
  pearson: {calculate: true}
html:
  navbar_show: true
