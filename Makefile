CARGO ?= cargo
HOST := $(shell rustc --print host-tuple)
RELEASE := $(or $(CARGO_TARGET_DIR),target)/$(HOST)/release

.PHONY: build install install-plugins dist demo picture hosts test test-fast test-tools test-install check-macos test-gits soak fuzz bench lint oldest-rust

build:
	$(CARGO) build --locked --release -p maestro

install: build
	"$(RELEASE)/maestro" install

install-plugins: build
	"$(RELEASE)/maestro" install --dir plugins

dist: build
	scripts/dist "$(RELEASE)" "$(HOST)"

demo: install-plugins
	@scripts/demo

picture: install-plugins
	scripts/picture >docs/watch.svg

hosts:
	scripts/install-hosts

test: hosts
	$(CARGO) test --locked --workspace

test-fast:
	$(CARGO) test --locked --workspace -- --skip hosts::

test-tools: hosts
	scripts/install-tools
	$(CARGO) test --locked --workspace --test product -- --ignored --skip each_way_in

test-install: hosts
	$(CARGO) test --locked --workspace --test product -- --ignored each_way_in

test-gits:
	scripts/test-gits

soak:
	SOAK=1 $(CARGO) test --locked --workspace --test product -- --include-ignored faults:: guard::oracle work::model work::commit::model work::commit::oracle workflow::model

fuzz:
	scripts/fuzz

bench:
	$(CARGO) bench --locked -p maestro --bench hooks -- $(ONLY)

lint:
	$(CARGO) fmt --check
	rustfmt --check --edition 2024 fuzz/parsers.rs
	$(CARGO) clippy --locked --workspace --all-targets -- -D warnings
	shellcheck -x .ci/run $(filter-out %.c,$(wildcard scripts/*)) crates/hosts/plugin/check tests/guard/make-fixture tests/formats/make-fixture
	scripts/lint-js
	actionlint .github/workflows/*.yml

check-macos:
	scripts/check-macos

oldest-rust:
	scripts/check-oldest-rust
