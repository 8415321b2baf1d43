package lock

import (
	_ "embed"
	"strings"

	"github.com/redis/go-redis/v9"
)

var (
	//go:embed lua/prelude.lua
	prelude string
	//go:embed lua/acquire.lua
	acquireLua string
	//go:embed lua/confirm.lua
	confirmLua string
	//go:embed lua/release.lua
	releaseLua string

	acquireScript = redis.NewScript(prelude + acquireLua)
	confirmScript = redis.NewScript(prelude + confirmLua)
	releaseScript = redis.NewScript(prelude + releaseLua)
)

// A brace in a name would cut the hash tag short, or empty it and scatter the keys over a cluster.
var braces = strings.NewReplacer("%", "%25", "{", "%7B", "}", "%7D")

// keys are those that the prelude names, in its order.
func keys(name, owner string) []string {
	lock := "lock:{" + braces.Replace(name) + "}"
	return []string{lock, lock + ":queue", lock + ":alive", lock + ":fence", lock + ":owner:" + owner}
}

// reply is one server's answer. Each script returns the leading fields that it knows.
type reply struct {
	held   int64 // 0 for no; from acquire and confirm, the milliseconds of lease left
	fence  int64
	ticket int64
	ahead  int64
	err    error
}

func parseReply(cmd *redis.Cmd) reply {
	values, err := cmd.Int64Slice()
	var fields [4]int64
	copy(fields[:], values)
	return reply{held: fields[0], fence: fields[1], ticket: fields[2], ahead: fields[3], err: err}
}
