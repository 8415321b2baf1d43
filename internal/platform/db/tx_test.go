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

func TestOnlyACommitThatIsKnownToHaveFailedRunsAgain(t *testing.T) {
	d, err := Open(t.Context(), Options{Dir: t.TempDir(), Migrate: true})
	require.NoError(t, err)
	defer d.Close()
	failFirstCommit := func(number uint16) (runs int, err error) {
		err = d.Tx(t.Context(), func(tx *Tx) error {
			if runs++; runs == 1 {
				tx.Statement.ConnPool = &refusedCommit{tx.Statement.ConnPool.(*sql.Tx), number}
			}
			return nil
		})
		return runs, err
	}

	const writeConflict, serverShutdown = 9007, 1053
	runs, err := failFirstCommit(writeConflict)
	require.NoError(t, err)
	require.Equal(t, 2, runs)

	runs, err = failFirstCommit(serverShutdown)
	require.ErrorIs(t, err, ErrCommitUnknown)
	require.Equal(t, 1, runs)
}
