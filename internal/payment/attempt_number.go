package payment

import (
	"regexp"

	"orderd/internal/platform/ident"
)

// An attempt's number ends in two characters that stand for its database. On a gateway account that
// several shops share, they tell an attempt that a restore has lost from another shop's. Numbers
// made by earlier releases lack them.
var attemptNoShape = regexp.MustCompile(`^att_[0-9A-Z]{26}([0-9A-Z]{2})?$`)

func (s *Service) newAttemptNo() string { return ident.New("att_") + s.databaseMark() }

func (s *Service) databaseMark() string { return ident.Derive("", "attempts", s.DB.ID)[:2] }

// MayHaveIssued reports whether an attempt that is not on record could still be this shop's.
func (s *Service) MayHaveIssued(attemptNo string) bool {
	parts := attemptNoShape.FindStringSubmatch(attemptNo)
	if parts == nil {
		return false
	}
	mark := parts[1]
	return mark == "" || mark == s.databaseMark()
}
