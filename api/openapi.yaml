openapi: 3.0.3
info:
  title: orderd
  version: "1"
  description: |
    Orders and payments with exactly one effect per intent.

    - Send an API key as `Authorization: Bearer …`. A trial has one in the file `orderd-data/api-key`, and `orderd key create` makes more.
    - Amounts are integers in ISO 4217 minor units, up to 10^15. Times are RFC 3339.
    - A body is at most 1 MiB, but for a statement file. An unknown field is refused.
    - An answer may gain fields in any release.
    - Under `/api`, but for callbacks, a query parameter that the operation does not have is refused, unless its name
      starts with `_`. An empty filter that names something, such as `customer_id`, is refused.
      Any other empty parameter counts as left out.
    - Every write honours an `Idempotency-Key` header, also where it is not listed as a parameter.
    - Errors are RFC 9457 problem documents with a stable `code`. After a network error, a 5xx or
      `in_progress`, send the same request again, with the same key.
    - An answer to a repeat has `Idempotent-Replayed: true`. It, and every refusal by a layer, has
      `Idempotency-Layer`.
    - `x-callers` on each operation lists who may call it: keys by role, and customer tokens.
      A customer token also needs the operation's `x-scope` among its `scopes`.
    - With a key, the header `Orderd-On-Behalf-Of` names the person behind it, in up to 128 characters. They become part
      of the actor. It is not part of what an idempotency key compares.
servers:
  - url: /
security:
  - bearer: []
tags:
  - name: Orders
    description: Create an order, follow it, and take it to its end.
  - name: Payments
    description: Start paying an order, and see what money arrived.
  - name: Refunds
    description: Give money back.
  - name: Credit
    description: "Store credit: balances by customer and currency, their movements, and transfers."
  - name: Cases
    description: What orderd cannot decide without a person.
  - name: Settlement
    description: Compare each day with the gateway's statement, and read the ledger.
  - name: Events
    description: Every change, as a feed and as webhooks. Each type has a schema below, such as `OrderPaidEvent`; `AnyEvent` lists them.
  - name: Stock
    description: Products, their units, and flash sales.
  - name: Service
    description: Probes and metrics.
