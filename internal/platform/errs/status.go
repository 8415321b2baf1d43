package errs

import "net/http"

// Status is the HTTP status that goes with a code.
func (c Code) Status() int {
	switch c {
	case InvalidRequest, KeyMissing, TokenInvalid, SignatureInvalid:
		return http.StatusBadRequest
	case Unauthorized:
		return http.StatusUnauthorized
	case Forbidden:
		return http.StatusForbidden
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case InProgress, TokenUsed, OrderNoTaken, InvalidTransition, RefundExceedsPayment, ExceedsOrder,
		InsufficientCredit, OutOfStock, SoldOut, SaleClosed, CursorLost:
		return http.StatusConflict
	case VersionConflict:
		return http.StatusPreconditionFailed
	case VersionRequired:
		return http.StatusPreconditionRequired
	case TooLarge:
		return http.StatusRequestEntityTooLarge
	case KeyReused, GatewayRefused:
		return http.StatusUnprocessableEntity
	case RateLimited:
		return http.StatusTooManyRequests
	case GatewayError:
		return http.StatusBadGateway
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusInternalServerError
	}
}
