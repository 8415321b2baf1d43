package db

import (
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"
)

// The messages are those of Vitess v0.24.4. It gave the first three during the fault test.
func TestAnOutageBehindVitessIsTransient(t *testing.T) {
	const tablet = "target: orderd.0.primary: vttablet: rpc error: "
	const stopping = tablet + "code = Code(17) desc = operation not allowed in state SHUTTING_DOWN"
	for message, transient := range map[string]bool{
		stopping: true,
		"VT15001: transaction error, issue ROLLBACK and retry the transaction: " + stopping: true,
		tablet + "code = DeadlineExceeded desc = context deadline exceeded":                 true,
		"syntax error at position 15 near 'TRIGGER'":                                        false,
	} {
		require.Equal(t, transient, Transient(&mysql.MySQLError{Number: mysqlUnknownError, Message: message}), message)
	}

	// MySQL was killed during this statement.
	lost := &mysql.MySQLError{Number: 2013, Message: tablet + "code = Canceled desc = (errno 2013) (sqlstate HY000)"}
	require.True(t, Transient(lost))
}
