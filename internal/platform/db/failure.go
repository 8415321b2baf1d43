package db

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"net"
	"slices"
	"strings"

	sqlite "github.com/glebarez/go-sqlite"
	"github.com/go-sql-driver/mysql"
)

const (
	mysqlDuplicateKey    = 1062
	mysqlUnknownError    = 1105
	mysqlLockWaitTimeout = 1205
	mysqlDeadlock        = 1213

	sqliteBusy                = 5
	sqliteInterrupted         = 9
	sqliteDuplicatePrimaryKey = 1555
	sqliteDuplicateKey        = 2067
)

// mysqlOutages are the errors of a server that cannot serve now, whatever the statement.
var mysqlOutages = []uint16{
	1040, 1203, 1226, // It has no connection left, or none for this user.
	1021, 1037, 1041, 1114, 1135, // It is out of disk, memory or threads.
	1047, 1053, 3032, // It is not ready, shutting down or offline.
	1044, 1142, 1143, // It has taken the user's rights away.
	1290, 1836, // It is read-only.
	1665,                         // The server's binlog_format has become STATEMENT.
	1317, 1927, 1969, 3024, 4031, // The statement or the connection was killed, or timed out.
	3100, 3101, // The replication group rolled the transaction back.
	2002, 2003, 2005, 2006, 2012, 2013, // A proxy, such as Vitess, cannot reach the server or has lost it.
}

// ErrCommitUnknown means that a transaction must not be run again, although it seems to have failed.
var ErrCommitUnknown = errors.New("the commit was not confirmed, but may have happened")

// errNoConnection is an outage whatever its cause, such as a password that has changed.
var errNoConnection = errors.New("no connection")

// IsDuplicate reports that a unique index refused a row. The transaction can go on without it.
func IsDuplicate(err error) bool {
	return isMySQL(err, mysqlDuplicateKey) || isSQLite(err, sqliteDuplicateKey, sqliteDuplicatePrimaryKey)
}

// lostRace reports that another transaction got there first. A rerun will see what it did.
func lostRace(err error) bool {
	return IsDuplicate(err) || isMySQL(err, mysqlDeadlock)
}

// Blocked reports that time ran out, most likely while waiting for another transaction.
func Blocked(err error) bool {
	return isMySQL(err, mysqlLockWaitTimeout) || isSQLite(err, sqliteBusy, sqliteInterrupted) ||
		errors.Is(err, context.DeadlineExceeded) || errors.Is(err, sql.ErrTxDone)
}

// Transient reports that the same request may well succeed a little later.
func Transient(err error) bool {
	_, network := errors.AsType[net.Error](err)
	return network || lostRace(err) || Blocked(err) || isMySQL(err, mysqlOutages...) || tabletAway(err) ||
		errors.Is(err, errNoConnection) || errors.Is(err, ErrCommitUnknown) || errors.Is(err, context.Canceled) ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, mysql.ErrInvalidConn)
}

// tabletAway reports that Vitess could not get an answer from MySQL. It gives that the same number
// as a statement which it cannot parse, but names the shard as a target.
func tabletAway(err error) bool {
	return isMySQL(err, mysqlUnknownError) && strings.Contains(err.Error(), "target: ")
}

func isMySQL(err error, numbers ...uint16) bool {
	e, ok := errors.AsType[*mysql.MySQLError](err)
	return ok && slices.Contains(numbers, e.Number)
}

func isSQLite(err error, codes ...int) bool {
	e, ok := errors.AsType[*sqlite.Error](err)
	return ok && slices.Contains(codes, e.Code())
}
