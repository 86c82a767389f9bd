version: v2
# Empties gen/garret, so that no file outlives its proto.
clean: true
inputs:
  - directory: proto
plugins:
  - local: .tools/bin/protoc-gen-go
    out: gen/garret
    opt: module=github.com/garret-io/garret/gen/garret
  - local: .tools/bin/protoc-gen-go-grpc
    out: gen/garret
    opt: module=github.com/garret-io/garret/gen/garret
  - local: .tools/bin/protoc-gen-grpc-gateway
    out: gen/garret
    opt:
      - module=github.com/garret-io/garret/gen/garret
      - allow_delete_body=true
      - allow_patch_feature=false
