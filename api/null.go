package api

// OrNull is the value of a nullable field: nil for the zero value.
func OrNull[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

// OrZero reads an optional or nullable field.
func OrZero[T any](field *T) (value T) {
	if field != nil {
		return *field
	}
	return value
}
