# Tests of what the command hands to other tools, with the real tools. The crate's own are part of test-rust.

EXPORT_TOOLS := $(BUILD)/export
EXPORT_TESTS := crates/export/tests/programs
PROMETHEUS := $(EXPORT_TOOLS)/usr/bin/prometheus

.PHONY: test-export-programs test-alerts

test-programs: test-alerts

test-alerts: | $(PROMETHEUS)
	$(EXPORT_TOOLS)/usr/bin/promtool check rules --lint-fatal crates/export/deploy/prometheus-alerts.yml
	$(EXPORT_TOOLS)/usr/bin/promtool test rules $(EXPORT_TESTS)/alerts.yml

$(PROMETHEUS):
	$(EXPORT_TESTS)/unpack-prometheus $(EXPORT_TOOLS)
