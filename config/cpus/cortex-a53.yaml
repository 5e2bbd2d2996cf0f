# Shaped like a Cortex-A53: Armv8.0 with the crypto extension, in order, random replacement.
name: cortex-a53
midr: 0x410fd034
features: [fp, crc32, aes, pmull, sha1, sha2]
l1d: {size_kib: 32, ways: 4, line: 64, replacement: random}
speculation: []
prefetcher: stride
early_divide: true
noise: 0.05
