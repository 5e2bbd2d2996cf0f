# The HTML report. Its stylesheet is built into the binary, and headless Chromium tests the page.
TEST_PACKAGES += chromium
SHIPPED_FILES += runner/report/style.css
$(OUT)/shipped_files.h: runner/report/style.css
