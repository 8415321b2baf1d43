package shop

import "orderd/internal/platform/errs"

// Precondition is what a write asks of its target's existence, whatever its version. The zero value asks nothing.
type Precondition struct {
	MustExist    bool // If-Match: *
	MustNotExist bool // If-None-Match: *
}

func (p Precondition) check(noun, name string, exists bool) error {
	if p.MustExist && !exists {
		return errs.New(errs.VersionConflict, "there is no %s %.80q, and If-Match: * asks for one", noun, name).By(errs.LayerVersion)
	}
	if p.MustNotExist && exists {
		return errs.New(errs.VersionConflict, "%s %s exists, and If-None-Match: * asks that it does not", noun, name).By(errs.LayerVersion)
	}
	return nil
}
