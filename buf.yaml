version: v2
modules:
  - path: proto
    lint:
      use: [STANDARD, COMMENTS]
      except:
        # Kinds share their requests, and a call returns the resource itself.
        - RPC_REQUEST_RESPONSE_UNIQUE
        - RPC_REQUEST_STANDARD_NAME
        - RPC_RESPONSE_STANDARD_NAME
    breaking:
      use: [FILE]
  # google/api, which `make generate` prints from its Go descriptors.
  - path: .tools/proto
