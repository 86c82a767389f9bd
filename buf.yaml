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
      ignore_only:
        # Google's clients know these values by their bare names.
        ENUM_VALUE_PREFIX: [proto/garret/container]
    breaking:
      use: [FILE]
  # google/api, which `make generate` prints from its Go descriptors.
  - path: .tools/proto
