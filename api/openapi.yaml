openapi: 3.0.3
info:
  title: orderd
  version: "1"
  description: |
    Orders and payments with exactly one effect per intent.

    - Amounts are integers in ISO 4217 minor units, up to 10^15. Times are RFC 3339.
    - A body is at most 1 MiB, but for a statement file. An unknown field is refused.
    - Under `/api`, but for callbacks, a query parameter that the operation does not have is refused, unless its name
      starts with `_`. An empty parameter counts as left out.
    - Every write honours an `Idempotency-Key` header, also where it is not listed as a parameter.
    - Errors are RFC 9457 problem documents with a stable `code`. After a network error, a 5xx or
      `in_progress`, send the same request again, with the same key.
    - An answer to a repeat has `Idempotent-Replayed: true`. It, and every refusal by a layer, has
      `Idempotency-Layer`.
    - `x-callers` on each operation lists who may call it: keys by role, and customer tokens.
servers:
  - url: /
security:
  - bearer: []
tags:
  - name: Orders
  - name: Payments
  - name: Refunds
  - name: Cases
  - name: Settlement
  - name: Events
  - name: Stock
  - name: Service
paths:
  /api/order/token:
    get:
      tags: [Orders]
      operationId: getFormToken
      summary: Get a one-shot token for an order form
      description: The token is bound to its caller and lasts five minutes by default. Needs Redis.
      x-callers: [write, admin, customer]
      responses:
        "200":
          description: A new token.
          content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/order/create:
    post:
      tags: [Orders]
      operationId: submitOrderForm
      summary: Create an order from a form
      description: |
        The same token and body get the same answer. The same token with another body gets `token_used`.
        A refusal gives the token back. Sent with an `Idempotency-Key` too, the form makes one order if either repeats.
      x-callers: [write, admin, customer]
      parameters:
        - name: Idempotent-Token
          in: header
          description: From `GET /api/order/token`. Without it the answer is `token_invalid`.
          schema: { type: string }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: { $ref: "#/components/requestBodies/NewOrderBody" }
      responses:
        "201": { $ref: "#/components/responses/OrderAnswer" }
        "200": { $ref: "#/components/responses/ExistingOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders:
    post:
      tags: [Orders]
      operationId: createOrder
      summary: Create an order
      description: |
        Needs an `Idempotency-Key` unless the body has an `order_no`. A known `order_no` with other
        content gets `order_no_taken`. A customer token may send only `currency`, `shipping`,
        `metadata`, and items of `sku` and `quantity`.
      x-callers: [write, admin, customer]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: { $ref: "#/components/requestBodies/NewOrderBody" }
      responses:
        "201": { $ref: "#/components/responses/OrderAnswer" }
        "200": { $ref: "#/components/responses/ExistingOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Orders]
      operationId: listOrders
      summary: List orders, newest first
      x-callers: [read, write, admin, customer]
      parameters:
        - { name: customer_id, in: query, description: "Left out or empty, a key gets every customer's orders.", schema: { type: string } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/OrderStatus" } }
        - { name: created_from, in: query, description: An RFC 3339 time or a UTC date; inclusive., schema: { type: string }, example: "2026-12-24T00:00:00Z" }
        - { name: created_to, in: query, description: An RFC 3339 time or a UTC date; exclusive., schema: { type: string } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of orders.
          content: { application/json: { schema: { $ref: "#/components/schemas/OrderList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}:
    parameters:
      - $ref: "#/components/parameters/OrderNo"
    get:
      tags: [Orders]
      operationId: getOrder
      summary: Read an order
      x-callers: [read, write, admin, customer]
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    patch:
      tags: [Orders]
      operationId: editOrder
      summary: Edit an order's shipping or metadata
      description: Each field that is sent replaces the old one whole. `shipping` is fixed once the order has shipped or ended.
      x-callers: [write, admin]
      parameters:
        - name: If-Match
          in: header
          description: The version that was edited, as `"3"`, `W/"3"` or `3`. Without it the answer is `version_required`.
          schema: { type: string }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OrderEdit" } } }
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "412": { $ref: "#/components/responses/VersionConflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/cancel:
    post:
      tags: [Orders]
      operationId: cancelOrder
      summary: Cancel an unpaid order
      description: Returns its stock and closes its attempts. An order already cancelled is answered with 200.
      x-callers: [write, admin, customer]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/ship:
    post:
      tags: [Orders]
      operationId: shipOrder
      summary: Ship a paid order
      description: |
        An order already shipped is answered with 200, unless the request names other tracking.
        Refused while pending and succeeded refunds and open and lost disputes together cover the payment.
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Shipment" } } }
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/complete:
    post:
      tags: [Orders]
      operationId: completeOrder
      summary: Complete a shipped order
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/notes:
    parameters:
      - $ref: "#/components/parameters/OrderNo"
    post:
      tags: [Orders]
      operationId: addNote
      summary: Add a note for staff
      description: Needs an `Idempotency-Key`. A note does not change the order's version.
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewNote" } } }
      responses:
        "201":
          description: The note.
          content: { application/json: { schema: { $ref: "#/components/schemas/Note" } } }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Orders]
      operationId: listNotes
      summary: List an order's notes, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of notes.
          content: { application/json: { schema: { $ref: "#/components/schemas/NoteList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/customer-tokens:
    post:
      tags: [Orders]
      operationId: createCustomerToken
      summary: Mint a one-hour token for a customer's browser or app
      description: Honours an `Idempotency-Key` header. A repeat gets the first token, even once that has expired.
      x-callers: [write, admin]
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewCustomerToken" } } }
      responses:
        "201":
          description: A bearer token that acts as that customer.
          content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/attempts:
    post:
      tags: [Payments]
      operationId: startAttempt
      summary: Start paying an order on a gateway
      description: |
        Safe to repeat. After `gateway_error`, send it again; it continues the same attempt.
        Honours an `Idempotency-Key` header. A repeat gets the first answer, even once that attempt has ended.
      x-callers: [write, admin, customer]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewAttempt" } } }
      responses:
        "201":
          description: A new attempt, with one of `pay_url`, `qr_code` and `pay_params`.
          content: { application/json: { schema: { $ref: "#/components/schemas/Attempt" } } }
        "200":
          description: The live attempt of that gateway and method.
          content: { application/json: { schema: { $ref: "#/components/schemas/Attempt" } } }
        "409": { $ref: "#/components/responses/Conflict" }
        "502": { $ref: "#/components/responses/TryLater" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/attempts:
    get:
      tags: [Payments]
      operationId: listAttempts
      summary: List attempts, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNoFilter"
        - { name: attempt_no, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of attempts.
          content: { application/json: { schema: { $ref: "#/components/schemas/AttemptList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/sync:
    post:
      tags: [Payments]
      operationId: syncOrder
      summary: Ask the gateways about an order's attempts now
      description: Honours an `Idempotency-Key` header. A repeat gets the first answer and asks no gateway, so poll without a key.
      x-callers: [write, admin, customer]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "502": { $ref: "#/components/responses/TryLater" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/callbacks/{gateway}:
    post:
      tags: [Payments]
      operationId: receiveCallback
      summary: Receive a gateway's signed callback
      description: |
        Acknowledged only after the commit, in the gateway's own form. The body shown is the `custom`
        gateway's, signed as Standard Webhooks. Unknown types and fields are acknowledged and ignored.
      x-callers: [anyone]
      security: []
      parameters:
        - { name: gateway, in: path, required: true, schema: { type: string }, example: custom }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Callback" } } }
      responses:
        "200": { description: "Recorded, now or before." }
        "204": { description: "Recorded, now or before (WeChat Pay)." }
        default:
          description: Not recorded. Alipay and WeChat Pay get their own forms of failure.
          content:
            application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
            application/json: {}
            text/plain: {}
  /api/payments:
    get:
      tags: [Payments]
      operationId: listPayments
      summary: List the money that arrived, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNoFilter"
        - { name: pay_no, in: query, schema: { type: string } }
        - { name: disposition, in: query, schema: { $ref: "#/components/schemas/Disposition" } }
        - { name: gateway, in: query, schema: { type: string } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of payments.
          content: { application/json: { schema: { $ref: "#/components/schemas/PaymentList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/refunds:
    post:
      tags: [Refunds]
      operationId: createRefund
      summary: Refund an order's payment, in full or in part
      description: Needs an `Idempotency-Key`. The amount is reserved at once and sent to the gateway in the background.
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/NewRefund" } } }
      responses:
        "201":
          description: The refund.
          content: { application/json: { schema: { $ref: "#/components/schemas/Refund" } } }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/payments/{gateway}/{pay_no}/refunds:
    post:
      tags: [Refunds]
      operationId: refundPayment
      summary: Refund a payment that was not applied, in full or in part
      description: |
        Needs an `Idempotency-Key`. Works even if the payment's case was dismissed; an open one closes when nothing is left.
        A payment that paid its order gets `invalid_transition`: refund the order.
      x-callers: [admin]
      parameters:
        - { name: gateway, in: path, required: true, schema: { type: string }, example: custom }
        - { name: pay_no, in: path, required: true, schema: { type: string }, example: P-1 }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/NewPaymentRefund" } } }
      responses:
        "201":
          description: The refund.
          content: { application/json: { schema: { $ref: "#/components/schemas/Refund" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/refunds:
    get:
      tags: [Refunds]
      operationId: listRefunds
      summary: List refunds, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNoFilter"
        - { name: status, in: query, schema: { $ref: "#/components/schemas/RefundStatus" } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of refunds.
          content: { application/json: { schema: { $ref: "#/components/schemas/RefundList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/refunds/{refund_no}:
    get:
      tags: [Refunds]
      operationId: getRefund
      summary: Read a refund
      x-callers: [read, write, admin]
      parameters:
        - { name: refund_no, in: path, required: true, schema: { type: string } }
      responses:
        "200":
          description: The refund.
          content: { application/json: { schema: { $ref: "#/components/schemas/Refund" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/cases:
    get:
      tags: [Cases]
      operationId: listCases
      summary: List what needs a person, newest first
      x-callers: [read, write, admin]
      parameters:
        - { name: status, in: query, schema: { $ref: "#/components/schemas/CaseStatus" } }
        - $ref: "#/components/parameters/OrderNoFilter"
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of cases.
          content: { application/json: { schema: { $ref: "#/components/schemas/CaseList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/cases/{id}/resolve:
    post:
      tags: [Cases]
      operationId: resolveCase
      summary: Resolve a case, once
      description: |
        The same action again is answered with 200. Another action gets `invalid_transition`. So does `retry` if the
        payment has had another refund since the failure, and `abandon` if the gateway has the refund.
      x-callers: [admin]
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Resolution" } } }
      responses:
        "200":
          description: The resolved case.
          content: { application/json: { schema: { $ref: "#/components/schemas/Case" } } }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/settlements:
    get:
      tags: [Settlement]
      operationId: listSettlements
      summary: List each gateway's days, latest first, unsettled ones too
      x-callers: [read, write, admin]
      parameters:
        - { name: gateway, in: query, schema: { type: string } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/SettlementStatus" } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of days.
          content: { application/json: { schema: { $ref: "#/components/schemas/SettlementList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    post:
      tags: [Settlement]
      operationId: runSettlement
      summary: Settle one day now
      description: |
        Fetches the gateway's statement, or takes a file of up to 512 MiB in a form. A file never records
        a payment, and one that is refused changes nothing. The request may take up to 30 minutes.
        Each difference has one case, however often the day is run.
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/NewSettlement" } }
          multipart/form-data:
            schema:
              type: object
              required: [gateway, date]
              properties:
                gateway: { type: string }
                date: { type: string }
                file: { type: string, format: binary }
      responses:
        "200":
          description: The day, with its first 1000 differences.
          content: { application/json: { schema: { $ref: "#/components/schemas/SettlementReport" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/settlements/{gateway}/{date}:
    get:
      tags: [Settlement]
      operationId: getSettlement
      summary: Read one day and its differences
      x-callers: [read, write, admin]
      parameters:
        - { name: gateway, in: path, required: true, schema: { type: string }, example: sandbox }
        - { name: date, in: path, required: true, schema: { type: string }, example: "2026-12-24" }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The day, with a page of its differences.
          content: { application/json: { schema: { $ref: "#/components/schemas/SettlementReport" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/ledger:
    get:
      tags: [Settlement]
      operationId: getLedger
      summary: List payments, succeeded refunds and disputes with their fees, oldest first
      description: "With `format=csv` or `Accept: text/csv` the answer is the whole range as one file, in major units."
      x-callers: [read, write, admin]
      parameters:
        - { name: from, in: query, description: An RFC 3339 time or a UTC date; inclusive., schema: { type: string }, example: "2026-12-01" }
        - { name: to, in: query, description: An RFC 3339 time or a UTC date; exclusive., schema: { type: string } }
        - { name: gateway, in: query, schema: { type: string } }
        - { name: format, in: query, schema: { type: string, enum: [json, csv] } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of rows, or the file.
          content:
            application/json: { schema: { $ref: "#/components/schemas/LedgerRowList" } }
            text/csv: { schema: { type: string } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/events:
    get:
      tags: [Events]
      operationId: listEvents
      summary: Read the event feed, oldest first
      description: "`next_cursor` is never null. Poll with it and no event is missed, however late it commits."
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNoFilter"
        - { name: type, in: query, schema: { $ref: "#/components/schemas/EventType" } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The next events.
          content: { application/json: { schema: { $ref: "#/components/schemas/EventList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/events/{id}/resend:
    post:
      tags: [Events]
      operationId: resendEvent
      summary: Send an event to every webhook URL again
      x-callers: [write, admin]
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The event, queued for delivery under the same `webhook-id`.
          content: { application/json: { schema: { $ref: "#/components/schemas/Event" } } }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/products:
    get:
      tags: [Stock]
      operationId: listProducts
      summary: List products, newest first
      x-callers: [read, write, admin, customer]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of products.
          content: { application/json: { schema: { $ref: "#/components/schemas/ProductList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/products/{sku}:
    parameters:
      - $ref: "#/components/parameters/Sku"
    put:
      tags: [Stock]
      operationId: putProduct
      summary: Create or change a product
      x-callers: [write, admin]
      parameters:
        - name: If-Match
          in: header
          description: If given, the change is made only to that version.
          schema: { type: string }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ProductTerms" } } }
      responses:
        "200": { $ref: "#/components/responses/ProductAnswer" }
        "412": { $ref: "#/components/responses/VersionConflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Stock]
      operationId: getProduct
      summary: Read a product
      x-callers: [read, write, admin, customer]
      responses:
        "200": { $ref: "#/components/responses/ProductAnswer" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/products/{sku}/movements:
    parameters:
      - $ref: "#/components/parameters/Sku"
    post:
      tags: [Stock]
      operationId: moveStock
      summary: Add or remove stock
      description: Needs an `Idempotency-Key`. Removing more than there is gets `out_of_stock`.
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewMovement" } } }
      responses:
        "201":
          description: The movement.
          content: { application/json: { schema: { $ref: "#/components/schemas/Movement" } } }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Stock]
      operationId: listMovements
      summary: List a product's movements, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of movements.
          content: { application/json: { schema: { $ref: "#/components/schemas/MovementList" } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/sales/{sale_id}:
    parameters:
      - $ref: "#/components/parameters/SaleID"
    put:
      tags: [Stock]
      operationId: putSale
      summary: Create or change a flash sale
      description: |
        Takes the sale's quantity out of the product's stock; a repeat moves only the difference.
        What is unsold returns at the end.
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/SaleTerms" } } }
      responses:
        "200": { $ref: "#/components/responses/SaleAnswer" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Stock]
      operationId: getSale
      summary: Read a flash sale
      x-callers: [read, write, admin, customer]
      responses:
        "200": { $ref: "#/components/responses/SaleAnswer" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/sales/{sale_id}/orders:
    post:
      tags: [Stock]
      operationId: buyInSale
      summary: Buy one unit in a flash sale
      description: One live order per customer. Refused with `sold_out` or `sale_closed`. Needs Redis.
      x-callers: [write, admin, customer]
      parameters:
        - $ref: "#/components/parameters/SaleID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Purchase" } } }
      responses:
        "201": { $ref: "#/components/responses/OrderAnswer" }
        "200": { $ref: "#/components/responses/ExistingOrder" }
        "409": { $ref: "#/components/responses/Conflict" }
        "503": { $ref: "#/components/responses/TryLater" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /healthz:
    get:
      tags: [Service]
      operationId: getHealth
      summary: The process lives
      x-callers: [anyone]
      security: []
      responses:
        "200": { $ref: "#/components/responses/HealthAnswer" }
  /readyz:
    get:
      tags: [Service]
      operationId: getReadiness
      summary: The database answers and the instance is not shutting down
      x-callers: [anyone]
      security: []
      responses:
        "200": { $ref: "#/components/responses/HealthAnswer" }
        "503": { $ref: "#/components/responses/TryLater" }
  /metrics:
    get:
      tags: [Service]
      operationId: getMetrics
      summary: Prometheus metrics
      x-callers: [read, write, admin]
      responses:
        "200":
          description: The text exposition format.
          content: { text/plain: { schema: { type: string } } }
        default: { $ref: "#/components/responses/ProblemAnswer" }
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: An API key or a customer token.
  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        1 to 255 printable ASCII characters, bare or in quotes; `X-Idempotency-Key` is read too. The same key and
        request return the first answer, byte for byte. A key's scope is the operation and the caller.
      schema: { type: string }
      example: 0b1f6c1e-5d0b-4c57-9d55-0c8f0f4f7a11
    OrderNo: { name: order_no, in: path, required: true, schema: { type: string }, example: A-1001 }
    OrderNoFilter: { name: order_no, in: query, schema: { type: string } }
    Sku: { name: sku, in: path, required: true, description: 1 to 64 of `A-Za-z0-9_.-`., schema: { type: string }, example: cup }
    SaleID: { name: sale_id, in: path, required: true, description: 1 to 64 of `A-Za-z0-9_.-`., schema: { type: string }, example: midnight }
    Limit:
      name: limit
      in: query
      x-go-type-skip-optional-pointer: false
      schema: { type: integer, minimum: 1, maximum: 1000, default: 50, x-go-type-skip-optional-pointer: false }
    Cursor: { name: cursor, in: query, description: The `next_cursor` of the page before., schema: { type: string } }
  headers:
    ETag: { description: "The version, in quotes.", schema: { type: string }, example: '"3"' }
    Replayed: { description: Set on the answer to a repeat., schema: { type: string, enum: ["true"] } }
    Layer:
      description: The layer that stopped a repeat. A diagnostic, since which layer is first can depend on timing.
      schema: { type: string, enum: [token, cache, record, unique-index, pay-no, state, version, lock] }
    RetryAfter: { description: Seconds to wait., schema: { type: integer } }
  requestBodies:
    NewOrderBody:
      required: true
      content: { application/json: { schema: { $ref: "#/components/schemas/NewOrder" } } }
  responses:
    OrderAnswer:
      description: The order.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
        Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
      content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
    ExistingOrder:
      description: The order that this request made before, as it is now.
      headers:
        ETag: { $ref: "#/components/headers/ETag" }
        Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
      content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
    ProductAnswer:
      description: The product.
      content: { application/json: { schema: { $ref: "#/components/schemas/Product" } } }
    SaleAnswer:
      description: The sale.
      content: { application/json: { schema: { $ref: "#/components/schemas/Sale" } } }
    HealthAnswer:
      description: All is well.
      content: { application/json: { schema: { $ref: "#/components/schemas/Health" } } }
    ProblemAnswer:
      description: A refusal or a failure; `code` says which.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Unauthorized, status: 401, code: unauthorized, detail: "send an API key as Authorization: Bearer …" }
    BadRequest:
      description: "`invalid_request`, `idempotency_key_missing` or `token_invalid`. Nothing was stored."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Bad Request, status: 400, code: invalid_request, detail: "items[0].unit_amount must be an integer" }
    NotFound:
      description: "`not_found`. Another customer's order is not found either."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Not Found, status: 404, code: not_found, detail: 'there is no order "A-1001"' }
    Conflict:
      description: |
        `in_progress` (send it again), `token_used`, `order_no_taken`, `invalid_transition`,
        `refund_exceeds_payment`, `out_of_stock`, `sold_out` or `sale_closed`.
      headers:
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Conflict, status: 409, code: invalid_transition, detail: cannot ship an order that is INIT }
    VersionConflict:
      description: "`version_conflict`: read it again, and edit that version."
      headers:
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Precondition Failed, status: 412, code: version_conflict, detail: "order A-1001 is at version 4, not 3" }
    KeyReused:
      description: "`idempotency_key_reused`: the key belongs to another request."
      headers:
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Unprocessable Entity, status: 422, code: idempotency_key_reused, detail: this Idempotency-Key was used for another request }
    TryLater:
      description: "`gateway_error` or `unavailable`: send the same request again."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Service Unavailable, status: 503, code: unavailable, detail: the database did not answer }
  schemas:
    Problem:
      type: object
      additionalProperties: false
      required: [type, title, status, code, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        code:
          type: string
          enum: [invalid_request, idempotency_key_missing, token_invalid, signature_invalid, unauthorized, forbidden, not_found,
            method_not_allowed, in_progress, token_used, order_no_taken, invalid_transition, refund_exceeds_payment, out_of_stock,
            sold_out, sale_closed, version_conflict, version_required, too_large, idempotency_key_reused, rate_limited,
            gateway_error, unavailable, internal]
        detail: { type: string, description: Names the field or the cause. }
        request_id: { type: string, description: Also in `X-Request-Id` and in the log. }
    Health:
      type: object
      required: [status]
      properties:
        status: { type: string, example: ok }
    Amount: { type: integer, format: int64, minimum: 0, maximum: 1000000000000000, description: "In minor units: 1250 is 12.50 CNY, or 1250 JPY." }
    Currency: { type: string, minLength: 3, maxLength: 3, description: "ISO 4217, taken in any case and returned in capitals.", example: CNY }
    Metadata:
      type: object
      description: The shop's own data. Keys have up to 100 characters, values up to 1,000. In a request, `[]` is read as `{}`.
      maxProperties: 50
      additionalProperties: { type: string }
    Token:
      type: object
      additionalProperties: false
      required: [token, expires_at]
      properties:
        token: { type: string }
        expires_at: { type: string, format: date-time }
    NewCustomerToken:
      type: object
      additionalProperties: false
      required: [customer_id]
      properties:
        customer_id: { type: string, minLength: 1, maxLength: 128, example: c-7 }
    Shipping:
      type: object
      additionalProperties: false
      x-go-type-skip-optional-pointer: false
      properties:
        name: { type: string, maxLength: 255 }
        phone: { type: string, maxLength: 255 }
        address: { type: string, maxLength: 1000 }
    NewItem:
      type: object
      additionalProperties: false
      description: An item with a `sku` reserves stock, and takes the product's name and price unless it gives its own.
      required: [quantity]
      properties:
        sku: { type: string }
        name: { type: string, maxLength: 1000 }
        unit_amount: { type: integer, format: int64, minimum: 0, x-go-type-skip-optional-pointer: false }
        quantity: { type: integer, format: int64, minimum: 1 }
        reference: { type: string, maxLength: 255, description: The shop's own name for the item. }
    NewOrder:
      type: object
      additionalProperties: false
      required: [currency, items]
      properties:
        order_no: { type: string, pattern: "^[A-Za-z0-9_-]{1,64}$", description: "Left out, orderd makes one that cannot be guessed.", x-go-type-skip-optional-pointer: false }
        customer_id: { type: string, maxLength: 128, description: Required with an API key. A customer token brings its own. }
        currency: { $ref: "#/components/schemas/Currency" }
        items: { type: array, minItems: 1, maxItems: 500, items: { $ref: "#/components/schemas/NewItem" } }
        shipping_amount: { type: integer, format: int64, minimum: 0, x-go-type-skip-optional-pointer: false }
        tax_amount: { type: integer, format: int64, minimum: 0, x-go-type-skip-optional-pointer: false }
        discount_amount: { type: integer, format: int64, minimum: 0, x-go-type-skip-optional-pointer: false }
        shipping: { $ref: "#/components/schemas/Shipping" }
        metadata: { $ref: "#/components/schemas/Metadata" }
        expires_in: { type: integer, format: int64, minimum: 1, maximum: 315360000, description: Seconds until the order is cancelled if unpaid; 30 minutes by default., x-go-type-skip-optional-pointer: false }
      example:
        order_no: A-1001
        customer_id: c-7
        currency: CNY
        items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }]
        shipping_amount: 600
        discount_amount: 100
        shipping: { name: Customer 7, phone: "555 0100", address: 1 Tea Street }
        metadata: { channel: app }
    OrderEdit:
      type: object
      additionalProperties: false
      properties:
        shipping: { $ref: "#/components/schemas/Shipping" }
        metadata: { allOf: [{ $ref: "#/components/schemas/Metadata" }], x-go-type-skip-optional-pointer: false }
      example: { shipping: { name: Customer 7, address: 2 Tea Street } }
    Shipment:
      type: object
      additionalProperties: false
      properties:
        carrier: { type: string, maxLength: 255, example: SF }
        tracking_no: { type: string, maxLength: 255, example: SF123456 }
    OrderStatus: { type: string, enum: [INIT, PAID, SHIPPED, COMPLETED, CANCELLED, REFUNDED] }
    Item:
      type: object
      additionalProperties: false
      required: [name, unit_amount, quantity]
      properties:
        sku: { type: string }
        name: { type: string }
        unit_amount: { $ref: "#/components/schemas/Amount" }
        quantity: { type: integer, format: int64 }
        reference: { type: string }
    Order:
      type: object
      additionalProperties: false
      required: [order_no, customer_id, status, version, currency, items, shipping_amount, tax_amount, discount_amount, amount,
        amount_paid, amount_refunded, metadata, cancel_reason, checkout_url, created_at, updated_at, expires_at, paid_at]
      properties:
        order_no: { type: string, example: A-1001 }
        customer_id: { type: string, example: c-7 }
        status: { $ref: "#/components/schemas/OrderStatus" }
        version: { type: integer, format: int64, minimum: 1 }
        currency: { $ref: "#/components/schemas/Currency" }
        items: { type: array, items: { $ref: "#/components/schemas/Item" } }
        shipping_amount: { $ref: "#/components/schemas/Amount" }
        tax_amount: { $ref: "#/components/schemas/Amount" }
        discount_amount: { $ref: "#/components/schemas/Amount" }
        amount: { $ref: "#/components/schemas/Amount" }
        amount_paid: { $ref: "#/components/schemas/Amount" }
        amount_refunded: { type: integer, format: int64, description: Succeeded refunds of the applied payment. }
        shipping: { $ref: "#/components/schemas/Shipping" }
        metadata: { $ref: "#/components/schemas/Metadata" }
        carrier: { type: string }
        tracking_no: { type: string }
        sale_id: { type: string }
        cancel_reason: { type: string, nullable: true, x-go-type-skip-optional-pointer: false, description: "`expired`, `customer` or `shop`." }
        checkout_url: { type: string, description: A page on which anyone who has the link can see and pay the order. }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
        paid_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
    NewNote:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: { type: string, minLength: 1, maxLength: 10000, example: Asked for gift wrap }
    Note:
      type: object
      additionalProperties: false
      required: [id, order_no, text, actor, created_at]
      properties:
        id: { type: string }
        order_no: { type: string }
        text: { type: string }
        actor: { type: string }
        created_at: { type: string, format: date-time }
    NewAttempt:
      type: object
      additionalProperties: false
      required: [gateway]
      properties:
        gateway: { type: string, description: "`sandbox`, `custom`, `stripe`, `alipay` or `wechat`, if configured.", example: sandbox }
        method: { type: string, enum: [page, wap, qr, app, jsapi], description: The gateway's first method by default. }
        return_url: { type: string, maxLength: 2000, description: Where the customer goes afterwards; the order's checkout page by default. }
        payer_id: { type: string, maxLength: 128, description: "The payer at the gateway, such as WeChat's `openid` or `appid:openid`." }
        client_ip: { type: string, description: The customer's address; the caller's by default. }
    Attempt:
      type: object
      additionalProperties: false
      required: [attempt_no, order_no, gateway, method, status, last_error, created_at, expires_at]
      properties:
        attempt_no: { type: string }
        order_no: { type: string }
        gateway: { type: string }
        method: { type: string }
        status: { type: string, enum: [pending, paid, closed, failed] }
        pay_url: { type: string }
        qr_code: { type: string, description: The text to draw as a QR code. }
        pay_params: { type: object, additionalProperties: true, description: For the gateway's SDK in an app or page., x-go-type: json.RawMessage }
        last_error: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        created_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
    Callback:
      type: object
      required: [type]
      properties:
        type: { type: string, description: "`payment.succeeded`, `payment.failed`, `refund.succeeded`, `refund.failed`, `dispute.opened`, `dispute.won` or `dispute.lost`." }
        pay_no: { type: string, maxLength: 255 }
        order_no: { type: string, maxLength: 255 }
        attempt_no: { type: string }
        refund_no: { type: string, description: One that orderd does not know was made at the provider. }
        dispute_no: { type: string, description: Needed only where a payment can have several disputes. }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        reason: { type: string }
        occurred_at: { type: string, format: date-time, x-go-type-skip-optional-pointer: false }
      example: { type: payment.succeeded, pay_no: P-1, order_no: A-1001, amount: 3000, currency: CNY, occurred_at: "2026-12-24T09:30:00Z" }
    Disposition: { type: string, enum: [applied, duplicate, late, mismatch, unknown_order] }
    Payment:
      type: object
      additionalProperties: false
      required: [gateway, pay_no, order_no, disposition, amount, currency, amount_refunded, amount_disputed, paid_at, created_at]
      properties:
        gateway: { type: string }
        pay_no: { type: string }
        order_no: { type: string }
        attempt_no: { type: string }
        disposition: { $ref: "#/components/schemas/Disposition" }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        amount_refunded: { type: integer, format: int64, description: "Succeeded refunds, wherever they were made." }
        amount_disputed: { type: integer, format: int64, description: Open and lost disputes. }
        paid_at: { type: string, format: date-time }
        created_at: { type: string, format: date-time }
    Units:
      type: object
      additionalProperties: false
      required: [sku, quantity]
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64, minimum: 1 }
    NewRefund:
      type: object
      additionalProperties: false
      properties:
        amount: { type: integer, format: int64, minimum: 1, description: "Left out, all that is left.", x-go-type-skip-optional-pointer: false }
        reason: { type: string, maxLength: 1000 }
        restock: { type: array, maxItems: 500, description: Goods that came back; they return to stock at once., items: { $ref: "#/components/schemas/Units" } }
        offline: { type: boolean, description: Records a refund that was paid by other means. }
      example: { amount: 500, reason: One tin was dented }
    NewPaymentRefund:
      type: object
      additionalProperties: false
      properties:
        amount: { type: integer, format: int64, minimum: 1, description: "Left out, all that is left.", x-go-type-skip-optional-pointer: false }
        reason: { type: string, maxLength: 1000 }
        offline: { type: boolean, description: Records a refund that was paid by other means. }
      example: { reason: Paid the wrong amount }
    RefundStatus: { type: string, enum: [pending, succeeded, failed] }
    Refund:
      type: object
      additionalProperties: false
      required: [refund_no, order_no, gateway, pay_no, status, amount, currency, origin, offline, actor, last_error, created_at, succeeded_at]
      properties:
        refund_no: { type: string }
        order_no: { type: string }
        gateway: { type: string, description: "Empty, as is `pay_no`, for an order whose total is 0." }
        pay_no: { type: string }
        gateway_refund_no: { type: string }
        status: { $ref: "#/components/schemas/RefundStatus" }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        origin: { type: string, enum: [shop, automatic, gateway], description: "`gateway`: made in the gateway's own dashboard." }
        offline: { type: boolean }
        reason: { type: string }
        actor: { type: string }
        last_error: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        created_at: { type: string, format: date-time }
        succeeded_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
    Dispute:
      type: object
      additionalProperties: false
      required: [gateway, pay_no, order_no, status, amount, currency, opened_at]
      properties:
        gateway: { type: string }
        pay_no: { type: string }
        dispute_no: { type: string }
        order_no: { type: string }
        status: { type: string, enum: [open, won, lost] }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        opened_at: { type: string, format: date-time }
    CaseStatus: { type: string, enum: [open, resolved] }
    CaseAction: { type: string, enum: [refund, retry, dismiss, abandon] }
    Case:
      type: object
      additionalProperties: false
      required: [id, kind, status, detail, order_no, pay_no, actions, created_at, resolved_at]
      properties:
        id: { type: string }
        kind: { type: string, description: "The cause, such as `mismatch`, `refund_failed` or `dispute`." }
        status: { $ref: "#/components/schemas/CaseStatus" }
        detail: { type: string }
        order_no: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        gateway: { type: string }
        pay_no: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        refund_no: { type: string }
        actions: { type: array, description: What `resolve` accepts; none once resolved., items: { $ref: "#/components/schemas/CaseAction" } }
        resolution: { type: string, description: "The action taken, or `cleared` when the cause went away." }
        note: { type: string }
        actor: { type: string, description: Who resolved it. }
        created_at: { type: string, format: date-time }
        resolved_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
    Resolution:
      type: object
      additionalProperties: false
      required: [action]
      properties:
        action: { $ref: "#/components/schemas/CaseAction" }
        note: { type: string, maxLength: 10000 }
      example: { action: refund, note: Paid the wrong amount }
    SettlementStatus: { type: string, enum: [unsettled, balanced, differences] }
    SettlementSource: { type: string, description: Where the statement came from., enum: [gateway, file] }
    NewSettlement:
      type: object
      additionalProperties: false
      required: [gateway, date]
      properties:
        gateway: { type: string }
        date: { type: string, description: A day in the gateway's own time zone. }
      example: { gateway: sandbox, date: "2026-12-24" }
    SettlementTotal:
      type: object
      description: What the statement adds up to in one currency, in minor units.
      additionalProperties: false
      required: [currency, payment_count, payments, refund_count, refunds, fees, net, foreign]
      properties:
        currency: { type: string }
        payment_count: { type: integer, format: int64 }
        payments: { type: integer, format: int64 }
        refund_count: { type: integer, format: int64 }
        refunds: { type: integer, format: int64 }
        fees: { type: integer, format: int64 }
        net: { type: integer, format: int64, description: Payments less refunds and fees. }
        foreign: { type: integer, format: int64, description: The part of payments less refunds that belongs to other systems. }
    Settlement:
      type: object
      additionalProperties: false
      required: [gateway, date, status, final, matched, difference_count, open_cases, carried, foreign, totals, runs, last_error, settled_at]
      properties:
        gateway: { type: string }
        date: { type: string, description: A day in the gateway's own time zone., example: "2026-12-24" }
        status: { $ref: "#/components/schemas/SettlementStatus" }
        final: { type: boolean, description: A run that began after the day's end has finished. }
        source: { $ref: "#/components/schemas/SettlementSource" }
        matched: { type: integer, format: int64, description: Rows on which both books agree. }
        difference_count: { type: integer, format: int64 }
        open_cases: { type: integer, format: int64, description: Differences that still wait for a person. }
        carried: { type: integer, format: int64, description: "Unlisted rows near midnight, which the neighbouring day answers for." }
        foreign: { type: integer, format: int64, description: Rows of other systems on the same account. }
        totals: { type: array, items: { $ref: "#/components/schemas/SettlementTotal" } }
        runs: { type: integer, format: int64 }
        actor: { type: string, description: Who started the latest run. }
        last_error: { type: string, description: Why the day is not settled yet., nullable: true, x-go-type-skip-optional-pointer: false }
        settled_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
    SettlementReport:
      type: object
      description: A Settlement with its differences.
      additionalProperties: false
      required: [gateway, date, status, final, matched, difference_count, open_cases, carried, foreign, totals, runs, last_error, settled_at, differences, next_cursor]
      properties:
        gateway: { type: string }
        date: { type: string, description: A day in the gateway's own time zone., example: "2026-12-24" }
        status: { $ref: "#/components/schemas/SettlementStatus" }
        final: { type: boolean, description: A run that began after the day's end has finished. }
        source: { $ref: "#/components/schemas/SettlementSource" }
        matched: { type: integer, format: int64, description: Rows on which both books agree. }
        difference_count: { type: integer, format: int64 }
        open_cases: { type: integer, format: int64, description: Differences that still wait for a person. }
        carried: { type: integer, format: int64, description: "Unlisted rows near midnight, which the neighbouring day answers for." }
        foreign: { type: integer, format: int64, description: Rows of other systems on the same account. }
        totals: { type: array, items: { $ref: "#/components/schemas/SettlementTotal" } }
        runs: { type: integer, format: int64 }
        actor: { type: string, description: Who started the latest run. }
        last_error: { type: string, description: Why the day is not settled yet., nullable: true, x-go-type-skip-optional-pointer: false }
        settled_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
        differences: { type: array, items: { $ref: "#/components/schemas/Difference" } }
        next_cursor: { type: string, description: Leads to more differences., nullable: true, x-go-type-skip-optional-pointer: false }
    DifferenceKind: { type: string, enum: [missing_here, missing_at_gateway, amount_differs, listed_twice] }
    Money:
      type: object
      additionalProperties: false
      x-go-type-skip-optional-pointer: false
      required: [amount, currency]
      properties:
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
    Difference:
      type: object
      additionalProperties: false
      required: [kind, type, pay_no, detail, healed, case_id]
      properties:
        kind: { $ref: "#/components/schemas/DifferenceKind" }
        type: { type: string, description: "`payment`, `refund`, or `day` for a statement without a row of its day." }
        pay_no: { type: string }
        refund_no: { type: string }
        order_no: { type: string }
        line: { type: integer, description: Of the statement; 0 if it is not listed. }
        here: { $ref: "#/components/schemas/Money" }
        at_gateway: { $ref: "#/components/schemas/Money" }
        detail: { type: string }
        healed: { type: boolean, description: "It was missing here, and is on record now." }
        case_id: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    LedgerRow:
      type: object
      additionalProperties: false
      required: [type, occurred_at, gateway, order_no, pay_no, status, amount, currency, fee, fee_currency, settled_on]
      properties:
        type: { type: string, enum: [payment, refund, dispute] }
        occurred_at: { type: string, format: date-time }
        gateway: { type: string }
        order_no: { type: string }
        pay_no: { type: string }
        refund_no: { type: string }
        dispute_no: { type: string }
        status: { type: string, description: "A payment's disposition, a refund's origin or `offline`, or a dispute's status." }
        reason: { type: string }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        fee: { type: integer, format: int64, description: "What the gateway kept, or if negative gave back. Null until a statement lists the row.", nullable: true, x-go-type-skip-optional-pointer: false }
        fee_currency: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        settled_on: { type: string, description: The date of that statement., nullable: true, x-go-type-skip-optional-pointer: false }
    SettlementList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Settlement" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    LedgerRowList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/LedgerRow" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    EventType:
      type: string
      enum: [order.created, order.updated, order.paid, order.cancelled, order.shipped, order.completed, order.refunded,
        payment.unapplied, refund.created, refund.succeeded, refund.failed, dispute.opened, dispute.won, dispute.lost,
        case.opened, case.resolved]
    Event:
      type: object
      additionalProperties: false
      required: [id, type, order_no, order_version, actor, created_at, data]
      properties:
        id: { type: string, description: Also the `webhook-id`. }
        type: { $ref: "#/components/schemas/EventType" }
        order_no: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        order_version: { type: integer, format: int64, nullable: true, x-go-type-skip-optional-pointer: false, description: Set on `order.*` events. }
        actor: { type: string, description: "`key:NAME`, `customer:ID`, `operator:NAME`, `gateway:NAME` or `system`." }
        created_at: { type: string, format: date-time }
        data:
          description: The whole object after the change.
          x-go-type: json.RawMessage
          anyOf:
            - $ref: "#/components/schemas/Order"
            - $ref: "#/components/schemas/Payment"
            - $ref: "#/components/schemas/Refund"
            - $ref: "#/components/schemas/Dispute"
            - $ref: "#/components/schemas/Case"
    ProductTerms:
      type: object
      additionalProperties: false
      required: [name, unit_amount, currency]
      properties:
        name: { type: string, minLength: 1, maxLength: 1000 }
        unit_amount: { type: integer, format: int64, minimum: 0, x-go-type: "*int64" }
        currency: { $ref: "#/components/schemas/Currency" }
      example: { name: Tea cup, unit_amount: 900, currency: CNY }
    Product:
      type: object
      additionalProperties: false
      required: [sku, name, unit_amount, currency, stock, version]
      properties:
        sku: { type: string }
        name: { type: string }
        unit_amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        stock: { type: integer, format: int64, minimum: 0, description: Units available. }
        version: { type: integer, format: int64, description: "Rises when the name, price or currency changes." }
    NewMovement:
      type: object
      additionalProperties: false
      required: [quantity]
      properties:
        quantity: { type: integer, format: int64, description: Negative to remove; never 0. }
        reason: { type: string, maxLength: 1000 }
      example: { quantity: 50, reason: Delivery 88 }
    Movement:
      type: object
      additionalProperties: false
      required: [sku, quantity, stock, reason, created_at]
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64 }
        stock: { type: integer, format: int64, description: Units available after it. }
        reason: { type: string }
        order_no: { type: string }
        sale_id: { type: string }
        created_at: { type: string, format: date-time }
    SaleTerms:
      type: object
      additionalProperties: false
      required: [sku, unit_amount, quantity, starts_at, ends_at]
      properties:
        sku: { type: string }
        unit_amount: { type: integer, format: int64, minimum: 0, description: In the product's currency., x-go-type: "*int64" }
        quantity: { type: integer, format: int64, minimum: 1, maximum: 100000 }
        starts_at: { type: string, format: date-time }
        ends_at: { type: string, format: date-time }
      example: { sku: cup, unit_amount: 100, quantity: 100, starts_at: "2027-01-01T00:00:00Z", ends_at: "2027-01-01T01:00:00Z" }
    Sale:
      type: object
      additionalProperties: false
      required: [sale_id, sku, unit_amount, currency, quantity, sold, remaining, starts_at, ends_at]
      properties:
        sale_id: { type: string }
        sku: { type: string }
        unit_amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        quantity: { type: integer, format: int64 }
        sold: { type: integer, format: int64, description: Units in live orders. }
        remaining: { type: integer, format: int64, description: Units still on sale; 0 once the unsold ones have returned. }
        starts_at: { type: string, format: date-time }
        ends_at: { type: string, format: date-time }
    Purchase:
      type: object
      additionalProperties: false
      properties:
        customer_id: { type: string, maxLength: 128, description: Required with an API key. A customer token brings its own. }
        shipping: { $ref: "#/components/schemas/Shipping" }
      example: { customer_id: c-7 }
    OrderList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Order" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    NoteList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Note" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    AttemptList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    PaymentList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Payment" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    RefundList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Refund" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    CaseList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Case" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    ProductList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Product" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    MovementList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Movement" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
    EventList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next_cursor: { type: string }
