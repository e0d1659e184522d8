# The lint of all JavaScript and shell in the repository.

ESLINT := $(BUILD)/eslint
SOURCE_FILES := git ls-files --cached --others --exclude-standard

.PHONY: lint-js lint-shell

$(ESLINT)/installed: tools/lint/package.json
	install -D -m 644 $< $(@D)/package.json
	npm install --silent --no-audit --no-fund --ignore-scripts --prefix $(@D)
	@touch $@

lint-js: $(ESLINT)/installed
	NODE_PATH=$(abspath $(ESLINT))/node_modules $(ESLINT)/node_modules/.bin/eslint --max-warnings 0 \
	  --config tools/lint/eslint.config.cjs $$($(SOURCE_FILES) '*.js' '*.mjs' '*.cjs')

# A script is known by its name or by its first line.
lint-shell:
	@tools/apt-install shellcheck
	$(SOURCE_FILES) | xargs awk 'FILENAME ~ /\.sh$$/ || /^#!.*[\/ ](ba)?sh$$/ { print FILENAME } { nextfile }' | \
	  xargs shellcheck --external-sources
