package: httpapi
output: ../internal/web/httpapi/routes.gen.go
generate:
  echo-server: true
additional-imports:
  - { alias: ., package: orderd/api }
compatibility:
  always-prefix-enum-values: true
output-options:
  prefer-skip-optional-pointer: true
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SKU, QR]
  # A callback is verified as raw bytes, so its route is written by hand.
  exclude-operation-ids: [receiveCallback]
