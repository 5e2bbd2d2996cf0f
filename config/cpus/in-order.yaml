# A core with every feature and no speculation. It keeps every execution clause, seq included.
name: in-order
l1d: {size_kib: 64, ways: 4, line: 64, replacement: plru}
speculation: []
prefetcher: none
noise: 0.05
