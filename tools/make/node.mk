# The official Node binaries, which have libuv built in: $(BUILD)/node/VERSION/bin/node.

NODE_VERSIONS := 20 22 24 26
OFFICIAL_NODES := $(NODE_VERSIONS:%=$(BUILD)/node/%/bin/node)
NODE_PACKAGE = node-linux-$(if $(filter aarch64,$(ARCHITECTURE)),arm64,x64)

.PHONY: official-nodes

official-nodes: $(OFFICIAL_NODES)

$(BUILD)/node/%/bin/node:
	mkdir -p $(BUILD)/node/$*
	cd $(BUILD)/node/$* && npm pack --silent $(NODE_PACKAGE)@$* && \
	  tar --extract --touch --strip-components=1 --file *.tgz && rm *.tgz
