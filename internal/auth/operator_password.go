package auth

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/sync/semaphore"

	"orderd/internal/platform/errs"
	"orderd/internal/platform/valid"
)

const (
	passwordCharsMin = 12
	passwordCharsMax = 256
	hashWaitMax      = 10 * time.Second
	// A hash is stored with its cost, so that the cost of new ones can rise.
	costFormat = "$argon2id$v=19$m=%d,t=%d,p=1"
)

type hashCost struct{ memoryKiB, passes uint32 }

var (
	currentCost = hashCost{memoryKiB: 19 << 10, passes: 2}
	// hashing keeps a crowd at the sign-in page from taking the memory and cores that orders need.
	hashing = semaphore.NewWeighted(2)
)

// NewPassword returns one with 130 random bits.
func NewPassword() string { return strings.ToLower(rand.Text()) }

func hashPassword(ctx context.Context, password string) (string, error) {
	if utf8.RuneCountInString(password) < passwordCharsMin {
		return "", errs.Invalid("the password must have at least %d characters", passwordCharsMin)
	}
	if err := valid.Text("the password", password, passwordCharsMax); err != nil {
		return "", err
	}
	return currentCost.hash(ctx, password, []byte(rand.Text()))
}

func passwordMatches(ctx context.Context, password, stored string) (bool, error) {
	var cost hashCost
	var saltAndKey string
	_, formatErr := fmt.Sscanf(stored, costFormat+"$%s", &cost.memoryKiB, &cost.passes, &saltAndKey)
	encodedSalt, _, _ := strings.Cut(saltAndKey, "$")
	salt, saltErr := base64.RawStdEncoding.DecodeString(encodedSalt)
	if err := errors.Join(formatErr, saltErr); err != nil {
		return false, fmt.Errorf("read a password hash: %w", err)
	}
	given, err := cost.hash(ctx, password, salt)
	return subtle.ConstantTimeCompare([]byte(given), []byte(stored)) == 1, err
}

func (c hashCost) hash(ctx context.Context, password string, salt []byte) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, hashWaitMax)
	defer cancel()
	if err := hashing.Acquire(ctx, 1); err != nil {
		return "", errs.New(errs.Unavailable, "too many people are signing in; try again in a moment").Because(err)
	}
	defer hashing.Release(1)
	key, encode := argon2.IDKey([]byte(password), salt, c.passes, c.memoryKiB, 1, 32), base64.RawStdEncoding.EncodeToString
	return fmt.Sprintf(costFormat+"$%s$%s", c.memoryKiB, c.passes, encode(salt), encode(key)), nil
}
