package: api
output: client.gen.go
generate:
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  prefer-skip-optional-pointer: true
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [SKU, QR]
