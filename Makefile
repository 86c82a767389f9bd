TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: build run generate

build:
	go build -o bin/garret ./cmd/garret

run: build
	bin/garret serve --data-dir .garret

generate: $(TOOLS)/bin/buf $(TOOLS)/proto
	buf format --write proto
	buf generate

# The Go plugin comes from the main module, so that it matches the runtime.
$(TOOLS)/bin/buf: tools/go.mod
	go -C tools build -o $(TOOLS)/bin/ github.com/bufbuild/buf/cmd/buf \
		google.golang.org/grpc/cmd/protoc-gen-go-grpc \
		github.com/grpc-ecosystem/grpc-gateway/v2/protoc-gen-grpc-gateway
	go build -o $(TOOLS)/bin/ google.golang.org/protobuf/cmd/protoc-gen-go
	touch $@

$(TOOLS)/proto: tools/go.mod tools/protodeps/main.go
	go -C tools run ./protodeps $@
	touch $@
