# The generated Go client puts an error answer into ApplicationProblemJSONDefault unless the spec lists its status.
# Programs read that field, so listing one more status must not move the answer elsewhere. This overlay hides
# the listed errors from the generator, except those that have had a field of their own since the first release.
# A new operation needs no change here.
overlay: 1.0.0
info: { title: Errors as the Go client sees them, version: "1" }
actions:
  - target: $.paths.*.*.responses['401','403','405','413','428','429']
    remove: true
  - target: $.paths.*[?!match(@.operationId, 'submitOrderForm|createOrder|runSettlement')].responses['400']
    remove: true
  - target: $.paths.*[?!match(@.operationId, 'get(Order|Refund|Settlement|Product|Sale)|resendEvent')].responses['404']
    remove: true
  - target: $.paths.*[?!match(@.operationId, 'submitOrderForm|(create|cancel|ship|complete)Order|startAttempt|createRefund|resolveCase|moveStock|putSale|buyInSale')].responses['409']
    remove: true
  - target: $.paths.*[?!match(@.operationId, 'createOrder|addNote|createRefund')].responses['422']
    remove: true
  - target: $.paths.*[?!match(@.operationId, 'startAttempt|syncOrder')].responses['502']
    remove: true
  - target: $.paths.*[?!match(@.operationId, 'buyInSale|getReadiness')].responses['503']
    remove: true
  # CancelOrder was released without a body, and must keep its signature. WithRestock sends one.
  - target: $.paths['/api/orders/{order_no}/cancel'].post.requestBody
    remove: true
