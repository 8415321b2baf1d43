// Package ident makes the numbers that orderd hands out. With a prefix of up to 4 characters
// each fits every gateway's rule: at most 32 of A-Za-z0-9_.
package ident

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"strings"
	"time"
)

// Crockford's alphabet sorts like the bytes it encodes and survives being read over the phone.
var encoding = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

// New returns a number with 80 random bits. It starts with the time, so that new rows append to
// their index.
func New(prefix string) string {
	var id [16]byte
	binary.BigEndian.PutUint64(id[:], uint64(time.Now().UnixMilli())<<16)
	_, _ = rand.Read(id[6:]) // It never fails.
	return prefix + encoding.EncodeToString(id[:])
}

// Time reads the time out of a number, if that has the form that New gives.
func Time(prefix, number string) (made time.Time, ok bool) {
	encoded, hasPrefix := strings.CutPrefix(number, prefix)
	if !hasPrefix {
		return time.Time{}, false
	}
	id, err := encoding.DecodeString(encoded)
	if err != nil {
		return time.Time{}, false
	}
	if len(id) != 16 {
		return time.Time{}, false
	}
	return time.UnixMilli(int64(binary.BigEndian.Uint64(id) >> 16)), true
}

// Derive returns the same number whenever it is given the same cause.
func Derive(prefix string, cause ...string) string {
	return prefix + encoding.EncodeToString(Hash(cause...)[:16])
}

// Hash is the SHA-256 of a list of strings. Each is prefixed by its length, so that no two
// lists collide by moving a boundary.
func Hash(parts ...string) []byte {
	var framed []byte
	for _, part := range parts {
		framed = binary.AppendUvarint(framed, uint64(len(part)))
		framed = append(framed, part...)
	}
	sum := sha256.Sum256(framed)
	return sum[:]
}
