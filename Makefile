CARGO ?= cargo
HOST := $(shell rustc --print host-tuple)
RELEASE := $(or $(CARGO_TARGET_DIR),target)/$(HOST)/release

.PHONY: build install-plugins demo test test-fast hosts bench lint

build:
	$(CARGO) build --locked --release -p maestro

install-plugins: build
	"$(RELEASE)/maestro" install --dir plugins

demo: install-plugins
	@scripts/demo

hosts:
	scripts/install-hosts

test: hosts
	$(CARGO) test --locked --workspace

test-fast:
	$(CARGO) test --locked --workspace -- --skip hosts::

bench:
	$(CARGO) bench --locked -p maestro --bench hooks -- $(ONLY)

lint:
	$(CARGO) fmt --check
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	shellcheck .ci/run scripts/* tests/guard/make-fixture
