# A GitHub Actions workflow that replays saved findings on your own AArch64 machine. Copy it to
# .github/workflows/. The runner needs assay and its module installed, and sudo with no password.
# Findings from the simulator need neither the module nor sudo, and replay on any runner.
name: Speculative leaks
on: [push, pull_request]
permissions:
  contents: read
jobs:
  replay:
    runs-on: [self-hosted, linux, ARM64]
    steps:
      - uses: actions/checkout@v4
      - name: Load the module
        run: sudo modprobe assay
      # If a known leak no longer shows, the next step's clean result would mean nothing.
      - name: Known leaks still show
        run: sudo assay replay regressions/open --expect violation --junit open.xml
      - name: Closed leaks stay closed
        run: sudo assay replay regressions/closed --expect clean --junit closed.xml
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: assay-junit
          path: |
            open.xml
            closed.xml
