package db

import (
	"database/sql"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// refusedCommit is a transaction that the server rolls back when it is asked to commit.
type refusedCommit struct {
	*sql.Tx
	number uint16
}

func (r *refusedCommit) Commit() error {
	_ = r.Rollback()
	return &mysql.MySQLError{Number: r.number}
}

func TestACommitThatFailsIsNotRunAgain(t *testing.T) {
	d, err := Open(t.Context(), Options{Dir: t.TempDir(), Migrate: true})
	require.NoError(t, err)
	defer d.Close()

	runs := 0
	err = d.Tx(t.Context(), func(tx *Tx) error {
		runs++
		// Before the commit, this error would be a reason to run again.
		tx.Statement.ConnPool = &refusedCommit{tx.Statement.ConnPool.(*sql.Tx), mysqlDeadlock}
		return nil
	})
	require.ErrorIs(t, err, ErrCommitUnknown)
	require.Equal(t, 1, runs)
}
