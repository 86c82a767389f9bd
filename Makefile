SHELL := bash
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

# For example: make test TESTFLAGS='-run Watch', make bench BENCHFLAGS=-help
TESTFLAGS :=
BENCHFLAGS :=

.PHONY: build run demo test bench generate lint lint-proto lint-go lint-python lint-shell

build:
	go build -o bin/garret ./cmd/garret

run: build
	bin/garret serve --data-dir .garret

demo: build
	tools/install kubectl kube-apiserver kube-controller-manager
	go build -o bin/demo ./test/demo
	bin/demo

# Go's test cache cannot see the programs that tests build and run, and lint vets.
# Tests also wait, so one more package runs than there are cores.
test:
	tools/install kubectl kube-apiserver kube-controller-manager helm grpcurl python vault moto
	go test -race -count=1 -vet=off -timeout=20m -p $$(($$(getconf _NPROCESSORS_ONLN) + 1)) $(TESTFLAGS) ./...

bench: build
	tools/install kubectl kube-apiserver kube-controller-manager helm
	go run ./test/bench $(BENCHFLAGS)

generate: $(TOOLS)/bin/buf $(TOOLS)/bin/protoc-gen-go $(TOOLS)/proto
	buf format --write proto
	buf generate
	buf build proto --as-file-descriptor-set --output gen/descriptors.binpb
	go run ./server/internal/apigen

lint: lint-proto lint-go lint-python lint-shell

lint-proto: $(TOOLS)/bin/buf $(TOOLS)/proto
	buf lint proto
	buf format --diff --exit-code proto
	tools/breaking

lint-go: $(TOOLS)/bin/golangci-lint
	go vet ./...
	go -C tools vet ./...
	go -C test/gke vet ./...
	golangci-lint run ./...
	cd tools && golangci-lint run ./...
	cd test/gke && golangci-lint run ./...

lint-python:
	tools/install python ruff mypy
	ruff check --no-cache --config tools/ruff.toml .
	ruff format --no-cache --config tools/ruff.toml --diff .
	rm -rf $(TOOLS)/stubs
	examples/watch-python/make-stubs $(TOOLS)/stubs
	MYPYPATH=$(TOOLS)/stubs mypy --strict --config-file tools/mypy.ini $$(git ls-files '*.py')

lint-shell:
	tools/install shellcheck
	shellcheck $$(git grep -lE '^#!/usr/bin/env (ba)?sh$$' -- ':!*.md' ':!*.go' ':!*.yaml')

$(TOOLS)/bin/buf: tools/go.mod
	go -C tools build -o $(TOOLS)/bin/ github.com/bufbuild/buf/cmd/buf \
		google.golang.org/grpc/cmd/protoc-gen-go-grpc \
		github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-grpc-gateway
	touch $@

# This plugin comes from the main module, so that it matches the runtime.
$(TOOLS)/bin/protoc-gen-go: go.mod
	go build -o $@ google.golang.org/protobuf/cmd/protoc-gen-go
	touch $@

$(TOOLS)/bin/golangci-lint: tools/go.mod
	go -C tools build -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	touch $@

$(TOOLS)/proto: tools/go.mod tools/protodeps/main.go
	go -C tools run ./protodeps $@
	touch $@
