version: v2
inputs:
  - directory: proto
plugins:
  - local: .tools/bin/protoc-gen-go
    out: gen
    opt: paths=source_relative
  - local: .tools/bin/protoc-gen-go-grpc
    out: gen
    opt: paths=source_relative
  - local: .tools/bin/protoc-gen-grpc-gateway
    out: gen
    opt: [paths=source_relative, allow_delete_body=true, allow_patch_feature=false]