paths:
  /api/order/token:
    get:
      tags: [Orders]
      operationId: getFormToken
      summary: Get a one-shot token for an order form
      description: The token is bound to its caller and lasts five minutes by default. Needs Redis.
      x-callers: [write, admin, customer]
      x-scope: order
      responses:
        "200":
          description: A new token.
          content: { application/json: { schema: { $ref: "#/components/schemas/Token" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/TryLater" }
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
      x-scope: order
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
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
        "503": { $ref: "#/components/responses/TryLater" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders:
    post:
      tags: [Orders]
      operationId: createOrder
      summary: Create an order
      description: |
        Needs an `Idempotency-Key` unless the body has an `order_no`. A known `order_no` with other
        content gets `order_no_taken`. A customer token may send only `currency`, `email`, `shipping`,
        `metadata`, `credit_amount`, and items of `sku` and `quantity`.
      x-callers: [write, admin, customer]
      x-scope: order
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody: { $ref: "#/components/requestBodies/NewOrderBody" }
      responses:
        "201": { $ref: "#/components/responses/OrderAnswer" }
        "200": { $ref: "#/components/responses/ExistingOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Orders]
      operationId: listOrders
      summary: List or search orders, newest first
      description: |
        The filters combine. With `format=csv` or `Accept: text/csv` the answer is every order that they select,
        as one file in major units.
      x-callers: [read, write, admin, customer, fulfil]
      x-scope: read
      parameters:
        - { name: customer_id, in: query, x-go-type-skip-optional-pointer: false, description: "Left out, a key gets every customer's orders.", schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/OrderStatus" } }
        - { name: created_from, in: query, description: An RFC 3339 time or a UTC date; inclusive., schema: { type: string }, example: "2026-12-24T00:00:00Z" }
        - { name: created_to, in: query, description: An RFC 3339 time or a UTC date; exclusive., schema: { type: string } }
        - { name: paid_from, in: query, description: "Like `created_from`, for `paid_at`. The list is then newest paid first.", schema: { type: string } }
        - { name: paid_to, in: query, description: "Like `created_to`, for `paid_at`.", schema: { type: string } }
        - { name: by, in: query, description: "With `line`, the CSV file has a row for each line and for the shipping.", schema: { type: string, enum: [order, line] } }
        - name: q
          in: query
          x-go-type-skip-optional-pointer: false
          description: |
            Words in any order. Each is the start of the order's number, its email, a word of its recipient's name, a phone
            or a tracking number; or a payment's or a dispute's whole number, a total such as 49.99, or a date. Letter case and
            accents do not matter, and no character is a wildcard. While older orders are indexed after an upgrade, the answer is 503.
          schema: { type: string, minLength: 1, maxLength: 255, x-go-type-skip-optional-pointer: false }
        - { name: email, in: query, x-go-type-skip-optional-pointer: false, description: "A whole address, in any letter case.", schema: { type: string, minLength: 1, maxLength: 255, x-go-type-skip-optional-pointer: false } }
        - { name: format, in: query, schema: { type: string, enum: [json, csv] } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of orders, or the file.
          content:
            application/json: { schema: { $ref: "#/components/schemas/OrderList" } }
            text/csv:
              schema:
                type: string
                example: |
                  order_no,created_at,status,customer_id,email,name,phone,address,line2,city,region,postal_code,country,currency,amount,shipping_amount,tax_amount,discount_amount,credit_amount,amount_paid,amount_refunded,payment_terms,paid_at,carrier,tracking_no,items,metadata,shipped_at,signed_amount
                  A-1001,2026-12-24T09:28:00Z,INIT,c-7,c7@example.com,Customer 7,,1 Tea Street,,,,,,CNY,30.00,6.00,0.00,1.00,0.00,0.00,0.00,prepaid,,,,2 × Oolong,,,0.00
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}:
    parameters:
      - $ref: "#/components/parameters/OrderNo"
    get:
      tags: [Orders]
      operationId: getOrder
      summary: Read an order
      x-callers: [read, write, admin, customer, fulfil]
      x-scope: read
      responses:
        "200": { $ref: "#/components/responses/OrderAnswer" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    patch:
      tags: [Orders]
      operationId: editOrder
      summary: Edit an order's email, shipping or metadata
      description: Each field that is sent replaces the old one whole. `shipping` is fixed once the order has shipped or ended. An erased order cannot be edited.
      x-callers: [write, admin]
      parameters:
        - name: If-Match
          in: header
          description: The version that was edited, as `"3"`, `W/"3"`, `"3-gzip"` or `3`, or `*` for any. Without it the answer is `version_required`.
          schema: { type: string }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/OrderEdit" } } }
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/EditedOrder" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/VersionConflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "428": { $ref: "#/components/responses/VersionRequired" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/drops:
    post:
      tags: [Orders]
      operationId: dropUnits
      summary: Take units off an order that is not paid
      description: |
        Needs an `Idempotency-Key`. `amount` falls by the units' share. Attempts for the old amount are closed, and a hold stays.
        If what has been paid now covers the order, it is paid. To drop every unit, cancel the order.
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewDrop" } } }
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content: { application/json: { schema: { $ref: "#/components/schemas/Order" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }

  /api/orders/{order_no}/cancel:
    post:
      tags: [Orders]
      operationId: cancelOrder
      summary: Cancel an unpaid order
      description: |
        Returns its stock and its store credit, and closes its attempts. An order already cancelled is answered with 200.
        A key can also cancel an order that has shipped unpaid, as for a refused parcel. Its stock then returns only with `restock`.
        Only `admin` can cancel an order that is partly paid. That refunds the gateways' parts, and opens a case for each offline one.
      x-callers: [write, admin, customer]
      x-scope: pay
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Cancellation" } } }
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/CancelledOrder" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/capture:
    post:
      tags: [Payments]
      operationId: captureOrder
      summary: Capture the hold of an AUTHORIZED order
      description: |
        Takes all that is held, or `amount` of it; the rest is released. The answer comes before the gateway's, so the order is
        still AUTHORIZED in it. It becomes PAID, with `order.paid`, when the gateway confirms. If the gateway refuses, the money
        stays held and a case `capture_failed` opens. A hold is captured once: the same amount again is answered with 200,
        and another is `invalid_transition`.
      x-callers: [write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/NewCapture" } } }
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/AuthorizedOrder" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/ship:
    post:
      tags: [Orders]
      operationId: shipOrder
      summary: Ship an order that is paid, or to be paid on delivery
      description: |
        One shipment of all that is left. An order already shipped is answered with 200, unless the request names other tracking.
        Refused while pending and succeeded refunds and open and lost disputes together cover the payment.
      x-callers: [write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Shipment" } } }
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/ShippedOrder" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/shipments:
    parameters:
      - $ref: "#/components/parameters/OrderNo"
    post:
      tags: [Orders]
      operationId: createShipment
      summary: Ship some of an order's units
      description: |
        Needs an `Idempotency-Key`. The order keeps its status until every unit has shipped or been refunded.
        More than is left is `exceeds_order`; the units of a pending refund are not left.
      x-callers: [write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/NewParcel" } } }
      responses:
        "201":
          description: The shipment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Parcel" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Orders]
      operationId: listShipments
      summary: List an order's shipments, newest first
      x-callers: [read, write, admin, customer, fulfil]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of shipments.
          content: { application/json: { schema: { $ref: "#/components/schemas/ParcelList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/shipments/{id}:
    patch:
      tags: [Orders]
      operationId: editShipment
      summary: Set or correct a shipment's tracking
      description: A field that is left out stays, and an empty one is cleared. The order shows the tracking of its latest shipment.
      x-callers: [write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - { name: id, in: path, required: true, schema: { type: string }, example: shp_5J0W2M8RCT4YB7QK1XN6DHV3AG }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ParcelEdit" } } }
      responses:
        "200":
          description: The shipment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Parcel" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/complete:
    post:
      tags: [Orders]
      operationId: completeOrder
      summary: Complete a shipped order
      x-callers: [write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/CompletedOrder" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/customers/{customer_id}/erase:
    post:
      tags: [Orders]
      operationId: eraseCustomer
      summary: Erase a customer's personal data
      description: |
        Removes email, shipping, metadata, return URLs and notes from the customer's orders, and from their events and
        stored answers. Amounts, items and numbers stay. It cannot be undone, and is safe to repeat.
        While the customer has an order that is still to be paid or shipped, the answer is `invalid_transition`.
      x-callers: [admin]
      parameters:
        - { name: customer_id, in: path, required: true, schema: { type: string }, example: c-7 }
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The customer's orders are erased.
          headers:
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content: { application/json: { schema: { $ref: "#/components/schemas/Erasure" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/attempts:
    post:
      tags: [Payments]
      operationId: startAttempt
      summary: Start paying an order on a gateway
      description: |
        Safe to repeat. After `gateway_error`, send it again; it continues the same attempt. `gateway_refused` is final.
        Honours an `Idempotency-Key` header. A repeat gets the first answer, even once that attempt has ended.
      x-callers: [write, admin, customer]
      x-scope: pay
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/AttemptRefused" }
        "429": { $ref: "#/components/responses/RateLimited" }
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
        - { name: attempt_no, in: query, x-go-type-skip-optional-pointer: false, schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of attempts.
          content: { application/json: { schema: { $ref: "#/components/schemas/AttemptList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/orders/{order_no}/sync:
    post:
      tags: [Payments]
      operationId: syncOrder
      summary: Ask the gateways about an order's attempts now
      description: Honours an `Idempotency-Key` header. A repeat gets the first answer and asks no gateway, so poll without a key.
      x-callers: [write, admin, customer]
      x-scope: pay
      parameters:
        - $ref: "#/components/parameters/OrderNo"
      responses:
        "200":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/PaidOrder" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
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
        "400":
          description: "`signature_invalid`, or `invalid_request` for a body that cannot be read."
          content: &callbackFailure
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
              example: { type: "about:blank", title: Bad Request, status: 400, code: signature_invalid, detail: "the webhook-id, webhook-timestamp and webhook-signature headers are required" }
            application/json: {}
            text/plain: {}
        "404": { $ref: "#/components/responses/NotFound" }
        "413":
          description: "`too_large`: the body is over 1 MiB."
          content:
            application/problem+json:
              schema: { $ref: "#/components/schemas/Problem" }
              example: { type: "about:blank", title: Request Entity Too Large, status: 413, code: too_large, detail: the body is over 1 MiB }
            application/json: {}
            text/plain: {}
        default:
          description: Not recorded. Alipay and WeChat Pay get their own forms of failure.
          content: *callbackFailure
  /api/orders/{order_no}/payments:
    post:
      tags: [Payments]
      operationId: recordPayment
      summary: Record cash or a bank transfer
      description: |
        Needs an `Idempotency-Key`. Pays the order, or a part of it, with a payment of the gateway `offline`. An order that is paid or
        cancelled gets `invalid_transition`, and so does a `reference` that has paid another order.
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/OrderNo"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewPayment" } } }
      responses:
        "201":
          description: The payment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Payment" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/payments:
    get:
      tags: [Payments]
      operationId: listPayments
      summary: List the money that arrived, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/OrderNoFilter"
        - { name: pay_no, in: query, x-go-type-skip-optional-pointer: false, schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
        - { name: disposition, in: query, schema: { $ref: "#/components/schemas/Disposition" } }
        - { name: gateway, in: query, x-go-type-skip-optional-pointer: false, schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of payments.
          content: { application/json: { schema: { $ref: "#/components/schemas/PaymentList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/payments/offline/{pay_no}/void:
    post:
      tags: [Payments]
      operationId: voidPayment
      summary: Undo an offline payment that bounced or was entered wrongly
      description: |
        Its order is unpaid again, and its reference can pay again. A payment that is void already is answered with 200.
        One that has a refund, or whose order was refunded to store credit, gets `invalid_transition`.
      x-callers: [admin]
      parameters:
        - { name: pay_no, in: path, required: true, schema: { type: string }, example: BANK-20261224-0042 }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/NewVoid" } } }
      responses:
        "200":
          description: The payment.
          content: { application/json: { schema: { $ref: "#/components/schemas/Payment" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/refunds/{refund_no}:
    get:
      tags: [Refunds]
      operationId: getRefund
      summary: Read a refund
      x-callers: [read, write, admin]
      parameters:
        - { name: refund_no, in: path, required: true, schema: { type: string }, example: ref_9P8TTHB6Y0GFES9MQ9A5REC6GR }
      responses:
        "200":
          description: The refund.
          content: { application/json: { schema: { $ref: "#/components/schemas/Refund" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/customers/{customer_id}/credit:
    get:
      tags: [Credit]
      operationId: getCredit
      summary: Read a customer's store credit
      description: A customer token reads only its own.
      x-callers: [read, write, admin, customer]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/CustomerID"
      responses:
        "200":
          description: A balance for each currency in which the customer has ever had credit.
          content: { application/json: { schema: { $ref: "#/components/schemas/CreditBalanceList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/customers/{customer_id}/credit/movements:
    parameters:
      - $ref: "#/components/parameters/CustomerID"
    post:
      tags: [Credit]
      operationId: moveCredit
      summary: Grant or remove store credit
      description: Needs an `Idempotency-Key`. Removing more than there is gets `insufficient_credit`.
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewCreditMovement" } } }
      responses:
        "201":
          description: The movement.
          content: { application/json: { schema: { $ref: "#/components/schemas/CreditMovement" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Credit]
      operationId: listCreditMovements
      summary: List a customer's credit movements, newest first
      x-callers: [read, write, admin]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of movements.
          content: { application/json: { schema: { $ref: "#/components/schemas/CreditMovementList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/credit-transfers:
    post:
      tags: [Credit]
      operationId: transferCredit
      summary: Move store credit from one customer to another
      description: Needs an `Idempotency-Key`. Sending more than there is gets `insufficient_credit`.
      x-callers: [admin]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewCreditTransfer" } } }
      responses:
        "201":
          description: The transfer.
          content: { application/json: { schema: { $ref: "#/components/schemas/CreditTransfer" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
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
        - { name: id, in: path, required: true, schema: { type: string }, example: cas_4T1QW8ZK0M6XH3D9B2R7NFV5CE }
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/Resolution" } } }
      responses:
        "200":
          description: The resolved case.
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Case" }
              examples: { case: { $ref: "#/components/examples/ResolvedCase" } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "502": { $ref: "#/components/responses/TryLater" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/settlements:
    get:
      tags: [Settlement]
      operationId: listSettlements
      summary: List each gateway's days, latest first, unsettled ones too
      x-callers: [read, write, admin]
      parameters:
        - { name: gateway, in: query, x-go-type-skip-optional-pointer: false, schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
        - { name: status, in: query, schema: { $ref: "#/components/schemas/SettlementStatus" } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of days.
          content: { application/json: { schema: { $ref: "#/components/schemas/SettlementList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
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
              example: { gateway: sandbox, date: "2026-12-24", file: statement.csv }
      responses:
        "200":
          description: The day, with its first 1000 differences.
          content: { application/json: { schema: { $ref: "#/components/schemas/SettlementReport" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "502": { $ref: "#/components/responses/TryLater" }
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
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/ledger:
    get:
      tags: [Settlement]
      operationId: getLedger
      summary: List payments, voids, succeeded refunds and disputes with their fees, oldest first
      description: "With `format=csv` or `Accept: text/csv` the answer is the whole range as one file, in major units."
      x-callers: [read, write, admin]
      parameters:
        - { name: from, in: query, description: An RFC 3339 time or a UTC date; inclusive., schema: { type: string }, example: "2026-12-01" }
        - { name: to, in: query, description: An RFC 3339 time or a UTC date; exclusive., schema: { type: string } }
        - { name: gateway, in: query, x-go-type-skip-optional-pointer: false, schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
        - { name: format, in: query, schema: { type: string, enum: [json, csv] } }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of rows, or the file.
          content:
            application/json: { schema: { $ref: "#/components/schemas/LedgerRowList" } }
            text/csv:
              schema:
                type: string
                example: |
                  type,occurred_at,gateway,order_no,pay_no,refund_no,dispute_no,status,amount,currency,fee,fee_currency,settled_on,reason,signed_amount,actor
                  payment,2026-12-24T09:30:00Z,custom,A-1001,P-1,,,applied,30.00,CNY,0.18,CNY,2026-12-24,,30.00,gateway:custom
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/events:
    get:
      tags: [Events]
      operationId: listEvents
      summary: Read the event feed, oldest first
      description: |
        `next_cursor` is never null. Poll with it and no event is missed, however late it commits. A page of large
        events has fewer than `limit`. A cursor whose event the database has lost, as after a restore, is `cursor_lost`.
      x-callers: [read, write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/OrderNoFilter"
        - name: type
          in: query
          description: An `EventType`, or the start of some followed by `*`, such as `refund.*`.
          schema: { type: string, x-go-type: EventType }
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: The next events.
          content: { application/json: { schema: { $ref: "#/components/schemas/EventList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/events/{id}/resend:
    post:
      tags: [Events]
      operationId: resendEvent
      summary: Send an event again, to every receiver that takes its type
      x-callers: [write, admin]
      parameters:
        - { name: id, in: path, required: true, schema: { type: string }, example: evt_2_6638597c38f65 }
        - $ref: "#/components/parameters/IdempotencyKey"
      responses:
        "200":
          description: The event, queued for delivery under the same `webhook-id`.
          content: { application/json: { schema: { $ref: "#/components/schemas/Event" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/products:
    get:
      tags: [Stock]
      operationId: listProducts
      summary: List products, newest first
      x-callers: [read, write, admin, customer, fulfil]
      x-scope: read
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of products.
          content: { application/json: { schema: { $ref: "#/components/schemas/ProductList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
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
          description: If given, the change is made only to that version. `*` is any version of a product that exists.
          schema: { type: string }
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/ProductTerms" } } }
      responses:
        "200": { $ref: "#/components/responses/ProductAnswer" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/VersionConflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Stock]
      operationId: getProduct
      summary: Read a product
      x-callers: [read, write, admin, customer, fulfil]
      x-scope: read
      responses:
        "200": { $ref: "#/components/responses/ProductAnswer" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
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
      x-callers: [write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/NewMovement" } } }
      responses:
        "201":
          description: The movement.
          content: { application/json: { schema: { $ref: "#/components/schemas/Movement" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Stock]
      operationId: listMovements
      summary: List a product's movements, newest first
      x-callers: [read, write, admin, fulfil]
      parameters:
        - $ref: "#/components/parameters/Limit"
        - $ref: "#/components/parameters/Cursor"
      responses:
        "200":
          description: A page of movements.
          content: { application/json: { schema: { $ref: "#/components/schemas/MovementList" } } }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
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
        - name: If-Match
          in: header
          description: With `*`, the request only changes a sale that exists. A sale has no version to name.
          schema: { type: string }
        - $ref: "#/components/parameters/IfNoneMatch"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/SaleTerms" } } }
      responses:
        "200": { $ref: "#/components/responses/SaleAnswer" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "412": { $ref: "#/components/responses/VersionConflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
    get:
      tags: [Stock]
      operationId: getSale
      summary: Read a flash sale
      x-callers: [read, write, admin, customer]
      x-scope: read
      responses:
        "200": { $ref: "#/components/responses/SaleAnswer" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "404": { $ref: "#/components/responses/NotFound" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
  /api/sales/{sale_id}/orders:
    post:
      tags: [Stock]
      operationId: buyInSale
      summary: Buy one unit in a flash sale
      description: One live order per customer. Refused with `sold_out`, `sale_closed` or `cursor_lost`. Needs Redis.
      x-callers: [write, admin, customer]
      x-scope: order
      parameters:
        - $ref: "#/components/parameters/SaleID"
        - $ref: "#/components/parameters/IdempotencyKey"
      requestBody:
        content: { application/json: { schema: { $ref: "#/components/schemas/Purchase" } } }
      responses:
        "201":
          description: The order.
          headers:
            ETag: { $ref: "#/components/headers/ETag" }
            Idempotent-Replayed: { $ref: "#/components/headers/Replayed" }
            Idempotency-Layer: { $ref: "#/components/headers/Layer" }
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
              examples: { order: { $ref: "#/components/examples/SaleOrder" } }
        "200": { $ref: "#/components/responses/ExistingOrder" }
        "400": { $ref: "#/components/responses/BadRequest" }
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        "404": { $ref: "#/components/responses/NotFound" }
        "409": { $ref: "#/components/responses/Conflict" }
        "413": { $ref: "#/components/responses/TooLarge" }
        "422": { $ref: "#/components/responses/KeyReused" }
        "429": { $ref: "#/components/responses/RateLimited" }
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
        "405": { $ref: "#/components/responses/MethodNotAllowed" }
  /readyz:
    get:
      tags: [Service]
      operationId: getReadiness
      summary: The database answers and the instance is not shutting down
      x-callers: [anyone]
      security: []
      responses:
        "200": { $ref: "#/components/responses/HealthAnswer" }
        "405": { $ref: "#/components/responses/MethodNotAllowed" }
        "503": { $ref: "#/components/responses/TryLater" }
  /metrics:
    get:
      tags: [Service]
      operationId: getMetrics
      summary: Prometheus metrics
      x-callers: [read, write, admin, metrics]
      responses:
        "200":
          description: The text exposition format.
          content:
            text/plain:
              schema:
                type: string
                example: |
                  # HELP orderd_database_up Whether the database answers this instance.
                  # TYPE orderd_database_up gauge
                  orderd_database_up 1
        "401": { $ref: "#/components/responses/Unauthorized" }
        "403": { $ref: "#/components/responses/Forbidden" }
        default: { $ref: "#/components/responses/ProblemAnswer" }
x-webhooks:
  event:
    post:
      tags: [Events]
      operationId: receiveEvent
      summary: What orderd posts to each webhook receiver
      description: Signed as Standard Webhooks. Delivery is at least once, in any order.
      security: []
      parameters:
        - { name: webhook-id, in: header, required: true, description: The event's `id`., schema: { type: string } }
        - { name: webhook-timestamp, in: header, required: true, description: Seconds since 1970., schema: { type: integer } }
        - { name: webhook-signature, in: header, required: true, description: One signature for each secret., schema: { type: string } }
      requestBody:
        required: true
        content: { application/json: { schema: { $ref: "#/components/schemas/AnyEvent" } } }
      responses:
        2XX: { description: Received. }
        4XX: { description: "Not received. orderd sends the event again later, and honours `Retry-After` on 429 and 503. After 410 it gives up, and opens a case." }
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
      description: |
        An API key or a customer token. A trial's admin key is in the file `orderd-data/api-key`, and
        `orderd key create --role write NAME` prints a new key. A token comes from `POST /api/customer-tokens`.
  parameters:
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: With `*`, the request only creates. What exists already is `version_conflict`.
      schema: { type: string }
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: |
        1 to 255 printable ASCII characters, bare or in quotes; `X-Idempotency-Key` is read too. The same key and
        request return the first answer, byte for byte. A key's scope is the operation and the caller.
        You make the key: a new random one, such as a UUID, for each thing that you mean to do. If you leave it empty
        at `/docs`, the page makes one, and keeps it while you send the same request again.
      schema: { type: string }
    OrderNo: { name: order_no, in: path, required: true, schema: { type: string }, example: A-1001 }
    CustomerID: { name: customer_id, in: path, required: true, schema: { type: string }, example: c-7 }
    OrderNoFilter: { name: order_no, in: query, x-go-type-skip-optional-pointer: false, schema: { type: string, minLength: 1, x-go-type-skip-optional-pointer: false } }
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
      description: Any other refusal or failure; `code` says which. After a 5xx, send the same request again.
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Internal Server Error, status: 500, code: internal, detail: "something went wrong; the log has it under this request's id", request_id: FM4XEF55ERDV4S32 }
    BadRequest:
      description: "`invalid_request`, `idempotency_key_missing` or `token_invalid`. Nothing was stored."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Bad Request, status: 400, code: invalid_request, detail: "items[0].unit_amount must be an integer" }
    Unauthorized:
      description: "`unauthorized`: the key or token is missing, unknown, revoked or expired."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Unauthorized, status: 401, code: unauthorized, detail: "send an API key or a customer token as Authorization: Bearer …" }
    Forbidden:
      description: "`forbidden`: the caller is not in `x-callers`, or sent what it may not."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Forbidden, status: 403, code: forbidden, detail: "this is for the roles [admin], and yours is read" }
    NotFound:
      description: "`not_found`. Another customer's order is not found either."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Not Found, status: 404, code: not_found, detail: 'there is no order "A-1001"' }
    MethodNotAllowed:
      description: "`method_not_allowed`: the route was called with another method."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Method Not Allowed, status: 405, code: method_not_allowed, detail: "this route does not take that method" }
    Conflict:
      description: |
        `in_progress` (send it again), `token_used`, `order_no_taken`, `invalid_transition`,
        `refund_exceeds_payment`, `exceeds_order`, `insufficient_credit`, `out_of_stock`, `sold_out` or `sale_closed`.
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
    TooLarge:
      description: "`too_large`: the body is over its limit."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Request Entity Too Large, status: 413, code: too_large, detail: "the body is over 1 MiB" }
    KeyReused:
      description: "`idempotency_key_reused`: the key belongs to another request."
      headers:
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Unprocessable Entity, status: 422, code: idempotency_key_reused, detail: this Idempotency-Key was used for another request }
    AttemptRefused:
      description: "`gateway_refused`: the gateway will not take this payment, and asking again will not help. Or `idempotency_key_reused`."
      headers:
        Idempotency-Layer: { $ref: "#/components/headers/Layer" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Unprocessable Entity, status: 422, code: gateway_refused, detail: "the gateway refused: the amount is under its minimum" }
    VersionRequired:
      description: "`version_required`: send `If-Match`."
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Precondition Required, status: 428, code: version_required, detail: "send the version that you edited as If-Match" }
    RateLimited:
      description: "`rate_limited`: a customer token is over one of its limits. Send the same request again later."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Too Many Requests, status: 429, code: rate_limited, detail: "a customer may have 120 writes a minute" }
    TryLater:
      description: "`gateway_error` or `unavailable`: send the same request again."
      headers:
        Retry-After: { $ref: "#/components/headers/RetryAfter" }
      content:
        application/problem+json:
          schema: { $ref: "#/components/schemas/Problem" }
          example: { type: "about:blank", title: Service Unavailable, status: 503, code: unavailable, detail: the database did not answer }
  # Answers that differ from the example of their schema.
  examples:
    EditedOrder:
      summary: With a new address
      value:
        { order_no: A-1001, customer_id: c-7, status: INIT, version: 2, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, amount_paid: 0, amount_refunded: 0,
          shipping: { name: Customer 7, address: 2 Tea Street }, metadata: { channel: app }, cancel_reason: null,
          checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ", created_at: "2026-12-24T09:28:00Z",
          updated_at: "2026-12-24T09:29:00Z", expires_at: "2026-12-24T09:58:00Z", paid_at: null }
    PaidOrder:
      summary: Paid
      value: &paidOrder
        { order_no: A-1001, customer_id: c-7, status: PAID, version: 2, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, amount_paid: 3000, amount_refunded: 0,
          shipping: { name: Customer 7, phone: "555 0100", address: 1 Tea Street }, metadata: { channel: app },
          cancel_reason: null, checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ",
          created_at: "2026-12-24T09:28:00Z", updated_at: "2026-12-24T09:30:00Z", expires_at: "2026-12-24T09:58:00Z",
          paid_at: "2026-12-24T09:30:00Z" }
    CancelledOrder:
      summary: Cancelled
      value:
        { order_no: A-1001, customer_id: c-7, status: CANCELLED, version: 2, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, amount_paid: 0, amount_refunded: 0,
          shipping: { name: Customer 7, phone: "555 0100", address: 1 Tea Street }, metadata: { channel: app },
          cancel_reason: shop, checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ",
          created_at: "2026-12-24T09:28:00Z", updated_at: "2026-12-24T09:40:00Z", expires_at: "2026-12-24T09:58:00Z",
          paid_at: null }
    AuthorizedOrder:
      summary: Held, and not yet captured
      value:
        { order_no: A-1001, customer_id: c-7, status: AUTHORIZED, version: 2, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, payment_terms: authorize, amount_due: 3000, amount_paid: 0, amount_refunded: 0,
          metadata: {}, cancel_reason: null, checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ",
          created_at: "2026-12-24T09:28:00Z", updated_at: "2026-12-24T09:30:00Z", expires_at: "2026-12-24T09:58:00Z",
          authorization_expires_at: "2026-12-31T09:30:00Z", paid_at: null }
    ShippedOrder:
      summary: Shipped
      value:
        { order_no: A-1001, customer_id: c-7, status: SHIPPED, version: 3, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, amount_paid: 3000, amount_refunded: 0,
          shipping: { name: Customer 7, phone: "555 0100", address: 1 Tea Street }, metadata: { channel: app },
          cancel_reason: null, checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ",
          created_at: "2026-12-24T09:28:00Z", updated_at: "2026-12-24T15:00:00Z", expires_at: "2026-12-24T09:58:00Z",
          paid_at: "2026-12-24T09:30:00Z", carrier: SF, tracking_no: SF123456 }
    CompletedOrder:
      summary: Completed
      value:
        { order_no: A-1001, customer_id: c-7, status: COMPLETED, version: 4, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, amount_paid: 3000, amount_refunded: 0,
          shipping: { name: Customer 7, phone: "555 0100", address: 1 Tea Street }, metadata: { channel: app },
          cancel_reason: null, checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ",
          created_at: "2026-12-24T09:28:00Z", updated_at: "2026-12-27T11:00:00Z", expires_at: "2026-12-24T09:58:00Z",
          paid_at: "2026-12-24T09:30:00Z", carrier: SF, tracking_no: SF123456 }
    SaleOrder:
      summary: Bought in a sale
      value:
        { order_no: ord_06HB33TCZXJ3BQ89G5TFKJAQX0, customer_id: c-7, status: INIT, version: 1, currency: CNY,
          items: [{ sku: cup, name: Tea cup, unit_amount: 100, quantity: 1 }], shipping_amount: 0, tax_amount: 0,
          discount_amount: 0, amount: 100, amount_paid: 0, amount_refunded: 0, metadata: {}, cancel_reason: null,
          checkout_url: "https://pay.example.com/checkout/ord_06HB33TCZXJ3BQ89G5TFKJAQX0/K6UZYNGTRJ2GOKSQNSSNNDZW67",
          created_at: "2027-01-01T00:00:01Z", updated_at: "2027-01-01T00:00:01Z", expires_at: "2027-01-01T00:30:01Z",
          paid_at: null, sale_id: midnight }
    ResolvedCase:
      summary: Resolved
      value:
        { id: cas_4T1QW8ZK0M6XH3D9B2R7NFV5CE, kind: mismatch, status: resolved,
          detail: "A payment of 29.00 CNY arrived for an order of 30.00 CNY.", order_no: A-1002, gateway: custom, pay_no: P-2,
          actions: [], created_at: "2026-12-24T10:05:00Z", resolved_at: "2026-12-24T11:00:00Z", resolution: refund,
          note: Paid the wrong amount, actor: "key:admin" }
  schemas:
    Problem:
      type: object
      required: [type, title, status, code, detail]
      properties:
        type: { type: string }
        title: { type: string }
        status: { type: integer }
        code:
          type: string
          enum: [invalid_request, idempotency_key_missing, token_invalid, signature_invalid, unauthorized, forbidden, not_found,
            method_not_allowed, in_progress, token_used, order_no_taken, invalid_transition, refund_exceeds_payment, out_of_stock,
            exceeds_order, sold_out, sale_closed, version_conflict, version_required, too_large, idempotency_key_reused, rate_limited,
            gateway_error, gateway_refused, unavailable, internal, insufficient_credit, cursor_lost]
        detail: { type: string, description: Names the field or the cause. }
        request_id: { type: string, description: Also in `X-Request-Id` and in the log. }
        resume_cursor: { type: string, description: "With `cursor_lost`, a cursor from which no event is missed. Some may come again." }
      example:
        { type: "about:blank", title: Bad Request, status: 400, code: invalid_request, detail: customer_id is required,
          request_id: XLA7LULBANH5TSXL }
    Health:
      type: object
      required: [status]
      properties:
        status: { type: string, example: ok }
      example: { status: ok }
    Amount: { type: integer, format: int64, minimum: 0, maximum: 1000000000000000, description: "In minor units: 1250 is 12.50 CNY, or 1250 JPY." }
    Currency: { type: string, minLength: 3, maxLength: 3, description: "ISO 4217, taken in any case and returned in capitals.", example: CNY }
    Metadata:
      type: object
      description: The shop's own data. Keys have up to 100 characters, values up to 1,000. In a request, `[]` is read as `{}`.
      maxProperties: 50
      additionalProperties: { type: string }
    Token:
      type: object
      required: [token, expires_at]
      properties:
        token: { type: string }
        expires_at: { type: string, format: date-time }
      example: { token: an-opaque-token, expires_at: "2026-12-24T09:33:00Z" }
    NewCustomerToken:
      type: object
      additionalProperties: false
      required: [customer_id]
      properties:
        customer_id: { type: string, minLength: 1, maxLength: 128, example: c-7 }
        scopes:
          type: array
          minItems: 1
          description: What the token may do. Left out, it is `read` and `pay`.
          items: { $ref: "#/components/schemas/TokenScope" }
          x-go-type-skip-optional-pointer: false
      example: { customer_id: c-7 }
    TokenScope:
      type: string
      description: |
        `read`: the customer's orders and credit, and the catalogue. `pay`: attempts, sync and cancel.
        `order`: form tokens, create and buy; such an order has no shipping charge and no tax.
        `metadata`: without it, an order's `metadata` is shown empty.
      enum: [read, pay, order, metadata]
    Shipping:
      type: object
      x-go-type-skip-optional-pointer: false
      properties:
        name: { type: string, maxLength: 255 }
        phone: { type: string, maxLength: 255 }
        address: { type: string, maxLength: 1000, description: "The first line, or the whole address." }
        line2: { type: string, maxLength: 1000 }
        city: { type: string, maxLength: 255 }
        region: { type: string, maxLength: 255, description: "A state, province or county." }
        postal_code: { type: string, maxLength: 32 }
        country: { type: string, description: "An ISO 3166 alpha-2 code, such as `GB`. It is stored in capitals." }
    Erasure:
      type: object
      required: [customer_id, orders]
      properties:
        customer_id: { type: string }
        orders: { type: integer, format: int64, description: "How many orders the customer has, all of them now erased." }
      example: { customer_id: c-7, orders: 2 }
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
        tax_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: The tax of the whole line. Its units share it. }
        discount_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: The discount on the whole line. }
        tax_rate: { type: string, maxLength: 32, description: "A label such as `19` or `7.7`, which is stored and exported. orderd computes no tax." }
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
        tax_amount: { type: integer, format: int64, minimum: 0, description: "All of the order's tax; by default, that of its items and shipping. What it has beyond those is spread over the items by price.", x-go-type-skip-optional-pointer: false }
        discount_amount: { type: integer, format: int64, minimum: 0, description: "All of the order's discount, by the same rule as `tax_amount`.", x-go-type-skip-optional-pointer: false }
        shipping_tax_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: The tax on the shipping. }
        shipping_discount_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: The discount on the shipping. }
        tax_included: { type: boolean, x-omitzero: true, description: "The prices and the shipping hold their tax already, so it is not added to the total." }
        email: { type: string, maxLength: 254 }
        shipping: { $ref: "#/components/schemas/Shipping" }
        metadata: { $ref: "#/components/schemas/Metadata" }
        return_url: { type: string, maxLength: 2000, description: "Where the checkout page sends the customer afterwards: an http or https URL. A customer token cannot set it." }
        expires_in: { type: integer, format: int64, minimum: 1, maximum: 315360000, description: Seconds until the order is cancelled if unpaid; 30 minutes by default., x-go-type-skip-optional-pointer: false }
        payment_terms: { $ref: "#/components/schemas/PaymentTerms" }
        credit_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: "Store credit to spend, at most the total. It returns if the order is cancelled or expires." }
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
        email: { type: string, maxLength: 254, description: An empty one removes it., x-go-type-skip-optional-pointer: false, x-omitzero: true, x-omitempty: false }
        shipping: { $ref: "#/components/schemas/Shipping" }
        metadata: { allOf: [{ $ref: "#/components/schemas/Metadata" }], x-go-type-skip-optional-pointer: false, x-omitzero: true, x-omitempty: false }
      example: { shipping: { name: Customer 7, address: 2 Tea Street } }
    Shipment:
      type: object
      additionalProperties: false
      properties:
        carrier: { type: string, maxLength: 255, example: SF }
        tracking_no: { type: string, maxLength: 255, example: SF123456 }
      example: { carrier: SF, tracking_no: SF123456 }
    Cancellation:
      type: object
      additionalProperties: false
      properties:
        restock: { type: boolean, x-omitzero: true, description: "The goods of an order that had shipped are back. It may also follow the cancel, and returns them once." }
      example: { restock: true }
    LineUnits:
      type: object
      required: [line, quantity]
      properties:
        line: { type: integer, format: int64, minimum: 1, description: "The `line` of one of the order's items." }
        quantity: { type: integer, format: int64, minimum: 1 }
    NewDrop:
      type: object
      additionalProperties: false
      required: [items]
      properties:
        items: { type: array, minItems: 1, maxItems: 500, items: { $ref: "#/components/schemas/NewDropItem" } }
      example: { items: [{ line: 1, quantity: 1 }] }

    NewDropItem:
      type: object
      additionalProperties: false
      required: [line, quantity]
      properties:
        line: { type: integer, format: int64, minimum: 1 }
        quantity: { type: integer, format: int64, minimum: 1 }
        restock: { type: boolean, description: "The units return to stock, unless this is false.", x-go-type-skip-optional-pointer: false }

    NewVoid:
      type: object
      additionalProperties: false
      properties:
        reason: { type: string, maxLength: 1000 }
      example: { reason: The cheque bounced }

    NewParcel:
      type: object
      additionalProperties: false
      properties:
        items: { type: array, minItems: 1, maxItems: 500, description: "Left out, all that is left. Null or empty is refused.", x-omitzero: true, x-omitempty: false, items: { $ref: "#/components/schemas/LineUnits" } }
        carrier: { type: string, maxLength: 255 }
        tracking_no: { type: string, maxLength: 255 }
        replaces: { type: string, description: "The `id` of a shipment whose units are sent again: all of them, or those in `items`." }
        lost: { type: boolean, x-omitzero: true, description: "With `replaces`: the first parcel is gone, so its units are taken from stock again." }
        shipping: { $ref: "#/components/schemas/Shipping" }
      example: { items: [{ line: 1, quantity: 1 }], carrier: SF, tracking_no: SF123456 }
    ParcelEdit:
      type: object
      additionalProperties: false
      properties:
        carrier: { type: string, maxLength: 255, x-go-type-skip-optional-pointer: false, x-omitzero: true, x-omitempty: false }
        tracking_no: { type: string, maxLength: 255, x-go-type-skip-optional-pointer: false, x-omitzero: true, x-omitempty: false }
      example: { tracking_no: SF123465 }
    Parcel:
      description: One shipment of an order.
      type: object
      required: [id, order_no, items, carrier, tracking_no, created_at, updated_at]
      properties:
        id: { type: string }
        order_no: { type: string }
        items: { type: array, items: { $ref: "#/components/schemas/LineUnits" } }
        carrier: { type: string }
        tracking_no: { type: string }
        replaces: { type: string, description: The shipment whose units this one sends again. }
        lost: { type: boolean, x-omitzero: true, description: "That shipment was lost, so the units were taken from stock again." }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
      example: &parcel
        { id: shp_5J0W2M8RCT4YB7QK1XN6DHV3AG, order_no: A-1001, items: [{ line: 1, quantity: 1 }], carrier: SF, tracking_no: SF123456,
          created_at: "2026-12-24T14:00:00Z", updated_at: "2026-12-24T14:00:00Z" }
    OrderStatus: { type: string, enum: [INIT, PAID, SHIPPED, COMPLETED, CANCELLED, REFUNDED, AUTHORIZED, CONFIRMED] }
    PaymentTerms:
      type: string
      description: |
        `prepaid`, the default, ships once it is paid. `authorize` holds the money until it is captured.
        `on_delivery`, also for an invoice, is CONFIRMED at once, never expires, and may ship unpaid.
      enum: [prepaid, authorize, on_delivery]
    Item:
      type: object
      required: [name, unit_amount, quantity]
      properties:
        sku: { type: string }
        name: { type: string }
        unit_amount: { $ref: "#/components/schemas/Amount" }
        quantity: { type: integer, format: int64 }
        reference: { type: string }
        tax_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: The tax of the whole line. Its units share it. }
        discount_amount: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: The discount on the whole line. }
        tax_rate: { type: string, maxLength: 32, description: "A label such as `19` or `7.7`, which is stored and exported. orderd computes no tax." }
        line: { type: integer, format: int64, description: "Its place in the order, from 1.", x-omitempty: false }
        quantity_shipped: { type: integer, format: int64, x-omitempty: false }
        quantity_dropped: { type: integer, format: int64, description: Units that were taken off the order before it was paid., x-omitempty: false }
        quantity_refunded: { type: integer, format: int64, description: "Units whose refund has succeeded. All of them, once the order is refunded in full by amount.", x-omitempty: false }
    Order:
      type: object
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
        tax_amount: { type: integer, format: int64, minimum: 0, maximum: 1000000000000000, description: "All of its tax, less that of dropped units." }
        discount_amount: { type: integer, format: int64, minimum: 0, maximum: 1000000000000000, description: "All of its discount, less that of dropped units." }
        shipping_tax_amount: { type: integer, format: int64, x-omitzero: true, description: The part of `tax_amount` that is on the shipping. }
        shipping_discount_amount: { type: integer, format: int64, x-omitzero: true, description: The part of `discount_amount` that is on the shipping. }
        tax_included: { type: boolean, x-omitzero: true, description: The prices and the shipping hold `tax_amount` already. }
        amount: { $ref: "#/components/schemas/Amount" }
        payment_terms: { $ref: "#/components/schemas/PaymentTerms" }
        credit_amount: { type: integer, format: int64, description: The part of `amount` that store credit covers., x-omitempty: false }
        amount_due: { type: integer, format: int64, description: "`amount` less `credit_amount`: what payments must bring. A payment does not change it.", x-omitempty: false }
        amount_outstanding: { type: integer, format: int64, description: What is still to come. It is 0 once the order is paid or cancelled., x-omitempty: false }
        amount_paid: { type: integer, format: int64, minimum: 0, maximum: 1000000000000000, description: "Its applied payments and its store credit. The credit counts once there is a payment, or the order is paid." }
        amount_refunded: { type: integer, format: int64, description: "What has gone back, to its payments and to store credit." }
        email: { type: string }
        shipping: { $ref: "#/components/schemas/Shipping" }
        metadata: { $ref: "#/components/schemas/Metadata" }
        carrier: { type: string }
        tracking_no: { type: string }
        sale_id: { type: string }
        cancel_reason: { type: string, nullable: true, x-go-type-skip-optional-pointer: false, description: "`expired`, `customer` or `shop`." }
        checkout_url: { type: string, description: A page on which anyone who has the link can see and pay the order. }
        return_url: { type: string, description: Where that page sends the customer afterwards. }
        created_at: { type: string, format: date-time }
        updated_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time, description: It applies only while the order is INIT. }
        authorization_expires_at: { type: string, format: date-time, description: When the hold lapses. Only an order that has had one shows it., x-go-type-skip-optional-pointer: false }
        erased_at: { type: string, format: date-time, description: When its personal data was erased. Only an erased order shows it., x-go-type-skip-optional-pointer: false }
        shipped_at: { type: string, format: date-time, description: When it became SHIPPED., x-go-type-skip-optional-pointer: false }
        paid_at: { type: string, format: date-time, nullable: true, description: "Null until the order is paid, which on delivery may be after it ships.", x-go-type-skip-optional-pointer: false }
      example: &order
        { order_no: A-1001, customer_id: c-7, status: INIT, version: 1, currency: CNY,
          items: [{ name: Oolong, unit_amount: 1250, quantity: 2, reference: WH-88 }], shipping_amount: 600, tax_amount: 0,
          discount_amount: 100, amount: 3000, amount_paid: 0, amount_refunded: 0,
          shipping: { name: Customer 7, phone: "555 0100", address: 1 Tea Street }, metadata: { channel: app },
          cancel_reason: null, checkout_url: "https://pay.example.com/checkout/A-1001/YNGTRJ2GOKSQNSSNNDZW67K6UZ",
          created_at: "2026-12-24T09:28:00Z", updated_at: "2026-12-24T09:28:00Z", expires_at: "2026-12-24T09:58:00Z",
          paid_at: null }
    NewNote:
      type: object
      additionalProperties: false
      required: [text]
      properties:
        text: { type: string, minLength: 1, maxLength: 10000, example: Asked for gift wrap }
      example: { text: Asked for gift wrap }
    Note:
      type: object
      required: [id, order_no, text, actor, created_at]
      properties:
        id: { type: string }
        order_no: { type: string }
        text: { type: string }
        actor: { type: string }
        created_at: { type: string, format: date-time }
      example: &note
        { id: not_06HB33TCZXJ3BQ89G5TFKJAQX0, order_no: A-1001, text: Asked for gift wrap, actor: "key:admin",
          created_at: "2026-12-24T09:35:00Z" }
    NewAttempt:
      type: object
      additionalProperties: false
      required: [gateway]
      properties:
        gateway: { type: string, description: "`sandbox`, `custom`, `stripe`, `alipay` or `wechat`, if configured.", example: sandbox }
        method: { type: string, enum: [page, wap, qr, app, jsapi], description: The gateway's first method by default. }
        amount: { type: integer, format: int64, minimum: 1, description: "A deposit. Left out, all that is outstanding. A customer token cannot set it.", x-omitzero: true, x-go-type-skip-optional-pointer: false }
        return_url: { type: string, maxLength: 2000, description: "Where the gateway sends the customer afterwards; the order's checkout page by default. That page never uses one that a customer token gave." }
        payer_id: { type: string, maxLength: 128, description: "The payer at the gateway, such as WeChat's `openid` or `appid:openid`." }
        client_ip: { type: string, description: The customer's address; the caller's by default. }
      example: { gateway: sandbox, method: page, return_url: "https://shop.example.com/thanks" }
    Attempt:
      type: object
      required: [attempt_no, order_no, gateway, method, status, last_error, created_at, expires_at]
      properties:
        attempt_no: { type: string }
        order_no: { type: string }
        gateway: { type: string }
        method: { type: string }
        amount: { type: integer, format: int64, description: What the customer is asked for. }
        status:
          type: string
          description: Only the attempt of an order on the terms `authorize` is ever `authorized` or `capturing`. A hold that is released or lapses is `closed`.
          enum: [pending, paid, closed, failed, authorized, capturing]
        capture_amount: { type: integer, format: int64, description: "What orderd was asked to capture of its hold, unless that failed." }
        pay_url: { type: string }
        qr_code: { type: string, description: The text to draw as a QR code. }
        pay_params: { type: object, additionalProperties: true, description: For the gateway's SDK in an app or page., x-go-type: json.RawMessage }
        last_error: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        created_at: { type: string, format: date-time }
        expires_at: { type: string, format: date-time }
      example: &attempt
        { attempt_no: att_06HB33TCRC8MX1HTTPJ750G7BR, order_no: A-1001, gateway: sandbox, method: page, status: pending,
          pay_url: "https://pay.example.com/sandbox/pay/att_06HB33TCRC8MX1HTTPJ750G7BR", last_error: null,
          created_at: "2026-12-24T09:29:00Z", expires_at: "2026-12-24T09:58:00Z" }
    NewCapture:
      type: object
      additionalProperties: false
      properties:
        amount: { type: integer, format: int64, minimum: 1, description: "In minor units, and at most what is held. Left out, it is all of that.", x-go-type-skip-optional-pointer: false }
      example: { amount: 2000 }
    Callback:
      type: object
      required: [type]
      properties:
        type: { type: string, description: "`payment.succeeded`, `payment.authorized`, `payment.failed`, `refund.succeeded`, `refund.failed`, `dispute.opened`, `dispute.won` or `dispute.lost`." }
        pay_no: { type: string, maxLength: 255 }
        order_no: { type: string, maxLength: 255 }
        attempt_no: { type: string }
        refund_no: { type: string, description: One that orderd does not know was made at the provider. }
        dispute_no: { type: string, description: Needed only where a payment can have several disputes. }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        reason: { type: string }
        occurred_at: { type: string, format: date-time, x-go-type-skip-optional-pointer: false }
        expires_at: { type: string, format: date-time, description: When the hold of a `payment.authorized` lapses., x-go-type-skip-optional-pointer: false }
      example: { type: payment.succeeded, pay_no: P-1, order_no: A-1001, amount: 3000, currency: CNY, occurred_at: "2026-12-24T09:30:00Z" }
    Disposition: { type: string, enum: [applied, duplicate, late, mismatch, unknown_order] }
    NewPayment:
      type: object
      additionalProperties: false
      required: [amount]
      properties:
        amount: { type: integer, format: int64, minimum: 1, description: "The order's `amount_outstanding` or, with `partial`, less." }
        partial: { type: boolean, x-omitzero: true, description: Says that a smaller amount is meant. }
        fee: { type: integer, format: int64, minimum: 0, x-omitzero: true, description: What the bank kept of `amount`. }
        method: { type: string, maxLength: 64, description: "The shop's own word for it, such as `cash` or `bank_transfer`." }
        reference: { type: string, maxLength: 255, description: "The bank's number for it. It becomes the `pay_no`, so it can pay one order." }
        paid_at: { type: string, format: date-time, description: When the money arrived; now by default., x-go-type-skip-optional-pointer: false }
      example: { amount: 3000, method: bank_transfer, reference: BANK-20261224-0042 }
    Payment:
      type: object
      required: [gateway, pay_no, order_no, disposition, amount, currency, amount_refunded, amount_disputed, paid_at, created_at]
      properties:
        gateway: { type: string }
        pay_no: { type: string }
        order_no: { type: string }
        attempt_no: { type: string }
        method: { type: string, description: How an `offline` payment was made. }
        disposition: { $ref: "#/components/schemas/Disposition" }
        amount: { $ref: "#/components/schemas/Amount" }
        fee: { type: integer, format: int64, x-omitzero: true, description: What the bank kept of an `offline` payment. }
        currency: { $ref: "#/components/schemas/Currency" }
        amount_refunded: { type: integer, format: int64, description: "Succeeded refunds, wherever they were made." }
        amount_disputed: { type: integer, format: int64, description: Open and lost disputes. }
        paid_at: { type: string, format: date-time }
        created_at: { type: string, format: date-time }
        voided_at: { type: string, format: date-time, description: Only a voided payment shows it. It counts for nothing from then on., x-go-type-skip-optional-pointer: false }
        void_reason: { type: string }
      example: &payment
        { gateway: custom, pay_no: P-1, order_no: A-1001, disposition: applied, amount: 3000, currency: CNY, amount_refunded: 0,
          amount_disputed: 0, paid_at: "2026-12-24T09:30:00Z", created_at: "2026-12-24T09:30:00Z" }
    Units:
      type: object
      additionalProperties: false
      required: [sku, quantity]
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64, minimum: 1 }
    NewRefundItem:
      type: object
      additionalProperties: false
      required: [line, quantity]
      properties:
        line: { type: integer, format: int64, minimum: 1 }
        quantity: { type: integer, format: int64, minimum: 1 }
        restock: { type: boolean, description: "True: those that had shipped are back, and return to stock at once. The others return by themselves, unless this is false.", x-go-type-skip-optional-pointer: false }
        shipped: { type: boolean, x-omitzero: true, description: "Takes only units that have shipped, while others of the line still wait." }
    RefundItem:
      type: object
      required: [line, quantity, restock, share, quantity_unshipped, quantity_restocked]
      properties:
        line: { type: integer, format: int64 }
        quantity: { type: integer, format: int64 }
        restock: { type: boolean, description: As it was asked. }
        share: { type: integer, format: int64, description: "The units' price, less their part of the discount, plus their part of the tax." }
        tax_amount: { type: integer, format: int64, description: The tax in `share`., x-omitempty: false }
        quantity_unshipped: { type: integer, format: int64, description: Those that had not shipped. They return to stock when the refund succeeds. }
        quantity_restocked: { type: integer, format: int64, description: "Those that had shipped, and are back in stock." }
    NewRefund:
      type: object
      additionalProperties: false
      properties:
        amount: { type: integer, format: int64, minimum: 0, description: "Left out, the share of `items` and the shipping or, without those, all that is left. 0 needs `items`.", x-go-type-skip-optional-pointer: false }
        items: { type: array, minItems: 1, maxItems: 500, description: "The units that are refunded, first from those that have not shipped. More than are left is `exceeds_order`.", x-omitzero: true, x-omitempty: false, items: { $ref: "#/components/schemas/NewRefundItem" } }
        include_shipping: { type: boolean, description: "Refunds the shipping too, or without `items` alone. False needs `items` or `amount`.", x-omitzero: true }
        reason: { type: string, maxLength: 1000 }
        pay_no: { type: string, description: "The payment that it is from. Left out, the newest that can cover it." }
        restock: { type: array, maxItems: 500, description: Goods that came back; they return to stock at once., items: { $ref: "#/components/schemas/Units" } }
        offline: { type: boolean, description: "Records a refund that was paid by other means. Once the payments have nothing left, it pays back what store credit paid." }
        to_credit: { type: boolean, x-omitzero: true, description: "Sends all of it to store credit. Without this it goes to the payment first, and then to credit." }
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
      required: [refund_no, order_no, gateway, pay_no, status, amount, currency, origin, offline, actor, last_error, created_at, succeeded_at]
      properties:
        refund_no: { type: string }
        order_no: { type: string }
        gateway: { type: string, description: "A refund of what store credit paid has no `pay_no`, and no gateway unless it was paid back `offline`." }
        pay_no: { type: string }
        gateway_refund_no: { type: string }
        status: { $ref: "#/components/schemas/RefundStatus" }
        amount: { $ref: "#/components/schemas/Amount" }
        tax_amount: { type: integer, format: int64, description: The tax in `amount`. A refund by amount has its proportional part., x-omitempty: false }
        currency: { $ref: "#/components/schemas/Currency" }
        credit_amount: { type: integer, format: int64, description: "The part of `amount` that goes to store credit, when the refund succeeds.", x-omitempty: false }
        items: { type: array, description: Only on a refund of items., items: { $ref: "#/components/schemas/RefundItem" }, x-go-type-skip-optional-pointer: false }
        include_shipping: { type: boolean, x-omitzero: true }
        origin: { type: string, enum: [shop, automatic, gateway], description: "`gateway`: made in the gateway's own dashboard." }
        offline: { type: boolean }
        reason: { type: string }
        actor: { type: string }
        last_error: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        created_at: { type: string, format: date-time }
        succeeded_at: { type: string, format: date-time, nullable: true, x-go-type-skip-optional-pointer: false }
      example: &refund
        { refund_no: ref_9P8TTHB6Y0GFES9MQ9A5REC6GR, order_no: A-1001, gateway: custom, pay_no: P-1, status: pending, amount: 500,
          currency: CNY, origin: shop, offline: false, reason: One tin was dented, actor: "key:admin", last_error: null,
          created_at: "2026-12-28T12:00:00Z", succeeded_at: null }
    Dispute:
      type: object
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
      example:
        { gateway: custom, pay_no: P-1, order_no: A-1001, status: open, amount: 3000, currency: CNY,
          opened_at: "2026-12-30T08:00:00Z" }
    CreditBalance:
      type: object
      required: [currency, balance]
      properties:
        currency: { $ref: "#/components/schemas/Currency" }
        balance: { type: integer, format: int64, minimum: 0 }
    CreditBalanceList:
      type: object
      required: [data]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/CreditBalance" } }
      example: { data: [{ currency: CNY, balance: 5000 }] }
    NewCreditMovement:
      type: object
      additionalProperties: false
      required: [amount, currency]
      properties:
        amount: { type: integer, format: int64, description: Negative to remove; never 0. }
        currency: { $ref: "#/components/schemas/Currency" }
        reason: { type: string, maxLength: 1000 }
      example: { amount: 5000, currency: CNY, reason: Gift card 17 }
    CreditMovement:
      type: object
      required: [id, customer_id, currency, kind, amount, balance, reason, actor, created_at]
      properties:
        id: { type: string }
        customer_id: { type: string }
        currency: { $ref: "#/components/schemas/Currency" }
        kind: { type: string, enum: [adjusted, transferred, spent, returned, refunded], description: "`adjusted` by the shop; `spent` on an order, and `returned` by its cancel." }
        amount: { type: integer, format: int64, description: Negative if it took credit away. }
        balance: { type: integer, format: int64, description: The balance after it. }
        reason: { type: string }
        order_no: { type: string }
        refund_no: { type: string }
        transfer_id: { type: string }
        actor: { type: string }
        created_at: { type: string, format: date-time }
      example: &creditMovement
        { id: crm_06GMXW4T2H8Z5Q0R7B3NCK9DVA, customer_id: c-7, currency: CNY, kind: adjusted, amount: 5000, balance: 5000,
          reason: Gift card 17, actor: "key:admin", created_at: "2026-12-24T09:00:00Z" }
    CreditMovementList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/CreditMovement" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*creditMovement], next_cursor: null }
    NewCreditTransfer:
      type: object
      additionalProperties: false
      required: [from, to, amount, currency]
      properties:
        from: { type: string, minLength: 1, maxLength: 128, description: A `customer_id`. }
        to: { type: string, minLength: 1, maxLength: 128, description: Another `customer_id`. }
        amount: { type: integer, format: int64, minimum: 1 }
        currency: { $ref: "#/components/schemas/Currency" }
        reason: { type: string, maxLength: 1000 }
      example: { from: c-7, to: c-8, amount: 1000, currency: CNY, reason: A present }
    CreditTransfer:
      type: object
      required: [id, from, to, amount, currency, reason, from_balance, to_balance, created_at]
      properties:
        id: { type: string, description: The `transfer_id` of its two movements. }
        from: { type: string }
        to: { type: string }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        reason: { type: string }
        from_balance: { type: integer, format: int64, description: The sender's balance after it. }
        to_balance: { type: integer, format: int64, description: The receiver's balance after it. }
        created_at: { type: string, format: date-time }
      example:
        { id: crt_06GMXW5B9J1Y6S2T8C4PDM0EWR, from: c-7, to: c-8, amount: 1000, currency: CNY, reason: A present,
          from_balance: 4000, to_balance: 1000, created_at: "2026-12-24T09:05:00Z" }
    CaseStatus: { type: string, enum: [open, resolved] }
    CaseAction: { type: string, enum: [refund, retry, dismiss, abandon] }
    Case:
      type: object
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
      example: &case
        { id: cas_4T1QW8ZK0M6XH3D9B2R7NFV5CE, kind: mismatch, status: open,
          detail: "A payment of 29.00 CNY arrived for an order of 30.00 CNY.", order_no: A-1002, gateway: custom, pay_no: P-2,
          actions: [refund, dismiss], created_at: "2026-12-24T10:05:00Z", resolved_at: null }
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
      example: &settlement
        { gateway: sandbox, date: "2026-12-24", status: differences, final: true, source: gateway, matched: 41,
          difference_count: 1, open_cases: 1, carried: 0, foreign: 0,
          totals: [{ currency: CNY, payment_count: 40, payments: 120000, refund_count: 2, refunds: 1000, fees: 720, net: 118280, foreign: 0 }],
          runs: 1, actor: "key:admin", last_error: null, settled_at: "2026-12-25T02:00:00Z" }
    SettlementReport:
      type: object
      description: A Settlement with its differences.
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
      example:
        { gateway: sandbox, date: "2026-12-24", status: differences, final: true, source: gateway, matched: 41,
          difference_count: 1, open_cases: 1, carried: 0, foreign: 0,
          totals: [{ currency: CNY, payment_count: 40, payments: 120000, refund_count: 2, refunds: 1000, fees: 720, net: 118280, foreign: 0 }],
          runs: 1, actor: "key:admin", last_error: null, settled_at: "2026-12-25T02:00:00Z",
          differences: [{ kind: missing_here, type: payment, pay_no: P-9, line: 17, at_gateway: { amount: 3000, currency: CNY }, healed: false,
            detail: Line 17 of the statement of 2026-12-24 lists a payment of 30.00 CNY that orderd does not have.,
            case_id: cas_7NFV5CE4T1QW8ZK0M6XH3D9B2R }],
          next_cursor: null }
    DifferenceKind: { type: string, enum: [missing_here, missing_at_gateway, amount_differs, listed_twice] }
    Money:
      type: object
      x-go-type-skip-optional-pointer: false
      required: [amount, currency]
      properties:
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
    Difference:
      type: object
      required: [kind, type, pay_no, detail, healed, case_id]
      properties:
        kind: { $ref: "#/components/schemas/DifferenceKind" }
        type: { type: string, description: "`payment`, `refund`, `payment_failure`, `refund_failure`, `dispute`, `dispute_reversal`, `adjustment`, or `day` for a statement without a row of its day." }
        dispute_no: { type: string }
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
      required: [type, occurred_at, gateway, order_no, pay_no, status, amount, signed_amount, currency, actor, fee, fee_currency, settled_on]
      properties:
        type: { type: string, enum: [payment, refund, dispute, void] }
        occurred_at: { type: string, format: date-time, description: "A dispute is dated by its opening until it is lost, and then by that." }
        gateway: { type: string }
        order_no: { type: string }
        pay_no: { type: string }
        refund_no: { type: string }
        dispute_no: { type: string }
        status: { type: string, description: "A payment's disposition, a refund's origin or `offline`, or a dispute's status." }
        reason: { type: string }
        amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        signed_amount: { type: integer, format: int64, description: What the row adds to the shop's money. A dispute takes none until it is lost. }
        actor: { type: string, description: "Who made or entered it, as in events." }
        fee: { type: integer, format: int64, description: "What the gateway or bank kept, or if negative gave back. Null until a statement lists the row, unless an offline payment has one.", nullable: true, x-go-type-skip-optional-pointer: false }
        fee_currency: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        settled_on: { type: string, description: The date of that statement., nullable: true, x-go-type-skip-optional-pointer: false }
      example: &ledgerRow
        { type: payment, occurred_at: "2026-12-24T09:30:00Z", gateway: custom, order_no: A-1001, pay_no: P-1, status: applied,
          amount: 3000, signed_amount: 3000, currency: CNY, actor: "gateway:custom", fee: 18, fee_currency: CNY, settled_on: "2026-12-24" }
    SettlementList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Settlement" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*settlement], next_cursor: null }
    LedgerRowList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/LedgerRow" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*ledgerRow], next_cursor: null }
    EventType:
      type: string
      enum: [order.created, order.updated, order.paid, order.cancelled, order.shipped, order.completed, order.refunded,
        shipment.created, shipment.updated,
        payment.unapplied, refund.created, refund.succeeded, refund.failed, dispute.opened, dispute.won, dispute.lost,
        case.opened, case.resolved, customer.erased, webhook.test, order.authorized, order.confirmed, credit.moved,
        product.updated, stock.moved, payment.voided]
    Event:
      type: object
      required: [id, type, order_no, order_version, actor, created_at, data]
      properties:
        id: { type: string, description: Also the `webhook-id`. }
        type: { $ref: "#/components/schemas/EventType" }
        order_no: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        order_version: { type: integer, format: int64, nullable: true, x-go-type-skip-optional-pointer: false, description: Set on `order.*` events. }
        actor: { type: string, description: "`key:NAME`, `customer:ID`, `operator:NAME`, `gateway:NAME` or `system`. With `Orderd-On-Behalf-Of`, `key:NAME for PERSON`." }
        created_at: { type: string, format: date-time }
        data:
          description: The whole object after the change.
          x-go-type: json.RawMessage
          anyOf:
            - $ref: "#/components/schemas/Order"
            - $ref: "#/components/schemas/Parcel"
            - $ref: "#/components/schemas/Payment"
            - $ref: "#/components/schemas/Refund"
            - $ref: "#/components/schemas/Dispute"
            - $ref: "#/components/schemas/Erasure"
            - $ref: "#/components/schemas/Case"
            - $ref: "#/components/schemas/WebhookTest"
            - $ref: "#/components/schemas/CreditMovement"
            - $ref: "#/components/schemas/Product"
            - $ref: "#/components/schemas/Movement"
      example: &event
        { id: evt_2_6638597c38f65, type: order.paid, order_no: A-1001, order_version: 2, actor: "gateway:custom",
          created_at: "2026-12-24T09:30:00Z", data: *paidOrder }
    EventBase:
      type: object
      description: What every type of event has.
      required: [id, order_no, order_version, actor, created_at]
      properties:
        id: { type: string, description: Also the `webhook-id`. }
        order_no: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
        order_version: { type: integer, format: int64, nullable: true, x-go-type-skip-optional-pointer: false, description: Set on `order.*` events. }
        actor: { type: string, description: "`key:NAME`, `customer:ID`, `operator:NAME`, `gateway:NAME` or `system`. With `Orderd-On-Behalf-Of`, `key:NAME for PERSON`." }
        created_at: { type: string, format: date-time }
    AnyEvent:
      description: The same JSON as an Event, told apart by its `type`. Ignore a type that you do not know.
      oneOf:
        - $ref: "#/components/schemas/WebhookTestEvent"
        - $ref: "#/components/schemas/OrderCreatedEvent"
        - $ref: "#/components/schemas/OrderUpdatedEvent"
        - $ref: "#/components/schemas/OrderPaidEvent"
        - $ref: "#/components/schemas/OrderCancelledEvent"
        - $ref: "#/components/schemas/OrderShippedEvent"
        - $ref: "#/components/schemas/OrderCompletedEvent"
        - $ref: "#/components/schemas/OrderRefundedEvent"
        - $ref: "#/components/schemas/ShipmentCreatedEvent"
        - $ref: "#/components/schemas/ShipmentUpdatedEvent"
        - $ref: "#/components/schemas/PaymentUnappliedEvent"
        - $ref: "#/components/schemas/RefundCreatedEvent"
        - $ref: "#/components/schemas/RefundSucceededEvent"
        - $ref: "#/components/schemas/RefundFailedEvent"
        - $ref: "#/components/schemas/DisputeOpenedEvent"
        - $ref: "#/components/schemas/DisputeWonEvent"
        - $ref: "#/components/schemas/DisputeLostEvent"
        - $ref: "#/components/schemas/CustomerErasedEvent"
        - $ref: "#/components/schemas/CaseOpenedEvent"
        - $ref: "#/components/schemas/CaseResolvedEvent"
        - $ref: "#/components/schemas/OrderAuthorizedEvent"
        - $ref: "#/components/schemas/OrderConfirmedEvent"
        - $ref: "#/components/schemas/CreditMovedEvent"
        - $ref: "#/components/schemas/ProductUpdatedEvent"
        - $ref: "#/components/schemas/StockMovedEvent"
        - $ref: "#/components/schemas/PaymentVoidedEvent"
      discriminator:
        propertyName: type
        mapping:
          webhook.test: "#/components/schemas/WebhookTestEvent"
          order.created: "#/components/schemas/OrderCreatedEvent"
          order.updated: "#/components/schemas/OrderUpdatedEvent"
          order.paid: "#/components/schemas/OrderPaidEvent"
          order.cancelled: "#/components/schemas/OrderCancelledEvent"
          order.shipped: "#/components/schemas/OrderShippedEvent"
          order.completed: "#/components/schemas/OrderCompletedEvent"
          order.refunded: "#/components/schemas/OrderRefundedEvent"
          shipment.created: "#/components/schemas/ShipmentCreatedEvent"
          shipment.updated: "#/components/schemas/ShipmentUpdatedEvent"
          payment.unapplied: "#/components/schemas/PaymentUnappliedEvent"
          refund.created: "#/components/schemas/RefundCreatedEvent"
          refund.succeeded: "#/components/schemas/RefundSucceededEvent"
          refund.failed: "#/components/schemas/RefundFailedEvent"
          dispute.opened: "#/components/schemas/DisputeOpenedEvent"
          dispute.won: "#/components/schemas/DisputeWonEvent"
          dispute.lost: "#/components/schemas/DisputeLostEvent"
          customer.erased: "#/components/schemas/CustomerErasedEvent"
          case.opened: "#/components/schemas/CaseOpenedEvent"
          case.resolved: "#/components/schemas/CaseResolvedEvent"
          order.authorized: "#/components/schemas/OrderAuthorizedEvent"
          order.confirmed: "#/components/schemas/OrderConfirmedEvent"
          credit.moved: "#/components/schemas/CreditMovedEvent"
          product.updated: "#/components/schemas/ProductUpdatedEvent"
          stock.moved: "#/components/schemas/StockMovedEvent"
          payment.voided: "#/components/schemas/PaymentVoidedEvent"
      example: *event
    WebhookTest:
      type: object
      required: [receiver]
      properties:
        receiver: { type: string, description: The receiver as the console names it. }
    WebhookTestEvent:
      description: An operator tested this receiver from the console. Nothing changed, and it is not in the feed.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [webhook.test] }, data: { $ref: "#/components/schemas/WebhookTest" } }
    OrderCreatedEvent:
      description: An order was created.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.created] }, data: { $ref: "#/components/schemas/Order" } }
    OrderUpdatedEvent:
      description: An order was edited.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.updated] }, data: { $ref: "#/components/schemas/Order" } }
    OrderPaidEvent:
      description: An order was paid in full.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.paid] }, data: { $ref: "#/components/schemas/Order" } }
    OrderCancelledEvent:
      description: An order was cancelled, or expired; `cancel_reason` says which.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.cancelled] }, data: { $ref: "#/components/schemas/Order" } }
    OrderShippedEvent:
      description: An order was shipped.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.shipped] }, data: { $ref: "#/components/schemas/Order" } }
    OrderCompletedEvent:
      description: An order was completed.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.completed] }, data: { $ref: "#/components/schemas/Order" } }
    OrderRefundedEvent:
      description: An order ended unshipped, because all its money has gone back or all its units were refunded.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.refunded] }, data: { $ref: "#/components/schemas/Order" } }
    ShipmentCreatedEvent:
      description: A shipment was made. One made by `ship` has no such event.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [shipment.created] }, data: { $ref: "#/components/schemas/Parcel" } }
    ShipmentUpdatedEvent:
      description: A shipment's tracking was set or corrected.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [shipment.updated] }, data: { $ref: "#/components/schemas/Parcel" } }
    PaymentUnappliedEvent:
      description: Money arrived that paid no order; `disposition` says why.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [payment.unapplied] }, data: { $ref: "#/components/schemas/Payment" } }
    PaymentVoidedEvent:
      description: An offline payment was undone, so its order is unpaid again.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [payment.voided] }, data: { $ref: "#/components/schemas/Payment" } }
    RefundCreatedEvent:
      description: A refund was asked for, or was found at the gateway.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [refund.created] }, data: { $ref: "#/components/schemas/Refund" } }
    RefundSucceededEvent:
      description: A refund's money has gone back.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [refund.succeeded] }, data: { $ref: "#/components/schemas/Refund" } }
    RefundFailedEvent:
      description: A refund failed; `last_error` says why.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [refund.failed] }, data: { $ref: "#/components/schemas/Refund" } }
    DisputeOpenedEvent:
      description: A customer disputes a payment.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [dispute.opened] }, data: { $ref: "#/components/schemas/Dispute" } }
    DisputeWonEvent:
      description: A dispute ended, and the shop keeps the money.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [dispute.won] }, data: { $ref: "#/components/schemas/Dispute" } }
    DisputeLostEvent:
      description: A dispute ended, and the money is gone.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [dispute.lost] }, data: { $ref: "#/components/schemas/Dispute" } }
    CustomerErasedEvent:
      description: A customer's personal data was erased on request. Erase your own copies.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [customer.erased] }, data: { $ref: "#/components/schemas/Erasure" } }
    CaseOpenedEvent:
      description: Something needs a person.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [case.opened] }, data: { $ref: "#/components/schemas/Case" } }
    CaseResolvedEvent:
      description: A case was resolved, or its cause went away.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [case.resolved] }, data: { $ref: "#/components/schemas/Case" } }
    OrderAuthorizedEvent:
      description: An order's money is held.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.authorized] }, data: { $ref: "#/components/schemas/Order" } }
    OrderConfirmedEvent:
      description: An order that is paid on delivery was confirmed.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [order.confirmed] }, data: { $ref: "#/components/schemas/Order" } }
    CreditMovedEvent:
      description: A customer's store credit changed. A transfer has one for each of its two customers.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [credit.moved] }, data: { $ref: "#/components/schemas/CreditMovement" } }
    ProductUpdatedEvent:
      description: A product was made, or its name or price changed.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [product.updated] }, data: { $ref: "#/components/schemas/Product" } }
    StockMovedEvent:
      description: Someone added or removed units by hand. Those that orders and sales move have no such event.
      allOf:
        - $ref: "#/components/schemas/EventBase"
        - type: object
          required: [type, data]
          properties: { type: { type: string, enum: [stock.moved] }, data: { $ref: "#/components/schemas/Movement" } }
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
      required: [sku, name, unit_amount, currency, stock, version]
      properties:
        sku: { type: string }
        name: { type: string }
        unit_amount: { $ref: "#/components/schemas/Amount" }
        currency: { $ref: "#/components/schemas/Currency" }
        stock: { type: integer, format: int64, minimum: 0, description: Units available. }
        version: { type: integer, format: int64, description: "Rises when the name, price or currency changes." }
      example: &product { sku: cup, name: Tea cup, unit_amount: 900, currency: CNY, stock: 50, version: 1 }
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
      required: [sku, quantity, stock, reason, created_at]
      properties:
        sku: { type: string }
        quantity: { type: integer, format: int64 }
        stock: { type: integer, format: int64, description: Units available after it. }
        reason: { type: string }
        order_no: { type: string }
        sale_id: { type: string }
        created_at: { type: string, format: date-time }
      example: &movement { sku: cup, quantity: 50, stock: 50, reason: Delivery 88, created_at: "2026-12-24T08:00:00Z" }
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
      example: { sku: cup, unit_amount: 100, quantity: 10, starts_at: "2026-01-01T00:00:00Z", ends_at: "2036-01-01T00:00:00Z" }
    Sale:
      type: object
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
      example:
        { sale_id: midnight, sku: cup, unit_amount: 100, currency: CNY, quantity: 100, sold: 0, remaining: 100,
          starts_at: "2027-01-01T00:00:00Z", ends_at: "2027-01-01T01:00:00Z" }
    Purchase:
      type: object
      additionalProperties: false
      properties:
        customer_id: { type: string, maxLength: 128, description: Required with an API key. A customer token brings its own. }
        email: { type: string, maxLength: 254 }
        shipping: { $ref: "#/components/schemas/Shipping" }
      example: { customer_id: c-7 }
    OrderList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Order" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*order], next_cursor: null }
    NoteList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Note" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*note], next_cursor: null }
    ParcelList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Parcel" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*parcel], next_cursor: null }
    AttemptList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Attempt" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*attempt], next_cursor: null }
    PaymentList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Payment" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*payment], next_cursor: null }
    RefundList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Refund" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*refund], next_cursor: null }
    CaseList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Case" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*case], next_cursor: null }
    ProductList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Product" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*product], next_cursor: null }
    MovementList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Movement" } }
        next_cursor: { type: string, nullable: true, x-go-type-skip-optional-pointer: false }
      example: { data: [*movement], next_cursor: null }
    EventList:
      type: object
      required: [data, next_cursor]
      properties:
        data: { type: array, items: { $ref: "#/components/schemas/Event" } }
        next_cursor: { type: string }
      example: { data: [*event], next_cursor: 2.evt_2_6638597c38f65 }
