# Metrics, OTLP, the page and the recipes of docs/deploying.md, with the real tools. The tests that need
# none are part of test-rust.

EXPORT_TESTS := crates/export/tests/programs
EXPORT_TOOLS := $(BUILD)/export
PROMTOOL := $(EXPORT_TOOLS)/prometheus/usr/bin/promtool
EXPORT_PROGRAMS := $(PROMTOOL) $(addprefix $(EXPORT_TOOLS)/,venv/installed node_modules/.bin/pm2 conda/bin/actionlint)

.PHONY: test-alerts test-export

test-programs: test-alerts test-export

test-alerts: | $(PROMTOOL)
	$(PROMTOOL) check rules --lint-fatal crates/export/deploy/prometheus-alerts.yml
	$(PROMTOOL) test rules $(EXPORT_TESTS)/alerts.yml

test-export: cli $(EXPORT_TOOLS)/many_loops $(EXPORT_PROGRAMS) | $(BUILD)/node/24/bin/node
	@tools/apt-install openssl
	@command -v systemd-analyze >/dev/null || tools/apt-install systemd
	env --default-signal GYRE_BUILD="$(abspath $(BUILD))" $(EXPORT_TOOLS)/venv/bin/python -B -m pytest --quiet \
	  -p no:cacheprovider --timeout 300 $(EXPORT_TESTS) $(PYTEST_FLAGS)

$(EXPORT_TOOLS)/many_loops: $(EXPORT_TESTS)/many_loops.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE $(WARNINGS) -Iinclude $< -o $@ $(LINK_GYRE)

# Installing the package would start a system daemon, so it is only unpacked. Since Debian 13,
# promtool is a package of its own.
$(PROMTOOL):
	mkdir -p $(EXPORT_TOOLS)/prometheus
	apt-cache show prometheus >/dev/null 2>&1 || $$([ "$$(id -u)" = 0 ] || echo sudo) apt-get update -qq
	cd $(EXPORT_TOOLS)/prometheus && apt-get download prometheus $$(apt-cache pkgnames promtool) && \
	  for package in *.deb; do dpkg -x $$package . && rm $$package || exit 1; done

$(EXPORT_TOOLS)/venv/installed: $(EXPORT_TESTS)/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

$(EXPORT_TOOLS)/node_modules/.bin/pm2:
	npm install --silent --no-audit --no-fund --prefix $(EXPORT_TOOLS) pm2@7

$(EXPORT_TOOLS)/conda/bin/actionlint:
	micromamba create -q -y -p $(abspath $(EXPORT_TOOLS))/conda -c conda-forge actionlint
