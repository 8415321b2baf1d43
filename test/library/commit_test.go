package library_test

import (
	"bytes"
	"database/sql"
	"io"
	"net"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"orderd/once"
)

// listen hands each connection to a function, until the test ends.
func listen(t *testing.T, handle func(net.Conn)) (address string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().String()
}

// cutAtCommit reaches the database through a proxy, which hangs up on the client that sends the first
// COMMIT. If that is to arrive, it does so a moment later, so a look at once would miss the record.
func cutAtCommit(t *testing.T, db database, arrives bool) database {
	serverAddress := regexp.MustCompile(`[\w.]+:\d+`).FindString(db.dsn)
	var cut atomic.Bool
	proxyAddress := listen(t, func(client net.Conn) {
		server, err := net.Dial("tcp", serverAddress)
		if err != nil {
			return
		}
		defer server.Close()
		go io.Copy(client, server) //nolint:errcheck // It ends when either side hangs up.
		buffer := make([]byte, 1<<16)
		for n, err := client.Read(buffer); err == nil; n, err = client.Read(buffer) {
			if bytes.Contains(bytes.ToUpper(buffer[:n]), []byte("COMMIT")) && !cut.Swap(true) {
				_ = client.Close()
				if !arrives {
					return
				}
				time.Sleep(200 * time.Millisecond)
			}
			_, _ = server.Write(buffer[:n])
		}
	})
	return db.reopened(t, strings.Replace(db.dsn, serverAddress, proxyAddress, 1))
}

func TestACommitWhoseReplyIsLostIsLookedUp(t *testing.T) {
	on(t, []once.Dialect{once.MySQL, once.Postgres}, func(t *testing.T, db database) {
		s := serve(t, newGuard(t, cutAtCommit(t, db, true), once.Config{}).Handle(book))
		first := s.post("k", "")
		require.Equal(t, http.StatusCreated, first.status, first.body)
		require.NotEmpty(t, first.header["Set-Cookie"])
		requireReplay(t, first, s.post("k", ""))
		require.Equal(t, 1, db.count(t, "bookings"))
	})
}

func TestACommitThatIsLostIsNoSuccess(t *testing.T) {
	on(t, []once.Dialect{once.MySQL, once.Postgres}, func(t *testing.T, db database) {
		s := serve(t, newGuard(t, cutAtCommit(t, db, false), once.Config{}).Handle(book))
		lost := s.post("k", "")
		requireRefused(t, lost, http.StatusServiceUnavailable, "unavailable")
		require.Empty(t, lost.header["Set-Cookie"])
		requireReplay(t, s.post("k", ""), s.post("k", ""))
		require.Equal(t, 1, db.count(t, "bookings"))
	})
}

func TestACommitThatIsRefusedIsNoSuccess(t *testing.T) {
	on(t, []once.Dialect{once.Postgres, once.SQLite}, func(t *testing.T, db database) {
		if db.dialect == once.SQLite {
			db = db.reopened(t, db.dsn+"?_pragma=foreign_keys(1)")
		}
		db.SetMaxOpenConns(1)
		db.exec(t, "CREATE TABLE seats (id INT PRIMARY KEY, beside INT REFERENCES seats (id) DEFERRABLE INITIALLY DEFERRED)")
		guard := newGuard(t, db, once.Config{})
		_, _, err := guard.Do(t.Context(), "seats", "k", func(tx *sql.Tx) ([]byte, error) {
			_, err := tx.Exec("INSERT INTO seats VALUES (1, 2)")
			assert.NoError(t, err)
			return nil, nil
		})
		require.ErrorContains(t, err, "commit")
		require.False(t, consume(t, guard, "seats", "k"))
	})
}

func TestARedisThatHangsStopsNothing(t *testing.T) {
	t.Parallel()
	silent := listen(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	patient := redis.NewClient(&redis.Options{Addr: silent, ReadTimeout: time.Hour})
	defer patient.Close()
	guard := newGuard(t, newDatabase(t, once.SQLite), once.Config{Redis: patient, Namespace: "one"})
	require.False(t, consume(t, guard, "mail", "a"))
	require.True(t, consume(t, guard, "mail", "a"))
}
